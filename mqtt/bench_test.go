package mqtt_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	paho "github.com/eclipse/paho.mqtt.golang"
	"github.com/stretchr/testify/require"

	"agentd/test/testbed"
)

func realEvent(seq int) []byte {
	return fmt.Appendf(nil, `{"event_type":"speaking_started","state":"speaking","at":"2027-01-02T09:00:00.120Z","seq":%d}`, seq)
}

// BenchmarkLatency takes turns between a state, its event and its source message, and one direct publish.
func BenchmarkLatency(b *testing.B) {
	for _, topic := range []string{stateTopic, eventTopic} {
		b.Run(topic[len("agentd/kitchen/"):], func(b *testing.B) {
			broker := testbed.StartMosquitto(b)
			subscriber := broker.Subscribe(topic, "direct")
			r := start(b, configFor(broker.URL), ring())
			r.awaitHealthy()
			direct := paho.NewClient(paho.NewClientOptions().AddBroker(broker.URL))
			require.True(b, direct.Connect().WaitTimeout(patience))
			defer direct.Disconnect(100)

			var through, floor []time.Duration
			measure := func(topic string, publish func()) time.Duration {
				time.Sleep(2 * time.Millisecond)
				began := time.Now()
				publish()
				return subscriber.Await(topic, "").At.Sub(began)
			}
			for seq := 0; b.Loop(); seq++ {
				payload := realEvent(seq)
				floor = append(floor, measure("direct", func() { direct.Publish("direct", 1, false, payload) }))
				through = append(through, measure(topic, func() {
					r.SetState(payload)
					r.Event(payload)
					r.Source("state.speaking", payload)
				}))
			}
			b.ReportMetric(median(through), "µs")
			b.ReportMetric(median(floor), "direct-µs")
			b.ReportMetric(median(through)/median(floor), "ratio")
		})
	}
}

func median(times []time.Duration) float64 {
	slices.Sort(times)
	return float64(times[len(times)/2]) / float64(time.Microsecond)
}

// BenchmarkThroughput is the time for each event, with its state and source message, until the broker has them all.
func BenchmarkThroughput(b *testing.B) {
	r := start(b, configFor(testbed.StartMosquitto(b).URL), ring())
	r.awaitHealthy()
	for seq := 0; b.Loop(); seq++ {
		payload := realEvent(seq)
		r.SetState(payload)
		r.Event(payload)
		r.Source("state.speaking", payload)
		for seq%500 == 0 && r.Status().Queued > 5000 {
			time.Sleep(time.Millisecond)
		}
	}
	r.awaitAcknowledged()
	require.Zero(b, r.Status().Dropped)
}
