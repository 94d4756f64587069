package mqtt_test

import (
	"context"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"agentd/internal/health"
	"agentd/light"
	"agentd/mqtt"
	"agentd/test/testbed"
)

func TestCheckDoesNotDisturbTheDaemon(t *testing.T) {
	t.Parallel()
	broker, subscriber, r := startOnline(t)
	summary, err := mqtt.Check(t.Context(), configFor(broker.URL), "kitchen")
	require.NoError(t, err)
	assert.Equal(t, "connected to "+broker.URL+", where kitchen is online", summary)

	r.step(1)
	subscriber.Await(eventTopic, numbered(1))
	assert.Equal(t, []string{"online"}, subscriber.Payloads(availabilityTopic))
	assert.Empty(t, r.board.Problems())
}

func TestCheckOfAnAbsentOrFrozenBroker(t *testing.T) {
	t.Parallel()
	broker := testbed.NewMosquitto(t)
	assert.Equal(t, "refused", check(t, configFor(broker.URL)))

	broker.Restart()
	broker.Freeze()
	ctx, cancel := context.WithTimeout(t.Context(), time.Second)
	defer cancel()
	_, err := mqtt.Check(ctx, configFor(broker.URL), "kitchen")
	assert.Equal(t, "not_answering", health.AsProblem(err).Code)
}

func TestRemoveClearsThisDeviceOnly(t *testing.T) {
	t.Parallel()
	broker, subscriber, r := startOnline(t)
	r.step(1)
	r.SetLight(light.Default())
	r.SetDiagnostics(mqtt.Diagnostics{})
	r.stop()
	subscriber.Retain(lightSetTopic, "ON")
	subscriber.Retain(availabilityTopic, "online") // As after a broker restored an old copy.
	subscriber.Retain("agentd/kitchen2/state", "kept")

	require.NoError(t, mqtt.Remove(t.Context(), configFor(broker.URL), "kitchen"))
	assert.Equal(t, map[string]string{"agentd/kitchen2/state": "kept"}, broker.Retained("#"))
}

func TestRemoveSaysWhenTheDaemonWouldUndoIt(t *testing.T) {
	t.Parallel()
	broker, _, r := startOnline(t)
	for range 2 {
		err := mqtt.Remove(t.Context(), configFor(broker.URL), "kitchen")
		assert.Equal(t, "still_online", health.AsProblem(err).Code)
	}
	assert.Zero(t, r.Status().Reconnects)
}
