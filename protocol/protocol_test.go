package protocol_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"agentd/protocol"
	"agentd/state"
)

func Example() {
	line, _ := protocol.Parse(`{"payload":{"value":"yes"}}`)
	line.Object("payload").Require("value").Bool("value")
	fmt.Println(line.Err())
	// Output: payload.value: want true or false, got a string
}

func decode(text string) (protocol.Message, error) {
	line, err := protocol.Parse(text)
	if err != nil {
		return protocol.Message{}, err
	}
	return protocol.Decode(line)
}

func TestDeviceLines(t *testing.T) {
	for _, c := range []struct {
		line, echo string
		want       state.Input
	}{
		{`{"event_type":"playback.started","token":"secret"}`, `{"event_type":"playback.started","payload":{}}`,
			state.Input{Kind: state.PlayerStarted}},
		{`{"event_type":"playback.finished","event_id":"e","payload":{"id":7}}`, `{"event_id":"e","event_type":"playback.finished","payload":{"id":"7"}}`,
			state.Input{Kind: state.PlayerFinished, ID: "e", Sound: "7"}},
		{`{"event_type":"playback.started","payload":{"id":"https://tts/?say=hello"}}`, `{"event_type":"playback.started","payload":{}}`,
			state.Input{Kind: state.PlayerStarted, Sound: "https://tts/?say=hello"}},
		{`{"event_type":"device.muted","event_id":"e","payload":{"value":true}}`, `{"event_id":"e","event_type":"device.muted","payload":{"value":true}}`,
			state.Input{Kind: state.SetMuted, On: true, ID: "e"}},
		{`{"event_type":"state.speaking","payload":{"value":false,"audio_ms":2400.7}}`, `{"event_type":"state.speaking","payload":{"value":false,"audio_ms":2400}}`,
			state.Input{Kind: state.SetSpeaking, Audio: 2400 * time.Millisecond}},
		{`{"event_type":"state.speaking","payload":{"value":true,"audio_ms":2400}}`, `{"event_type":"state.speaking","payload":{"value":true}}`,
			state.Input{Kind: state.SetSpeaking, On: true}},
		{`{"event_type":"speech.words","payload":{"id":3,"final":true,"origin_ms":1000,"words_ms":[[500,0],[100,250]],"text":"secret"}}`,
			`{"event_type":"speech.words","payload":{"id":"3","final":true,"origin_ms":1100,"words_ms":[[0,250],[400,0]]}}`,
			state.Input{Kind: state.WordTimes, On: true, Sound: "3", Words: []state.Word{word(1100, 1350), word(1500, 1500)}}},
		{`{"event_type":"speech.words"}`, `{"event_type":"speech.words","payload":{}}`, state.Input{Kind: state.WordTimes}},
		{`{"event_type":"link.connected","payload":{"value":false}}`, `{"event_type":"link.connected","payload":{"value":false}}`,
			state.Input{Kind: state.SetLink}},
	} {
		message, err := decode(c.line)
		require.NoError(t, err)
		assert.Equal(t, []state.Input{c.want}, message.Inputs)
		assert.JSONEq(t, c.echo, string(message.Echo()))
	}
}

func word(startMS, endMS int64) state.Word {
	return state.Word{Start: time.Duration(startMS) * time.Millisecond, End: time.Duration(endMS) * time.Millisecond}
}

func TestABadAudioLengthDoesNotLoseTheFalse(t *testing.T) {
	for value, c := range map[string]struct {
		audio   time.Duration
		skipped string
	}{
		`null`:   {},
		`-5`:     {},
		`9e18`:   {audio: state.AudibleLimit},
		`1e30`:   {skipped: "payload.audio_ms: the number is too large"},
		`"2400"`: {skipped: "payload.audio_ms: want a number, got a string"},
	} {
		message, err := decode(`{"event_type":"state.speaking","payload":{"value":false,"audio_ms":` + value + `}}`)
		require.NoError(t, err, value)
		assert.Equal(t, []state.Input{{Kind: state.SetSpeaking, Audio: c.audio}}, message.Inputs, value)
		if c.skipped == "" {
			assert.NoError(t, message.Skipped, value)
		} else {
			assert.ErrorContains(t, message.Skipped, c.skipped)
		}
	}
}

func TestALongListOfWordsKeepsItsStartAndItsLastGaps(t *testing.T) {
	var words []state.Word
	for i := range int64(1000) {
		words = append(words, word(300*i+50, 300*i+250))
	}
	last := slices.Clone(words[len(words)-protocol.MaxWordTimes+1:])
	slices.Reverse(words)
	joined := state.Word{Start: 50 * time.Millisecond, End: last[0].Start - 100*time.Millisecond}
	assert.Equal(t, append([]state.Word{joined}, last...), protocol.OrderWords(words))
}

func FuzzDecode(f *testing.F) {
	f.Add(`{"event_type":"playback.finished","event_id":"e","payload":{"id":7}}`)
	f.Add(`{"event_type":"device.muted","event_ms":1,"payload":{"value":true,"timestamp":1}}`)
	f.Add(`{"event_type":"state.speaking","payload":{"value":false,"audio_ms":900}}`)
	f.Add(`{"event_type":"speech.words","payload":{"id":1,"final":true,"origin_ms":7,"words_ms":[[0,200],[250.5,0]]}}`)
	f.Add(`{"event_type":"timer.set","payload":{"id":1,"name":"tea","total_s":60,"left_s":2.5,"paused":true}}`)
	f.Add(`{"event_type":"device.volume","payload":{"value":0.35,"muted":true}}`)
	f.Add(`{"event_type":"notice.show","payload":{"id":"a","pattern":"spin","color":"red","progress":0.5,"seconds":3,"priority":1}}`)
	f.Fuzz(func(t *testing.T, line string) {
		if message, err := decode(line); err == nil {
			again, err := decode(string(message.Echo()))
			if in := message.Inputs[0]; protocol.PlainID(in.Timer.ID) != in.Timer.ID || protocol.PlainID(in.Notice.ID) != in.Notice.ID {
				require.ErrorContains(t, err, "payload.id", "an id that is not plain is left out")
				return
			}
			require.NoError(t, err)
			require.Equal(t, message.Inputs[0].Volume, again.Inputs[0].Volume)
			require.Equal(t, message.Inputs[0].Notice, again.Inputs[0].Notice)
			require.Equal(t, message.Inputs[0].Kind, again.Inputs[0].Kind)
			require.Equal(t, message.Inputs[0].Audio, again.Inputs[0].Audio)
			require.Equal(t, message.Inputs[0].Words, again.Inputs[0].Words)
		}
	})
}

func TestErrorsNameTheCause(t *testing.T) {
	for line, want := range map[string]string{
		`{"event_type":`:                  "malformed JSON: unexpected end",
		`{} {}`:                           "malformed JSON: invalid character '{' after top-level value",
		`[1]`:                             "want a JSON object, got a list",
		strings.Repeat("[", 200_000):      "exceeded max depth",
		`{"event_type":"something.else"}`: "unknown message type",
		`{"event_type":"device.muted"}`:   "payload.value: missing",
		`{"event_type":"device.muted","payload":{"value":null}}`:                 "payload.value: missing",
		`{"event_type":"device.muted","payload":{"value":1}}`:                    "payload.value: want true or false, got a number",
		`{"event_type":"device.muted","payload":true}`:                           "payload: want an object, got a boolean",
		`{"event_type":"speech.words","payload":{"words_ms":"0 200"}}`:           "payload.words_ms: want a list, got a string",
		`{"event_type":"speech.words","payload":{"words_ms":[0,200]}}`:           "payload.words_ms[]: want two numbers",
		`{"event_type":"speech.words","payload":{"words_ms":[[0,"a"]]}}`:         "payload.words_ms[]: want two numbers",
		`{"event_type":"speech.words","payload":{"words_ms":[[0,-1]]}}`:          "payload.words_ms[]: a time is negative or too large",
		`{"event_type":"speech.words","payload":{"words_ms":[[1e13,1]]}}`:        "payload.words_ms[]: a time is negative or too large",
		`{"event_type":"playback.started","payload":{"id":[]}}`:                  "payload.id: want a string or a number, got a list",
		`{"event_type":"device.muted","event_ms":1e30,"payload":{"value":true}}`: "event_ms: the number is too large",
	} {
		_, err := decode(line)
		assert.ErrorContains(t, err, want)
	}
}
