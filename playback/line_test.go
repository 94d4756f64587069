package playback_test

import (
	"math"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"agentd/playback"
	"agentd/protocol"
)

func decodeLine(text string) (playback.Observation, error) {
	line, err := protocol.Parse(text)
	if err != nil {
		return playback.Observation{}, err
	}
	return playback.DecodeLine(line)
}

func monitorLine(fields string) string {
	return `{"event_type":"playback.monitor","payload":{` + fields + `}}`
}

func TestLineRoundTrip(t *testing.T) {
	for fields, o := range map[string]playback.Observation{
		`"monitor":"pulse","sign":"ready"`:                                   {Monitor: playback.Pulse, Sign: playback.Ready},
		`"monitor":"pulse","sign":"lost"`:                                    {Monitor: playback.Pulse, Sign: playback.Lost},
		`"monitor":"alsa","sign":"opened","stream":7,"age_ms":1500`:          {Monitor: playback.ALSA, Sign: playback.Opened, Stream: 7, Age: 1500 * time.Millisecond},
		`"monitor":"tap","sign":"levels","stream":1,"db":[0,-20,-120]`:       {Monitor: playback.Tap, Sign: playback.Levels, Stream: 1, Peaks: []float32{1, 0.1, 0}},
		`"monitor":"pulse","sign":"lost","stream":3`:                         {Monitor: playback.Pulse, Sign: playback.Lost, Stream: 3},
		`"monitor":"tap","sign":"rewound","stream":1,"ahead_ms":0`:           {Monitor: playback.Tap, Sign: playback.Rewound, Stream: 1, Timed: true},
		`"monitor":"tap","sign":"levels","stream":1,"db":[0],"ahead_ms":-80`: {Monitor: playback.Tap, Sign: playback.Levels, Stream: 1, Peaks: []float32{1}, Timed: true, Ahead: ms(-80)},
		`"monitor":"tap","sign":"closed","stream":4294967295`:                {Monitor: playback.Tap, Sign: playback.Closed, Stream: math.MaxUint32},
	} {
		assert.Equal(t, monitorLine(fields), string(playback.AppendLine(nil, o)))
		got, err := decodeLine(monitorLine(fields))
		require.NoError(t, err)
		assert.Equal(t, o, got)
	}
}

func TestLineIsJSONWhateverThePeaks(t *testing.T) {
	peaks := []float32{0.0944, 0.9999, 3, float32(math.Inf(1)), float32(math.NaN()), -1, 1e-9}
	line := playback.AppendLine(nil, playback.Observation{Monitor: playback.Tap, Sign: playback.Levels, Peaks: peaks})
	assert.Contains(t, string(line), `"db":[-20.5,0,0,0,-120,-120,-120]`)
}

func TestLineRefusals(t *testing.T) {
	const levels = `"monitor":"tap","sign":"levels"`
	for fields, cause := range map[string]string{
		`"sign":"ready"`:                              "payload.monitor: missing",
		`"monitor":"auto","sign":"ready"`:             "payload.monitor: want one of",
		`"monitor":"tap","sign":"loud"`:               "payload.sign: want one of",
		`"monitor":"tap","sign":"closed","stream":-1`: "payload.stream",
		`"monitor":"tap","sign":"opened","age_ms":-1`: "payload.age_ms",
		levels + `,"db":[0],"ahead_ms":300001`:        "payload.ahead_ms",
		levels:                                        "payload.db",
		levels + `,"db":[]`:                           "payload.db",
		levels + `,"db":-3`:                           "payload.db",
		levels + `,"db":["-3"]`:                       "payload.db",
		levels + `,"db":[` + strings.Repeat("0,", playback.MaxLinePeaks) + `0]`: "payload.db",
	} {
		_, err := decodeLine(monitorLine(fields))
		assert.ErrorContains(t, err, cause)
	}
	_, err := decodeLine(`{"event_type":"playback.finished"}`)
	assert.ErrorIs(t, err, protocol.ErrUnknown)
}

func FuzzDecodeLine(f *testing.F) {
	f.Add(monitorLine(`"monitor":"tap","sign":"levels","stream":1,"db":[-20.5,-120,1e999]`))
	f.Add(monitorLine(`"monitor":"alsa","sign":"opened","age_ms":9000000000000000000`))
	f.Fuzz(func(t *testing.T, text string) {
		o, err := decodeLine(text)
		if err != nil {
			return
		}
		require.True(t, o.Age >= 0 && o.Age <= playback.UnknownAge)
		for _, peak := range o.Peaks {
			require.True(t, peak >= 0 && peak <= 1)
		}
		_, err = decodeLine(string(playback.AppendLine(nil, o)))
		require.NoError(t, err)
	})
}
