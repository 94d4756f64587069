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

func testOutbox() *outbox { return newOutbox(new(newTopics(defaultPrefix, "kitchen"))) }

func TestNoEventOlderThanThirtySecondsIsSent(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		o := testOutbox()
		o.connect()
		o.addEvent([]byte("sent but never acknowledged"))
		o.take(nil, 0)
		o.disconnect()
		o.addEvent([]byte("old"))
		time.Sleep(2 * time.Second)
		o.addEvent([]byte("recent"))
		time.Sleep(29 * time.Second)

		o.connect()
		assert.Equal(t, []message{{topic: o.topics.event, payload: []byte("recent"), qos: 1}}, o.take(nil, 0))
		assert.Equal(t, uint64(2), o.status().Dropped)
	})
}

func TestSourcesWaitWhileTheBrokerIsBehind(t *testing.T) {
	o := testOutbox()
	o.connect()
	o.addSource("state.speaking", []byte("source"))
	o.addEvent([]byte("event"))
	assert.Empty(t, o.take(nil, maxUnacknowledged))
	assert.Equal(t, []message{{topic: o.topics.event, payload: []byte("event"), qos: 1}}, o.take(nil, maxBatch))
	assert.Equal(t, []message{{topic: "agentd/kitchen/source/state.speaking", payload: []byte("source")}}, o.take(nil, 0))
}

func TestInAFloodOneAcknowledgementCoversABatch(t *testing.T) {
	o := testOutbox()
	o.connect()
	for range 2 * maxInOutage {
		o.addEvent([]byte("event"))
	}
	o.addSource("state.speaking", []byte("source"))
	assert.Equal(t, uint64(1), o.status().DroppedSource)
	batch := o.take(nil, 0)
	assert.Equal(t, len(batch)-1, slices.IndexFunc(batch, func(m message) bool { return m.qos == 1 }))

	o.disconnect()
	o.connect()
	assert.False(t, slices.ContainsFunc(o.take(nil, 0), func(m message) bool { return m.qos == 0 }), "what an outage leaves is no flood")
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
				owed = append(owed, o.take(nil, len(owed))...)
			},
			"acknowledge": func(t *rapid.T) {
				count := rapid.IntRange(0, len(owed)).Draw(t, "count")
				for _, m := range owed[:count] {
					seq, _ := strconv.Atoi(string(m.payload))
					require.Greater(t, seq, lastAcknowledged)
					lastAcknowledged = seq
				}
				o.confirm(count)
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
