package e2e

import (
	"encoding/hex"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/tidwall/gjson"

	"agentd/state"
	"agentd/test/testbed"
)

const mutedRing = "R.R.R.R.R.R."

// evening is a ring of twelve LEDs, its assistant, and the home around them.
type evening struct {
	t         *testing.T
	d         *testbed.Daemon
	assistant *testbed.LVA
	home      *testbed.Subscriber
	events    *testbed.Watcher
	// frame is the one that the last call of sees found.
	frame    int
	commands []string
}

func TestAnEvening(t *testing.T) {
	t.Parallel()
	broker := testbed.StartMosquitto(t)
	e := &evening{t: t, home: broker.Subscribe("agentd/test/#")}
	e.d, e.assistant = startWithLVA(t, fmt.Sprintf(
		"playback: {monitor: none}\nleds: {driver: file, path: $DIR/frames, count: 12}\nmqtt: {broker: %q}\n", broker.URL))
	e.events = e.d.Watch()
	e.hears("availability", "online")

	e.askAQuestion()
	e.setATimer()
	e.pressTheBellAway()
	e.turnTheVolumeDown()
	e.mute()
	e.ringTheDoorbell()

	want := strings.Fields(`
		listening_started listening_ended thinking_started thinking_ended speaking_started speaking_ended
		button_pressed listen_requested listening_started listening_ended thinking_started timer_started thinking_ended speaking_started speaking_ended
		timer_ringing button_pressed timer_stop_requested timer_ended
		volume_down_requested volume_changed
		mute_requested muted`)
	assert.Equal(t, fmt.Sprint(want), fmt.Sprint(e.events.Types()))
	var published []string
	for _, payload := range e.home.Payloads("agentd/test/event") {
		if event := gjson.Get(payload, "event_type").Str; event != "connected" {
			published = append(published, event)
		}
	}
	assert.Equal(t, want, published)
	assert.Equal(t, e.commands, e.assistant.AwaitCommands(0))
	for _, topic := range []string{"event", "timer", "source/lva.timer_ticking", "source/lva.timer_ringing", "source/lva.stt_text"} {
		assert.NotEmpty(t, e.home.Payloads("agentd/test/"+topic), topic)
		assert.NotContains(t, fmt.Sprint(e.home.Payloads("agentd/test/"+topic)), "pasta", "what a person said")
	}
	assert.NotContains(t, e.d.Log.String(), "pasta")
	assert.Empty(t, e.d.Status().Problems)
}

func (e *evening) askAQuestion() {
	e.assistant.Send("wake_word_detected", "listening")
	e.sees("BBBBBBBBBBBB")
	e.hears("state", `"listening":true,"active":true`)
	e.answer(`stt_text {"text": "how long does pasta take"}`, "thinking")
	e.sees("............")
}

func (e *evening) setATimer() {
	e.d.Send(`{"event_type":"button.pressed"}`)
	e.assistantGets("start_listening")
	e.assistant.Send("listening")
	e.sees("BBBBBBBBBBBB")
	e.answer("thinking", `timer_ticking {"id": "t1", "name": "pasta", "total_seconds": 600, "seconds_left": 600}`)
	e.sees("YYYYYYYYYYYY")
	assert.NotEmpty(e.t, gjson.Get(e.hears("timer", `"count":1`), "ends_at").Str)

	e.assistant.Send(`timer_updated {"id": "t1", "name": "pasta", "total_seconds": 600, "seconds_left": 300}`)
	e.sees("YYYYYY......")

	// From here the arc shrinks with no word from the assistant.
	e.assistant.Send(`timer_updated {"id": "t1", "name": "pasta", "total_seconds": 8, "seconds_left": 4}`)
	e.sees("YYY.........")
}

func (e *evening) pressTheBellAway() {
	e.assistant.Send(`timer_ringing {"id": "t1", "name": "pasta", "total_seconds": 8, "seconds_left": 0}`)
	e.sees("YYYYYYYYYYYY", "............", "YYYYYYYYYYYY")
	e.hears("timer", `"ringing":true`)

	e.d.Send(`{"event_type":"button.pressed"}`)
	e.assistantGets("stop_timer_ringing")
	e.assistant.Send("idle")
	e.d.AwaitLit(false)
	assert.JSONEq(e.t, `{"ends_at":null,"ringing":false,"count":0}`, e.hears("timer", `"count":0`))
}

func (e *evening) turnTheVolumeDown() {
	e.d.Send(`{"event_type":"volume_down.requested"}`)
	e.assistantGets("volume_down")
	e.assistant.Send(`volume_changed {"volume": 0.75}`)
	e.sees("WWWWWWWWW...")
	shown := e.frame
	e.sees("............")
	for _, frame := range e.d.Frames()[shown:] {
		assert.NotContains(e.t, sketch(frame), "Y", "the bell has gone")
	}
	e.hears("event", `"volume":{"value":0.75,"muted":false}`)
}

func (e *evening) mute() {
	e.home.Publish("agentd/test/mute/set", "ON")
	e.assistantGets("mute_mic")
	assert.False(e.t, e.d.Status().Muted, "until the assistant says so")
	e.assistant.Send(`muted {"muted": true}`)
	e.sees(mutedRing)
	e.hears("state", `"muted":true`)
	e.hears("event", `"event_type":"muted"`)
}

func (e *evening) ringTheDoorbell() {
	e.home.Publish("agentd/test/notice/set", `{"id": "doorbell", "pattern": "solid", "color": "#00ff00", "seconds": 2}`)
	e.sees("RGGGGGRGGGGG", mutedRing)
	assert.Empty(e.t, e.d.Status().Notices)
}

// answer has the assistant send these events, and then speak to the end of the turn.
func (e *evening) answer(events ...string) {
	e.t.Helper()
	e.assistant.Send(events...)
	e.seesAny("P")
	e.assistant.Send("tts_speaking")
	e.seesAny("G")
	e.hears("state", `"state":"speaking"`)
	e.assistant.Send("tts_finished", "idle")
	e.events.Await(state.SpeakingEnded)
	e.hears("state", `"active":false`)
}

func (e *evening) hears(topic, text string) string {
	e.t.Helper()
	return e.home.Await("agentd/test/"+topic, text).Payload
}

func (e *evening) assistantGets(command string) {
	e.t.Helper()
	e.commands = append(e.commands, testbed.LVACommands(command)...)
	assert.Equal(e.t, e.commands, e.assistant.AwaitCommands(len(e.commands)))
}

// sees waits for each picture in turn, as sketch writes them.
func (e *evening) sees(pictures ...string) {
	e.t.Helper()
	for _, want := range pictures {
		e.awaitFrame(want, func(picture string) bool { return picture == want })
	}
}

// seesAny waits for a moving picture that has only this colour.
func (e *evening) seesAny(letter string) {
	e.t.Helper()
	e.awaitFrame(letter, func(picture string) bool {
		return strings.Contains(picture, letter) && strings.Trim(picture, "."+letter) == ""
	})
}

func (e *evening) awaitFrame(want string, matches func(picture string) bool) {
	e.t.Helper()
	var pictures []string
	testbed.Until(e.t, func() bool {
		pictures = nil
		for _, frame := range e.d.Frames()[e.frame:] {
			pictures = append(pictures, sketch(frame))
		}
		return slices.ContainsFunc(pictures, matches)
	}, func() string { return fmt.Sprintf("for %s, and saw %v", want, slices.Compact(pictures)) })
	e.frame += slices.IndexFunc(pictures, matches)
}

// sketch writes each LED as the first letter of its colour, or a dot if it is dark.
func sketch(frame testbed.Frame) (picture string) {
	for _, pixel := range frame.Pixels {
		rgb, _ := hex.DecodeString(pixel)
		strong := 0
		for i, level := range rgb {
			if level > slices.Max(rgb)/3 {
				strong |= 1 << i
			}
		}
		picture += string(".RGYBPCW"[strong])
	}
	return picture
}
