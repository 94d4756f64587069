package e2e

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestAStacksAudioAndWordsReachNeitherMQTTNorTheLog(t *testing.T) {
	d, broker := benchDaemon(t, "")
	const topics = "agentd/test/source/"
	subscriber, app := broker.Subscribe("agentd/#"), d.Dial()
	for _, event := range []string{
		`{"type":"session.created","session":{"instructions":"Marker9"}}`,
		openaiDelta(1, silence(4800)),
		`{"type":"error","error":{"code":"invalid_value","message":"Invalid value: Marker9"}}`,
		openaiDelta(1, `"Marker9!"`),
		`{"type":"response.done","response":{"id":"r1","status":"completed","output":[{"type":"function_call","arguments":"Marker9"}]}}`,
	} {
		app.Post(as("openai")(event)...)
	}
	assert.JSONEq(t, `{"error":"payload.delta: want base64 or a number of bytes","line":4}`, app.ReadLine())
	assert.JSONEq(t, `{"type":"response.done","state":"completed"}`, subscriber.Await(topics+"openai.response.done", "").Payload)
	assert.Equal(t, []string{`{"type":"session.created"}`}, subscriber.Payloads(topics+"openai.session.created"))
	assert.Equal(t, []string{`{"type":"error","code":"invalid_value"}`}, subscriber.Payloads(topics+"openai.error"))
	assert.Empty(t, subscriber.Payloads(topics+"openai.audio"))
	assert.NotContains(t, subscriber.Await("agentd/test/event", "invalid_value").Payload, "Marker9")
	d.Stop()
	assert.Contains(t, d.Log.String(), "payload.delta")
	assert.NotContains(t, d.Log.String(), "Marker9")
}
