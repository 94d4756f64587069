package mqtt

import (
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
		o.add(&o.events, "", []byte("sent but never acknowledged"))
		o.take(nil, 0)
		o.disconnect()
		o.add(&o.events, "", []byte("old"))
		time.Sleep(2 * time.Second)
		o.add(&o.events, "", []byte("recent"))
		time.Sleep(29 * time.Second)

		o.connect()
		assert.Equal(t, []message{{topic: o.topics.event, payload: []byte("recent"), qos: 1}}, o.take(nil, 0))
		assert.Equal(t, uint64(2), o.status().Dropped)
	})
}

func TestSourcesWaitWhileTheBrokerIsBehind(t *testing.T) {
	o := testOutbox()
	o.connect()
	o.add(&o.sources, "state.speaking", []byte("source"))
	o.add(&o.events, "", []byte("event"))
	assert.Empty(t, o.take(nil, maxUnacknowledged))
	assert.Equal(t, []message{{topic: o.topics.event, payload: []byte("event"), qos: 1}}, o.take(nil, maxBatch))
	assert.Equal(t, []message{{topic: "agentd/kitchen/source/state.speaking", payload: []byte("source")}}, o.take(nil, 0))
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
					o.add(&o.events, "", []byte(strconv.Itoa(added)))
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
				o.confirm(count, count)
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
