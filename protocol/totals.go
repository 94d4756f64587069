package protocol

import "agentd/state"

// Totals count how speaking has ended since the daemon started.
type Totals struct {
	EndedBy EndedByTotals `json:"ended_by"`
	// Resumed counts the ends after which the voice went on.
	Resumed int `json:"resumed"`
}

// EndedByTotals has a count for each state.EndedBy.
type EndedByTotals struct {
	Player    int `json:"player"`
	Stream    int `json:"stream"`
	Silence   int `json:"silence"`
	Interrupt int `json:"interrupt"`
	NoAudio   int `json:"no_audio"`
	Server    int `json:"server"`
	Timeout   int `json:"timeout"`
}

// Add counts one end.
func (t *EndedByTotals) Add(by state.EndedBy) { *t.field(by)++ }

// Of is the count of one kind of end.
func (t *EndedByTotals) Of(by state.EndedBy) int { return *t.field(by) }

func (t *EndedByTotals) field(by state.EndedBy) *int {
	switch by {
	case state.ByPlayer:
		return &t.Player
	case state.ByStream:
		return &t.Stream
	case state.BySilence:
		return &t.Silence
	case state.ByInterrupt:
		return &t.Interrupt
	case state.ByNoAudio:
		return &t.NoAudio
	case state.ByServer:
		return &t.Server
	case state.ByTimeout:
		return &t.Timeout
	}
	return new(int)
}
