package recording

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"agentd/engine"
	"agentd/playback"
	"agentd/protocol"
	"agentd/state"
)

var defaults = engine.Settings{Monitor: playback.Auto, MaxTail: 30 * time.Second}

// replay tells each event in short, as in "6800 speaking_ended stream".
func replay(t *testing.T, recording string) (events []string, complaints string, err error) {
	t.Helper()
	file := filepath.Join(t.TempDir(), "r.jsonl")
	require.NoError(t, os.WriteFile(file, []byte(recording), 0o644))
	var out, errOut strings.Builder
	err = ReplayFiles(Files{Recording: file, Settings: defaults, JSON: true}, &out, &errOut)
	for line := range strings.Lines(out.String()) {
		var event protocol.Event
		require.NoError(t, json.Unmarshal([]byte(line), &event))
		events = append(events, strings.TrimSpace(fmt.Sprintln(*event.AtMS, event.Type, event.EndedBy)))
	}
	return events, errOut.String(), err
}

func TestTheFirstReleasesRecordingReplaysHoweverItWasSaved(t *testing.T) {
	clean, err := os.ReadFile("testdata/v1.jsonl")
	require.NoError(t, err)
	for _, text := range []string{string(clean), "\ufeff" + strings.ReplaceAll(string(clean), "\n", " \r\n\r\n")} {
		events, _, err := replay(t, text)
		require.NoError(t, err)
		assert.Equal(t, []string{
			"0 connected", "500 listening_started", "2020 listening_ended", "2020 thinking_started",
			"3020 thinking_ended", "3020 speaking_started", "6800 speaking_ended stream",
			"9000 speaking_started", "9600 interrupted", "9700 speaking_ended interrupt", "12000 error",
		}, events)
	}
}

func TestBadLinesAreNamedAndTheRestIsReplayed(t *testing.T) {
	events, complaints, err := replay(t, `{"at_ms":100,"line":{"event_type":"state.thinking","payload":{"value":true}}}
{"at_ms":50,"line":{}}
{"line":{}}
{"at_ms":-1,"line":{}}
{"at_ms":200,"line":{"event_type":"state.thinking"}}
{"at_ms":300,"line":{"request":"status"}}
{"at_ms":400,"li`)
	assert.Equal(t, []string{"100 thinking_started", "90100 thinking_ended"}, events)
	assert.ErrorContains(t, err, "5 bad line")
	for _, want := range []string{":2: at_ms: 50 is earlier", ":3: at_ms: missing", ":4: at_ms: want milliseconds", ":5: line.payload.value: missing", ":7: malformed JSON"} {
		assert.Contains(t, complaints, want)
	}
}

func TestEveryInputSurvivesBeingRecorded(t *testing.T) {
	for kind := state.SetListening; kind <= state.ToggleMute; kind++ {
		input := state.Input{Source: "lva", Kind: kind, ID: "private", Stamp: 5}
		switch {
		case kind == state.SetSpeaking:
			input.Remaining, input.Unmeasured, input.Audio = time.Second, true, 3*time.Second
		case kind == state.WordTimes:
			input.On, input.Sound = true, "private turn"
			input.Words = []state.Word{{Start: time.Hour, End: time.Hour + time.Second}, {Start: 2 * time.Hour, End: 2 * time.Hour}}
		case kind == state.SetThinking:
			input.On, input.PlaysOn, input.Remaining = true, true, time.Second
		case kind.SetsFlag():
			input.On, input.PlaysOn = true, true
		case kind.FromPlayer():
			input.Sound = "private sound"
		case kind == state.ButtonPress:
			input.Gesture = state.Long
		case kind == state.Request:
			input.Action = state.AskVolumeDown
		case kind == state.SetTimer:
			input.Stamp, input.Timer = 0, state.Timer{ID: "private", Name: "private", Total: time.Hour, Left: 1234 * time.Millisecond, Paused: true}
		case kind == state.RingTimer:
			input.Stamp, input.Timer = 0, state.Timer{ID: "private", Name: "private", Total: time.Hour}
		case kind.OfTimer():
			input.Timer.ID = "private"
		case kind == state.SetVolume:
			input.Stamp, input.Volume = 0, state.Volume{Value: 0.35, Muted: true}
		case kind == state.ShowNotice:
			input.Stamp, input.Notice = 0, state.Notice{ID: "private", Pattern: "spin", HasColor: true, HasProgress: true, Lasts: time.Second, Priority: -3}
		case kind.OfNotice():
			input.Stamp, input.Notice.ID = 0, "private"
		case kind == state.Error:
			input.Fault = state.Fault{Module: "tts", Code: "7", Message: "private text"}
		}
		text := string(Entries(0, engine.Result{Inputs: []state.Input{input}})[0])
		assert.NotContains(t, text, "private")
		entry, err := new(player).parse(text)
		require.NoError(t, err)
		message, err := protocol.Decode(entry.line)
		require.NoError(t, err)
		message.Inputs[0].Source = entry.source
		input.ID, input.Sound, input.Fault.Message = anonymous(input.ID), anonymous(input.Sound), ""
		input.Timer.ID, input.Timer.Name, input.Notice.ID = anonymous(input.Timer.ID), "", anonymous(input.Notice.ID)
		assert.Equal(t, []state.Input{input}, message.Inputs)
	}
}

func TestAButtonAsksForOneInterrupt(t *testing.T) {
	const press = `{"at_ms":0,"line":{"event_type":"state.speaking","payload":{"value":true}}}
{"at_ms":100,"line":{"event_type":"button.pressed"}}
`
	for name, recording := range map[string]string{
		"written by hand":        press,
		"from the first release": press + `{"at_ms":101,"line":{"event_type":"interrupt.requested"}}`,
	} {
		events, _, err := replay(t, recording)
		require.NoError(t, err)
		assert.Equal(t, []string{"0 speaking_started", "100 button_pressed", "100 interrupt_requested", "180000 speaking_ended timeout"}, events, name)
	}
}

func TestTimeline(t *testing.T) {
	var out strings.Builder
	require.NoError(t, ReplayFiles(Files{Recording: "testdata/v1.jsonl", Settings: defaults}, &out, &out))
	first, _, _ := strings.Cut(out.String(), "turn 2")
	assert.Equal(t, `turn 1, from 3.02 s
  server   ████████████████████████████████████████████████············  done at 6.02 s
  audible  ············████████████████████████████████████████████████  stopped at 6.80 s
  agentd   ████████████████████████████████████████████████████████████  ended at 6.80 s by stream (stream_closed), +0 ms
`, first)
}
