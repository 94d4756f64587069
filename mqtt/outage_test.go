package mqtt_test

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"agentd/mqtt"
	"agentd/protocol"
	"agentd/test/testbed"
)

func TestAnOutageKeepsTheLatestThousandEventsInOrder(t *testing.T) {
	t.Parallel()
	broker := testbed.StartMosquitto(t)
	subscriber := broker.Subscribe("#")
	link := newLink(t, broker.Address)
	link.cut()
	r := start(t, configFor(link.url), ring())
	for seq := 1; seq <= 1200; seq++ {
		r.step(seq)
	}
	assert.Equal(t, protocol.MQTTStatus{Broker: link.url, Dropped: 200, Queued: 1000}, r.Status())

	link.mend()
	subscriber.Await(eventTopic, numbered(1200))
	assert.Equal(t, span(201, 1200), sequence(subscriber.Payloads(eventTopic)))
	assert.Equal(t, []string{numbered(1200)}, subscriber.Payloads(stateTopic), "no old state is replayed")
}

func TestUnacknowledgedEventsAreSentAgainInOrder(t *testing.T) {
	t.Parallel()
	broker := testbed.StartMosquitto(t)
	subscriber := broker.Subscribe("#")
	link := newLink(t, broker.Address)
	r := start(t, configFor(link.url), ring())
	r.step(1)
	r.awaitAcknowledged()

	link.swallow()
	for seq := 2; seq <= 50; seq++ {
		r.step(seq)
	}
	link.swallowed.Await(t, numbered(50))
	link.cut()
	r.step(51)
	link.mend()

	subscriber.Await(eventTopic, numbered(51))
	assert.Equal(t, span(1, 51), sequence(subscriber.Payloads(eventTopic)))
	assert.Equal(t, map[string]string{availabilityTopic: "online", stateTopic: numbered(51)}, broker.Retained("agentd/#"))
	assert.Equal(t, uint64(1), r.Status().Reconnects)
}

func TestABrokerThatForgotEverythingIsToldAgain(t *testing.T) {
	t.Parallel()
	broker, _, r := startOnline(t)
	r.SetDiagnostics(mqtt.Diagnostics{Monitor: "alsa"})
	r.step(1)
	r.awaitAcknowledged()
	before := broker.Retained("#")

	broker.Kill()
	assert.Contains(t, r.awaitProblem("refused").Fix, "systemctl start mosquitto")
	broker.Restart()
	broker.Subscribe(discoveryTopic).Await(discoveryTopic, "components")
	assert.Equal(t, before, broker.Retained("#"))
	r.awaitHealthy()
}

func TestALongFreezeIsReportedAndLeavesNothingStale(t *testing.T) {
	t.Parallel()
	broker, subscriber, r := startOnline(t)
	broker.Freeze()
	for seq := 1; seq <= 5; seq++ {
		r.step(seq)
	}
	r.awaitProblem("not_answering")
	r.step(6)
	broker.Thaw()

	subscriber.Await(eventTopic, numbered(6))
	assert.Equal(t, span(1, 6), sequence(subscriber.Payloads(eventTopic)), "the abandoned connection delivers none, however late the broker wakes")
	require.EventuallyWithT(t, func(c *assert.CollectT) {
		assert.Equal(c, map[string]string{availabilityTopic: "online", stateTopic: numbered(6)}, broker.Retained("agentd/#"))
	}, patience, 20*glance)
	r.awaitHealthy()
}

func TestAFloodAtAFrozenBrokerIsBoundedAndCounted(t *testing.T) {
	t.Parallel()
	broker, subscriber, r := startOnline(t)
	broker.Freeze()
	const last = 50_000
	for seq := 1; seq <= last; seq++ {
		r.step(seq)
	}
	status := r.Status()
	assert.NotZero(t, status.Dropped)
	assert.Equal(t, last, status.Queued+int(status.Dropped))

	broker.Thaw()
	subscriber.Await(eventTopic, numbered(last))
	subscriber.Await(stateTopic, numbered(last))
	assert.True(t, slices.IsSorted(sequence(subscriber.Payloads(stateTopic))))
}

func TestAFrozenBrokerStillLearnsOfAClose(t *testing.T) {
	t.Parallel()
	broker, subscriber, r := startOnline(t)
	broker.Freeze()
	r.step(1)
	r.Close()
	broker.Thaw()
	subscriber.Await(availabilityTopic, "offline")
}

func TestALateWillIsCorrected(t *testing.T) {
	t.Parallel()
	_, subscriber, _ := startOnline(t)
	subscriber.Retain(availabilityTopic, "offline")
	subscriber.Await(availabilityTopic, "offline")
	subscriber.Await(availabilityTopic, "online")
}

func TestNamesakesAreBothToldAndDoNotEvictEachOther(t *testing.T) {
	t.Parallel()
	broker, subscriber, first := startOnline(t)
	first.step(1)
	second := start(t, configFor(broker.URL), ring())
	second.step(2)
	assert.Contains(t, first.awaitProblem("duplicate_id").Fix, "device.id")
	second.awaitProblem("duplicate_id")

	second.Close()
	first.awaitHealthy()
	subscriber.Await(availabilityTopic, "offline")
	subscriber.Await(availabilityTopic, "online")
	assert.Equal(t, map[string]string{availabilityTopic: "online", stateTopic: numbered(1)}, broker.Retained("agentd/#"))
	assert.Zero(t, first.Status().Reconnects)
}
