package mqtt_test

import (
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"agentd/mqtt"
	"agentd/protocol"
	"agentd/protocol/problem"
	"agentd/test/testbed"
)

func TestAnOutageKeepsTheLatestThousandEventsInOrder(t *testing.T) {
	t.Parallel()
	broker := testbed.StartMosquitto(t)
	subscriber := broker.Subscribe("#")
	link := newLink(t, broker.Address)
	link.cut()
	r := start(t, configFor(link.url), ring())
	r.awaitProblem("hung_up")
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

func TestAFrozenBrokerStillLearnsOfAStop(t *testing.T) {
	t.Parallel()
	broker, subscriber, r := startOnline(t)
	broker.Freeze()
	r.step(1)
	r.stop()
	broker.Thaw()
	subscriber.Await(availabilityTopic, "offline")
}

func TestAFullSocketLosesNothingAndDoesNotHoldUpAStop(t *testing.T) {
	t.Parallel()
	broker, subscriber, r := startOnline(t)
	fill := func() {
		broker.Freeze()
		// The socket is full once a second passes in which nothing more is published.
		for published, since := uint64(0), time.Now(); time.Since(since) < time.Second; time.Sleep(glance) {
			r.Source("big", make([]byte, 256<<10))
			if now := r.Status().Published; now != published {
				published, since = now, time.Now()
			}
		}
	}
	fill()
	r.step(1)
	broker.Thaw()
	subscriber.Await(eventTopic, numbered(1))
	assert.Zero(t, r.Status().Reconnects)

	fill()
	began := time.Now()
	r.stop()
	assert.Less(t, time.Since(began), 5*time.Second, "it waited for the broker's timeout")
}

func TestRetriesSlowDownAfterALongOutage(t *testing.T) {
	t.Parallel()
	cfg := configFor(testbed.NewMosquitto(t).URL)
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t, cfg, ring())
		for _, want := range []time.Duration{1700 * time.Millisecond, 1700 * time.Millisecond, 10 * time.Second} {
			require.ErrorIs(t, r.Run(t.Context()), problem.BrokerRefused)
			assert.Equal(t, want, r.Policy().Max)
			time.Sleep(61 * time.Second)
		}
	})
}

func TestALateWillIsCorrected(t *testing.T) {
	t.Parallel()
	_, subscriber, _ := startOnline(t)
	subscriber.Retain(availabilityTopic, "offline")
	subscriber.Await(availabilityTopic, "offline")
	subscriber.Await(availabilityTopic, "online")
}

func TestDaemonsWithOneIDAreBothToldAndDoNotEvictEachOther(t *testing.T) {
	t.Parallel()
	broker, subscriber, first := startOnline(t)
	first.step(1)
	second := start(t, configFor(broker.URL), ring())
	second.step(2)
	assert.Contains(t, first.awaitProblem("duplicate_id").Fix, "device.id")
	second.awaitProblem("duplicate_id")

	second.stop()
	first.awaitHealthy()
	subscriber.Await(availabilityTopic, "offline")
	subscriber.Await(availabilityTopic, "online")
	assert.Equal(t, map[string]string{availabilityTopic: "online", stateTopic: numbered(1)}, broker.Retained("agentd/#"))
	assert.Zero(t, first.Status().Reconnects)
}
