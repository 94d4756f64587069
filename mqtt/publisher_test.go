package mqtt_test

import (
	"bytes"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"agentd/internal/health"
	"agentd/light"
	"agentd/mqtt"
	"agentd/protocol"
	"agentd/state"
)

func TestOnlyValuesAreRetained(t *testing.T) {
	t.Parallel()
	broker, subscriber, r := startOnline(t)
	r.SetLight(light.Default())
	r.SetDiagnostics(mqtt.Diagnostics{})
	diagnostics := subscriber.Await(diagnosticsTopic, `{"tail_ms":null,"ended_by":null,"reason":null,"monitor":null,"problems":[],`)
	r.step(1)
	r.Source("user.transcription", []byte(`{"text":"hello"}`))
	words := subscriber.Await("agentd/kitchen/source/user.transcription", "hello")

	assert.False(t, subscriber.Await(eventTopic, numbered(1)).At.Before(subscriber.Await(stateTopic, numbered(1)).At), "the state goes first")
	assert.False(t, words.At.Before(subscriber.Messages(eventTopic)[0].At), "sources go last")
	assert.Equal(t, map[string]string{
		availabilityTopic: "online",
		stateTopic:        numbered(1),
		lightTopic:        `{"state":"OFF","color_mode":"rgb","brightness":255,"color":{"r":255,"g":180,"b":107},"effect":"solid"}`,
		ledsTopic:         `{"brightness":255,"theme":"configured"}`,
		diagnosticsTopic:  diagnostics.Payload,
	}, broker.Retained("agentd/#"))
}

func TestEveryStateOfAShortBurstIsPublished(t *testing.T) {
	t.Parallel()
	_, subscriber, r := startOnline(t)
	for seq := 1; seq <= 10; seq++ {
		r.step(seq)
	}
	subscriber.Await(eventTopic, numbered(10))
	assert.Equal(t, span(1, 10), sequence(subscriber.Payloads(stateTopic)))
}

func TestDiagnosticsArePublishedOnlyWhenTheyChange(t *testing.T) {
	t.Parallel()
	_, subscriber, r := startOnline(t)
	diagnostics := mqtt.Diagnostics{Tail: 640 * time.Millisecond, EndedBy: state.BySilence, Reason: "voice_pauses", Monitor: "pulse"}
	r.SetDiagnostics(diagnostics)
	r.SetDiagnostics(diagnostics)
	diagnostics.Problems = []health.Problem{{Part: "leds", Code: "write", Message: "no SPI"}}
	r.SetDiagnostics(diagnostics)
	subscriber.Await(diagnosticsTopic, "no SPI")
	var released []string
	for _, payload := range subscriber.Payloads(diagnosticsTopic) {
		released = append(released, gjson.Get(payload, "{tail_ms,ended_by,reason,monitor,problems}").Raw)
	}
	assert.Equal(t, []string{
		`{"tail_ms":640,"ended_by":"silence","reason":"voice_pauses","monitor":"pulse","problems":[]}`,
		`{"tail_ms":640,"ended_by":"silence","reason":"voice_pauses","monitor":"pulse","problems":[{"part":"leds","code":"write","message":"no SPI"}]}`,
	}, released)
}

func TestASourceTypeStaysOneTopicLevel(t *testing.T) {
	t.Parallel()
	_, subscriber, r := startOnline(t)
	r.Source("../light/set #+\x00\xff", []byte("{}"))
	subscriber.Await("agentd/kitchen/source/..%2Flight%2Fset%20%23%2B%00%FF", "{}")
}

func TestTheLargestSourceMessageArrivesWhole(t *testing.T) {
	t.Parallel()
	_, subscriber, r := startOnline(t)
	payload := bytes.Repeat([]byte("x"), 256<<10)
	r.Source("big", payload)
	assert.Len(t, subscriber.Await("agentd/kitchen/source/big", "x").Payload, len(payload))
}

func TestABurstLosesNoEventAndEndsInTheRightState(t *testing.T) {
	t.Parallel()
	broker, subscriber, r := startOnline(t)
	const last = 20_000
	for seq := 1; seq <= last; seq++ {
		r.step(seq)
		r.Source("state.speaking", []byte(numbered(seq)))
	}
	subscriber.Await(eventTopic, numbered(last))
	assert.True(t, slices.Equal(span(1, last), sequence(subscriber.Payloads(eventTopic))))
	assert.True(t, slices.IsSorted(sequence(subscriber.Payloads(stateTopic))))
	assert.Equal(t, numbered(last), broker.Retained(stateTopic)[stateTopic])
	assert.Zero(t, r.Status().Dropped)
}

func TestStoppingSendsWhatIsWaitingAndThenOffline(t *testing.T) {
	t.Parallel()
	broker, subscriber, r := startOnline(t)
	for seq := 1; seq <= 600; seq++ {
		r.step(seq)
	}
	r.stop()
	subscriber.Await(availabilityTopic, "offline")
	assert.Equal(t, span(1, 600), sequence(subscriber.Payloads(eventTopic)))
	assert.Equal(t, map[string]string{availabilityTopic: "offline", stateTopic: numbered(600)}, broker.Retained("agentd/#"))
}

func TestASwappedPublisherEndsOnlineAndIsNoDuplicate(t *testing.T) {
	t.Parallel()
	broker, subscriber, r := startOnline(t)
	r.stop()
	next := start(t, configFor(broker.URL), ring())
	subscriber.Await(availabilityTopic, "offline")
	subscriber.Await(discoveryTopic, "components")
	assert.Equal(t, "online", broker.Retained(availabilityTopic)[availabilityTopic])
	assert.Empty(t, next.board.Problems())
}

func TestEventsFedWhileTheOldPublisherLeavesAreAllSent(t *testing.T) {
	t.Parallel()
	broker, subscriber, old := startOnline(t)
	old.step(1)
	next := newRig(t, configFor(broker.URL), ring())
	const last = 5000 // An outage keeps only 1,000.
	for seq := 2; seq <= last; seq++ {
		next.step(seq)
	}
	old.stop()
	next.supervise()
	subscriber.Await(eventTopic, numbered(last))
	assert.True(t, slices.Equal(span(1, last), sequence(subscriber.Payloads(eventTopic))))
}

func TestAStateThatChangesUnderOneSeqIsPublished(t *testing.T) {
	t.Parallel()
	_, subscriber, r := startOnline(t)
	states := []string{`{"state":"speaking","listening":false,"seq":7}`, `{"state":"speaking","listening":true,"seq":7}`}
	r.SetState([]byte(states[0]))
	r.SetState([]byte(states[1]))
	subscriber.Await(stateTopic, states[1])
	assert.Equal(t, states, subscriber.Payloads(stateTopic))
}

func TestWithNoBrokerSetNothingHappens(t *testing.T) {
	t.Parallel()
	r := start(t, configFor(""), ring())
	r.step(1)
	r.Source("state.speaking", []byte("{}"))
	r.SetLight(light.Default())
	r.SetDiagnostics(mqtt.Diagnostics{})
	require.Equal(t, protocol.MQTTStatus{}, r.Status())
	require.Empty(t, r.log.String())
}
