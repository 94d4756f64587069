package protocol_test

import (
	"fmt"
	"strings"
	"testing"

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
		{`{"event_type":"link.connected","payload":{"value":false}}`, `{"event_type":"link.connected","payload":{"value":false}}`,
			state.Input{Kind: state.SetLink}},
	} {
		message, err := decode(c.line)
		require.NoError(t, err)
		assert.Equal(t, []state.Input{c.want}, message.Inputs)
		assert.JSONEq(t, c.echo, string(message.Echo()))
	}
}

func TestErrorTextLosesWhatLooksLikeASecret(t *testing.T) {
	for text, want := range map[string]string{
		"Incorrect API key: sk-proj-4fQ9zX81bLm20aTTc7. See the docs": "Incorrect API key: [redacted]. See the docs",
		`fetch "https://cdn.example/a.png?sig=x&text=my+pin" failed`:  `fetch "https://cdn.example/a.png[redacted]" failed`,
		"context_length_exceeded_for_this_model: 128000 tokens":       "context_length_exceeded_for_this_model: 128000 tokens",
	} {
		assert.Equal(t, want, protocol.ErrorText(text))
	}
}

func FuzzDecode(f *testing.F) {
	f.Add(`{"event_type":"playback.finished","event_id":"e","payload":{"id":7}}`)
	f.Add(`{"event_type":"device.muted","event_ms":1,"payload":{"value":true,"timestamp":1}}`)
	f.Fuzz(func(t *testing.T, line string) {
		if message, err := decode(line); err == nil {
			again, err := decode(string(message.Echo()))
			require.NoError(t, err)
			require.Equal(t, message.Inputs[0].Kind, again.Inputs[0].Kind)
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
		`{"event_type":"playback.started","payload":{"id":[]}}`:                  "payload.id: want a string or a number, got a list",
		`{"event_type":"device.muted","event_ms":1e30,"payload":{"value":true}}`: "event_ms: the number is too large",
	} {
		_, err := decode(line)
		assert.ErrorContains(t, err, want)
	}
}
