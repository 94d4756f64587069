package engine_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"agentd/button"
	"agentd/engine"
	"agentd/engine/recording"
	"agentd/playback"
	"agentd/protocol"
	"agentd/state"
)

// controlLines are the words of a control timeline, as socket lines. Any other word is an event type with no payload.
var controlLines = map[string]string{
	"single": `"button.pressed"`,
	"double": `"button.pressed","payload":{"gesture":"double"}`,
	"triple": `"button.pressed","payload":{"gesture":"triple"}`,
	"long":   `"button.pressed","payload":{"gesture":"long"}`,
	"down":   `"button.down"`,
	"up":     `"button.up"`,
	"timer":  `"timer.set","payload":{"id":"tea","total_s":60,"left_s":60}`,
	"ring":   `"timer.ringing","payload":{"id":"tea"}`,
	"quiet":  `"timer.cleared","payload":{"id":"tea"}`,
	"end":    `"conversation.ended"`,
}

func controlLine(word string) string {
	if flag := strings.TrimLeft(word, "+-"); flag != word {
		name := "state." + flag
		if other, ok := map[string]string{"link": "link.connected", "muted": "device.muted"}[flag]; ok {
			name = other
		}
		return fmt.Sprintf(`{"event_type":%q,"payload":{"value":%t}}`, name, word[0] == '+')
	}
	if line, ok := controlLines[word]; ok {
		return `{"event_type":` + line + `}`
	}
	return fmt.Sprintf(`{"event_type":%q}`, word)
}

// controlRun is an engine that is being recorded.
type controlRun struct {
	*engine.Engine
	t        *testing.T
	settings engine.Settings
	recorded [][]byte
	asked    []string
	presses  int
	refusal  error
}

// runControls plays steps of "MILLISECOND SOURCE WORD", and then lets every deadline pass. The source app is a socket client.
func runControls(t *testing.T, controls engine.Controls, steps string) *controlRun {
	t.Helper()
	settings := engine.Settings{Monitor: playback.None, MaxTail: time.Minute, Controls: controls}
	r := &controlRun{Engine: engine.New(settings), t: t, settings: settings}
	for step := range strings.SplitSeq(steps, ",") {
		var ms int64
		var source, word string
		_, err := fmt.Sscan(step, &ms, &source, &word)
		require.NoError(t, err, step)
		at := time.Duration(ms) * time.Millisecond
		r.passTime(at)
		from := engine.Origin{Name: state.Source(source)}
		if source == "app" {
			from = engine.Origin{Client: 1}
		}
		if word == "hangup" {
			r.handle(at, from, engine.Message{HangUp: true})
			continue
		}
		line, err := protocol.Parse(controlLine(word))
		require.NoError(t, err, step)
		r.handle(at, from, engine.Message{Line: &line})
	}
	return r
}

func (r *controlRun) passTime(until time.Duration) {
	for turns := 0; r.Snapshot().Deadline <= until; turns++ {
		require.Less(r.t, turns, 100, "a deadline never passes")
		r.handle(r.Snapshot().Deadline, engine.Origin{}, engine.Message{})
	}
}

func (r *controlRun) handle(at time.Duration, from engine.Origin, message engine.Message) {
	result, err := r.Handle(at, from, message)
	if r.refusal = err; !errors.Is(err, engine.ErrSwitchOn) && !errors.Is(err, engine.ErrSwitchUnread) {
		require.NoError(r.t, err)
	}
	r.recorded = append(r.recorded, recording.Entries(at, result)...)
	var announced []state.Action
	for _, event := range result.Events {
		if action, ok := strings.CutSuffix(string(event.Type), "_requested"); ok {
			announced = append(announced, state.Action(action))
			r.asked = append(r.asked, fmt.Sprint(at.Milliseconds(), " ", action))
		}
		if event.Type == state.ButtonPressed {
			r.presses++
		}
	}
	assert.ElementsMatch(r.t, announced, result.Commands, "apps and sources are asked the same")
}

// replayed is what is asked when the recording is replayed.
func (r *controlRun) replayed() (asked []string) {
	path := filepath.Join(r.t.TempDir(), "controls.jsonl")
	require.NoError(r.t, os.WriteFile(path, bytes.Join(r.recorded, []byte("\n")), 0o600))
	var out bytes.Buffer
	require.NoError(r.t, recording.ReplayFiles(recording.Files{Recording: path, Settings: r.settings, JSON: true}, &out, &out))
	for line := range bytes.Lines(out.Bytes()) {
		var event struct {
			Type string `json:"event_type"`
			AtMS int64  `json:"at_ms"`
		}
		require.NoError(r.t, json.Unmarshal(line, &event))
		if action, ok := strings.CutSuffix(event.Type, "_requested"); ok {
			asked = append(asked, fmt.Sprint(event.AtMS, " ", action))
		}
	}
	return asked
}

type controlCase struct {
	button      button.Actions
	steps, want string
}

func checkControls(t *testing.T, muteSwitch bool, cases map[string]controlCase) {
	for name, c := range cases {
		t.Run(name, func(t *testing.T) {
			r := runControls(t, engine.Controls{Button: c.button, MuteSwitch: muteSwitch}, c.steps)
			r.passTime(24 * time.Hour)
			assert.Equal(t, c.want, strings.Join(r.asked, ", "))
			assert.Equal(t, state.Never, r.Snapshot().Deadline, "nothing is left to wake for")
			assert.Equal(t, r.asked, r.replayed(), "in replay")
			presses := 0
			for _, gesture := range state.Gestures() {
				presses += strings.Count(c.steps, " "+string(gesture))
			}
			assert.Equal(t, presses, r.presses, "one button_pressed for each gesture")
		})
	}
}

func TestAPressDoesTheFirstThatApplies(t *testing.T) {
	checkControls(t, false, map[string]controlCase{
		"idle":                   {steps: "100 button down, 400 button single", want: "400 listen"},
		"offline":                {steps: "0 lva -link, 100 button down, 400 button single", want: "400 listen"},
		"muted":                  {steps: "0 lva +muted, 100 button down, 400 button single"},
		"a timer that only runs": {steps: "0 lva timer, 100 button down, 400 button single", want: "400 listen"},
		"listening":              {steps: "0 lva +listening, 100 button down, 400 button single", want: "100 interrupt"},
		"thinking":               {steps: "0 lva +thinking, 100 button down, 400 button single", want: "100 interrupt"},
		"speaking":               {steps: "0 lva +speaking, 100 button down, 400 button single", want: "100 interrupt"},
		"speaking while muted":   {steps: "0 lva +muted, 0 lva +speaking, 100 button down, 400 button single", want: "100 interrupt"},
		"the bell before a turn": {steps: "0 lva +speaking, 0 lva ring, 100 button down, 150 lva quiet, 400 button single", want: "100 timer_stop"},
		"a bell that nobody answers": {
			steps: "0 app ring, 1 app hangup, 2 lva +speaking, 100 button down, 400 button single, 900 button down, 950 lva end, 1200 button single, 5000 button single",
			want:  "100 timer_stop, 900 interrupt, 5000 listen",
		},
		"the bells of every source": {
			steps: "0 app +link, 0 app ring, 0 wyoming ring, 100 button single, 200 button single", want: "100 timer_stop, 200 listen",
		},
		"a bell that was stopped from elsewhere": {steps: "0 app ring, 50 app timer_stop.requested, 100 button single", want: "50 timer_stop, 100 listen"},
		"a bell that rings anew":                 {steps: "0 app ring, 100 button single, 200 app ring, 300 button single", want: "100 timer_stop, 300 timer_stop"},
		"a turn that begins late":                {steps: "100 button down, 200 lva +speaking, 400 button single", want: "400 interrupt"},
		"from the socket": {
			steps: "0 lva +thinking, 0 lva ring, 100 app single, 150 lva quiet, 200 app single, 250 lva end, 300 app single",
			want:  "100 timer_stop, 200 interrupt, 300 listen",
		},
		"the socket while the button is down": {
			steps: "0 lva ring, 100 button down, 150 lva quiet, 200 app single, 400 button single", want: "100 timer_stop, 200 listen",
		},
	})
}

func TestAGestureNeverStopsAndThenListens(t *testing.T) {
	const stopped = "0 lva +thinking, 100 button down, 150 lva end, "
	checkControls(t, false, map[string]controlCase{
		"single":              {steps: stopped + "400 button single", want: "100 interrupt"},
		"double":              {steps: stopped + "700 button double", want: "100 interrupt"},
		"double set to auto":  {button.Actions{Double: button.Auto}, stopped + "700 button double", "100 interrupt"},
		"long set to listen":  {button.Actions{Long: "listen"}, stopped + "1100 button long", "100 interrupt"},
		"long set to stop":    {button.Actions{Long: "interrupt"}, stopped + "1100 button long", "100 interrupt"},
		"long set to mute":    {button.Actions{Long: button.ToggleMute}, stopped + "1100 button long", "100 interrupt, 1100 mute"},
		"but the next may do": {steps: stopped + "400 button single, 900 button down, 1200 button single", want: "100 interrupt, 1200 listen"},
	})
}

func TestEachGestureHasItsOwnAction(t *testing.T) {
	const each = "100 button single, 200 button double, 300 button triple, 400 button long"
	checkControls(t, false, map[string]controlCase{
		"by default": {steps: each, want: "100 listen"},
		"changed": {
			button.Actions{Single: "volume_up", Double: "volume_down", Triple: button.Auto, Long: button.ToggleMute}, each,
			"100 volume_up, 200 volume_down, 300 listen, 400 mute",
		},
		"turned off":             {button.Actions{Single: button.None}, "0 lva +speaking, 100 button down, 400 button single", ""},
		"a single that is other": {button.Actions{Single: "volume_up"}, "0 lva +speaking, 100 button down, 400 button single", "400 volume_up"},
		"interrupt acts at once": {button.Actions{Single: "interrupt"}, "0 lva +speaking, 100 button down, 400 button single", "100 interrupt"},
		"stop never listens": {
			button.Actions{Single: button.Stop}, "100 button down, 400 button single, 500 lva ring, 600 button down, 900 button single", "600 timer_stop",
		},
		"the mute button": {steps: "100 mute_button mute.toggle, 150 lva +muted, 200 mute_button mute.toggle", want: "100 mute, 200 unmute"},
	})
}

func TestPushToTalk(t *testing.T) {
	talk := button.Actions{PushToTalk: true}
	const press = "100 button down, 100 button single"
	checkControls(t, false, map[string]controlCase{
		"held and released":       {talk, press + ", 200 lva +listening, 3000 button up", "100 listen, 3000 listen_stop"},
		"already listening":       {talk, "0 lva +listening, " + press + ", 3000 button up", "100 listen, 3000 listen_stop"},
		"muted":                   {talk, "0 lva +muted, " + press + ", 3000 button up", ""},
		"a tap only stops":        {talk, "0 lva +speaking, " + press + ", 599 button up", "100 interrupt"},
		"a tap stops the bell":    {talk, "0 lva ring, " + press + ", 300 button up", "100 timer_stop"},
		"a hold stops, then asks": {talk, "0 lva +speaking, " + press + ", 3000 button up", "100 interrupt, 600 listen, 3000 listen_stop"},
		"a lost release":          {talk, press, "100 listen, 30100 listen_stop"},
		"a late release":          {talk, press + ", 40000 button up", "100 listen, 30100 listen_stop"},
		"a repeated down":         {talk, press + ", 20000 button down", "100 listen, 30100 listen_stop"},
		"a release with no press": {talk, "100 button up", ""},
		"the holder goes away":    {talk, "0 app +link, 100 app down, 900 app hangup", "100 listen, 900 listen_stop"},
	})
}

func TestNothingOverridesTheMuteSwitch(t *testing.T) {
	const on = "0 mute_switch +muted, "
	checkControls(t, true, map[string]controlCase{
		"off at boot keeps another mute": {steps: "0 lva +muted, 20 mute_switch -muted"},
		"on and off":                     {steps: "0 mute_switch -muted, 100 mute_switch +muted, 200 mute_switch -muted", want: "100 mute, 200 unmute"},
		"read again after a reload":      {steps: on + "100 mute_switch +muted", want: "0 mute"},
		"not read yet": {
			steps: "0 app listen.requested, 5 mqtt unmute.requested, 10 app single, 15 app mute.requested, 20 mute_switch -muted, 30 app single",
			want:  "15 mute, 30 listen",
		},
		"requests": {
			steps: on + "1 app listen.requested, 2 mqtt unmute.requested, 3 mute_button mute.toggle, 4 app single, 5 app volume_up.requested",
			want:  "0 mute, 5 volume_up",
		},
		"gestures":             {button.Actions{Double: "listen", Long: "unmute"}, on + "100 button double, 200 button long", "0 mute"},
		"push-to-talk":         {button.Actions{PushToTalk: true}, on + "100 button down, 200 button up", "0 mute"},
		"a later source":       {steps: on + "100 lva +link, 100 lva -muted, 150 lva +muted", want: "0 mute, 100 mute"},
		"a later app":          {steps: on + "100 app +link, 5000 app +link", want: "0 mute, 100 mute"},
		"one that comes muted": {steps: on + "10 rtm +link, 20 lva +link, 20 lva +muted", want: "0 mute, 10 mute"},
		"a source is back":     {steps: on + "100 lva +link, 200 lva -link, 5000 lva +link", want: "0 mute, 100 mute, 5000 mute"},
		"unmuted elsewhere": {
			steps: on + "50 lva +muted, 2000 lva -muted, 2050 lva +muted, 5000 lva -muted", want: "0 mute, 2000 mute, 5000 mute",
		},
		"a source that cannot mute": {steps: on + "10 lva -muted, 20 lva -muted, 5000 lva -muted", want: "0 mute, 10 mute"},
		"one that fights back": {
			steps: on + "10 lva -muted, 20 lva +muted, 30 lva -muted, 1020 lva +muted, 1030 lva -muted", want: "0 mute, 10 mute, 1010 mute, 2010 mute",
		},
		"one that listens":       {steps: on + "100 app +listening, 200 app -listening, 5000 app +listening", want: "0 mute, 100 mute, 5000 mute"},
		"off before asked again": {steps: on + "10 lva +link, 20 rtm +link, 500 mute_switch -muted", want: "0 mute, 10 mute, 500 unmute"},
	})
}

func TestTheSwitchShowsMutedAndNeverHidesListening(t *testing.T) {
	r := runControls(t, engine.Controls{MuteSwitch: true}, "0 mute_switch +muted, 10 app -muted, 20 lva -muted, 30 app +link, 40 app hangup")
	assert.True(t, r.Snapshot().Muted)
	r = runControls(t, engine.Controls{MuteSwitch: true}, "0 mute_switch +muted, 10 lva +listening")
	assert.True(t, r.Snapshot().Muted)
	assert.True(t, r.Snapshot().Listening)
	assert.Equal(t, state.Listening, r.Snapshot().State)
}

func TestARecordingThatStartsLaterKnowsTheSwitch(t *testing.T) {
	for position, listens := range map[string]bool{"-muted": true, "+muted": false} {
		r := runControls(t, engine.Controls{MuteSwitch: true}, "0 mute_switch "+position)
		r.recorded = nil
		recording.Opening(r.Engine, time.Second, func(entry []byte) { r.recorded = append(r.recorded, entry) })
		r.recorded = append(r.recorded, []byte(`{"at_ms":100,"line":{"event_type":"button.pressed"}}`))
		assert.Equal(t, listens, strings.Contains(strings.Join(r.replayed(), ","), "100 listen"), position)
	}
}

func TestASwitchThatAReloadAddsStartsUnread(t *testing.T) {
	r := runControls(t, engine.Controls{MuteSwitch: true}, "0 mute_switch -muted")
	for _, has := range []bool{false, true} {
		r.settings.Controls.MuteSwitch = has
		r.Configure(r.settings)
		r.handle(time.Second, engine.Origin{}, engine.Message{})
	}
	r.handle(time.Second, engine.Origin{Name: "mqtt"}, engine.Message{Decoded: protocol.Message{Inputs: []state.Input{{Kind: state.Request, Action: state.AskListen}}}})
	assert.Empty(t, r.asked)
	assert.ErrorIs(t, r.refusal, engine.ErrSwitchUnread)
}

func TestARefusedRequestIsToldWhy(t *testing.T) {
	r := runControls(t, engine.Controls{MuteSwitch: true}, "0 mute_switch +muted, 10 app unmute.requested")
	assert.ErrorIs(t, r.refusal, engine.ErrSwitchOn)
}

func TestAStopEndsTheRingAndNoOtherTimer(t *testing.T) {
	r := runControls(t, engine.Controls{}, "0 lva timer, 0 app ring")
	result, err := r.Handle(time.Second, engine.Origin{Name: "button"}, engine.Message{Decoded: protocol.Message{Inputs: []state.Input{{Kind: state.ButtonDown}}}})
	require.NoError(t, err)
	require.Len(t, result.Events, 2)
	assert.Equal(t, state.AskTimerStop.Event(), result.Events[0].Type)
	assert.Equal(t, state.RingStopped, result.Events[1].Reason)
	assert.Equal(t, state.Timer{ID: "tea", Total: time.Minute, Left: 59 * time.Second}, r.Indicators(time.Second).Timer)
}
