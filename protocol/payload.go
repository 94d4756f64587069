package protocol

import (
	"time"

	"agentd/state"
)

// Time formats a moment as UTC with milliseconds.
func Time(t time.Time) string { return t.UTC().Format("2006-01-02T15:04:05.000Z07:00") }

// State is the retained state.
type State struct {
	State state.State `json:"state"`
	Muted bool        `json:"muted"`
	// Listening is set while some source's microphone is open, whatever the state, and Active while a turn is under way.
	Listening bool   `json:"listening"`
	Active    bool   `json:"active"`
	Since     string `json:"since"`
	Seq       uint64 `json:"seq"`
}

// Event is one event. The fault's fields go with "error".
type Event struct {
	Type    state.EventType `json:"event_type"`
	State   state.State     `json:"state"`
	At      string          `json:"at"`
	Seq     uint64          `json:"seq"`
	EndedBy state.EndedBy   `json:"ended_by,omitempty"`
	Reason  state.Reason    `json:"reason,omitempty"`
	TailMS  *int64          `json:"tail_ms,omitempty"`
	state.Fault
	Gesture state.Gesture `json:"gesture,omitempty"`
	Timer   *Timer        `json:"timer,omitempty"`
	Volume  *Volume       `json:"volume,omitempty"`
	// AtMS is set only by replay.
	AtMS *int64 `json:"at_ms,omitempty"`
}

// NewEvent describes an event that happened at the given wall time.
func NewEvent(event state.Event, at string) Event {
	e := Event{Type: event.Type, State: event.State, At: at, Seq: event.Seq, EndedBy: event.EndedBy, Reason: event.Reason, Fault: event.Fault}
	switch event.Type {
	case state.SpeakingEnded:
		e.TailMS = new(event.Tail.Milliseconds())
	case state.ButtonPressed:
		e.Gesture = event.Gesture
	case state.TimerStarted, state.TimerRinging, state.TimerEnded:
		e.Timer = new(NewTimer(event.Timer))
	case state.VolumeChanged:
		e.Volume = new(Volume(event.Volume))
	}
	return e
}

// MonitorOrder answers a monitor's request, at once and at each change. Clients in C read only its first field.
type MonitorOrder struct {
	// Levels is set while a reply is expected.
	Levels      bool   `json:"levels"`
	Sink        string `json:"sink"`
	Application string `json:"application"`
}

// Rejection answers a socket line that was refused. Line counts from 1 on each connection.
type Rejection struct {
	Error string `json:"error"`
	Line  uint64 `json:"line"`
}
