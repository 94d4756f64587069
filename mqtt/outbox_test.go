package mqtt

import (
	"slices"
	"strconv"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

func testOutbox() *outbox { return newOutbox(newTopics(DefaultConfig(), "kitchen")) }

func (o *outbox) addEvent(payload []byte) { o.add(&o.events, entry{payload: payload}) }

func (o *outbox) addSource(name string, payload []byte) {
	o.add(&o.sources, entry{name: name, payload: payload})
}

func TestNoEventOlderThanThirtySecondsIsSent(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		o := testOutbox()
		o.connect()
		o.addEvent([]byte("sent but never acknowledged"))
		o.take(0)
		o.disconnect()
		o.addEvent([]byte("old"))
		time.Sleep(2 * time.Second)
		o.addEvent([]byte("recent"))
		time.Sleep(29 * time.Second)

		o.connect()
		assert.Equal(t, []message{{topic: o.topics.Event, payload: []byte("recent"), qos: 1}}, o.take(0))
		assert.Equal(t, uint64(2), o.status().Dropped)
	})
}

func TestSourcesWaitWhileTheBrokerIsBehind(t *testing.T) {
	o := testOutbox()
	o.connect()
	o.addSource("state.speaking", []byte("source"))
	o.addEvent([]byte("event"))
	assert.Empty(t, o.take(maxUnacknowledged))
	assert.Equal(t, []message{{topic: o.topics.Event, payload: []byte("event"), qos: 1}}, o.take(maxBatch))
	assert.Equal(t, []message{{topic: "agentd/kitchen/source/state.speaking", payload: []byte("source")}}, o.take(0))
}

func TestAFloodDropsSourcesButSendsEveryEventAtQoS1(t *testing.T) {
	o := testOutbox()
	o.connect()
	for range 10 * maxInOutage {
		o.addEvent([]byte("event"))
		o.addSource("state.speaking", []byte("source"))
	}
	assert.NotZero(t, o.status().DroppedSource)
	assert.Zero(t, o.status().Dropped)
	assert.Equal(t, slices.Repeat([]message{{topic: o.topics.Event, payload: []byte("event"), qos: 1}}, maxBatch), o.take(0))
}

func TestEveryEventIsAcknowledgedInOrderOrCounted(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		o := testOutbox()
		var added, lastAcknowledged, acknowledged int
		var owed []message
		t.Repeat(map[string]func(*rapid.T){
			"add": func(t *rapid.T) {
				for range rapid.IntRange(1, 700).Draw(t, "count") {
					added++
					o.addEvent([]byte(strconv.Itoa(added)))
				}
			},
			"send": func(*rapid.T) {
				o.connect()
				owed = append(owed, o.take(len(owed))...)
			},
			"acknowledge": func(t *rapid.T) {
				count := rapid.IntRange(0, len(owed)).Draw(t, "count")
				for _, m := range owed[:count] {
					seq, _ := strconv.Atoi(string(m.payload))
					require.Greater(t, seq, lastAcknowledged)
					lastAcknowledged = seq
					o.acknowledge()
				}
				owed, acknowledged = owed[count:], acknowledged+count
			},
			"disconnect": func(t *rapid.T) {
				o.disconnect()
				owed = nil
				require.LessOrEqual(t, o.status().Queued, maxInOutage)
			},
			"": func(t *rapid.T) {
				status := o.status()
				require.Equal(t, added, acknowledged+status.Queued+int(status.Dropped))
			},
		})
	})
}

func TestOnlyAWorkingBrokerSlowsAFloodDown(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		o := testOutbox()
		o.connect()
		for range 2 * catchUpEvents {
			o.addEvent([]byte("{}"))
		}
		assert.True(t, o.catchingUp())
		o.take(0)
		assert.True(t, o.catchingUp(), "the broker has had no time to answer")
		time.Sleep(catchUpTime)
		o.acknowledge()
		assert.True(t, o.catchingUp())
		time.Sleep(catchUpTime)
		assert.False(t, o.catchingUp(), "the broker is frozen")
		o.disconnect()
		assert.False(t, o.catchingUp())
	})
}
