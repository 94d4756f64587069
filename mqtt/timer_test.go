package mqtt_test

import (
	"fmt"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/tidwall/gjson"

	"agentd/state"
	"agentd/test/testbed"
)

const (
	timerTopic      = "agentd/kitchen/timer"
	timerNamesTopic = "agentd/kitchen/timer/names"
)

func running(left time.Duration) state.Indicators {
	timer := state.Timer{ID: "a", Name: "pasta", Total: time.Hour, Left: left}
	return state.Indicators{Timer: timer, Next: timer, Timers: 1}
}

func awaitEnd(subscriber *testbed.Subscriber) time.Time {
	return gjson.Get(subscriber.Await(timerTopic, `"ends_at":"`).Payload, "ends_at").Time()
}

func TestATimersEndMovesOnlyWhenTheTimerChanges(t *testing.T) {
	t.Parallel()
	_, subscriber, r := startOnline(t)
	end := time.Now().Add(10 * time.Minute)
	for _, rounding := range []time.Duration{0, 600 * time.Millisecond, -600 * time.Millisecond} {
		r.SetIndicators(running(time.Until(end) + rounding))
	}
	r.SetIndicators(running(time.Until(end) + time.Minute))
	assert.WithinDuration(t, end, awaitEnd(subscriber), time.Second)
	assert.WithinDuration(t, end.Add(time.Minute), awaitEnd(subscriber), time.Second)

	for want, indicators := range map[string]state.Indicators{
		`{"ends_at":null,"ringing":false,"count":1}`: {Timer: state.Timer{ID: "a", Left: time.Minute, Paused: true}, Timers: 1},
		`{"ends_at":null,"ringing":true,"count":1}`:  {Timer: state.Timer{ID: "a", Ringing: true}, Timers: 1},
		`{"ends_at":null,"ringing":false,"count":0}`: {},
	} {
		r.SetIndicators(indicators)
		assert.JSONEq(t, want, subscriber.Await(timerTopic, "").Payload)
	}
}

func TestARingingTimerDoesNotHideTheNextEnd(t *testing.T) {
	t.Parallel()
	_, subscriber, r := startOnline(t)
	r.SetIndicators(state.Indicators{Timer: state.Timer{ID: "b", Ringing: true}, Next: running(time.Minute).Next, Timers: 2})
	assert.Contains(t, subscriber.Await(timerTopic, `"ends_at":"`).Payload, `"ringing":true,"count":2`)
}

func TestATimersEndFollowsTheWallClock(t *testing.T) {
	t.Parallel()
	broker := testbed.StartMosquitto(t)
	subscriber := broker.Subscribe("#")
	var offset atomic.Int64
	r := newRig(t, configFor(broker.URL), ring())
	r.SetWallClock(func() time.Time { return time.Now().Add(time.Duration(offset.Load())) })
	// A Raspberry Pi boots with an old time, which is set when the network comes.
	offset.Store(int64(-24 * time.Hour))
	end := time.Now().Add(time.Hour)
	r.SetIndicators(running(time.Hour))
	offset.Store(0)
	r.supervise()
	assert.WithinDuration(t, end, awaitEnd(subscriber), time.Second)

	offset.Store(int64(time.Hour))
	stepped := awaitEnd(subscriber)
	assert.WithinDuration(t, end.Add(time.Hour), stepped, time.Second)

	broker.Kill()
	broker.Restart()
	assert.Equal(t, stepped, awaitEnd(broker.Subscribe(timerTopic)), "the time that has passed is counted")
}

func TestATimersNameNeedsTranscriptsAndIsNeverRetained(t *testing.T) {
	t.Parallel()
	for _, transcripts := range []bool{false, true} {
		broker := testbed.StartMosquitto(t)
		subscriber := broker.Subscribe("#")
		cfg := configFor(broker.URL)
		cfg.Transcripts = transcripts
		r := start(t, cfg, ring())
		discovery := subscriber.Await(discoveryTopic, "components").Payload
		r.SetIndicators(running(time.Hour))
		awaitEnd(subscriber)

		assert.Equal(t, transcripts, gjson.Get(discovery, "components.timer_end.json_attributes_topic").Exists())
		if transcripts {
			assert.Equal(t, []string{`{"next":"pasta","ringing":""}`}, subscriber.Payloads(timerNamesTopic))
		} else {
			assert.Empty(t, subscriber.Payloads(timerNamesTopic))
		}
		assert.NotContains(t, fmt.Sprint(broker.Retained("#")), "pasta")
	}
}
