package e2e

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"agentd/protocol"
	"agentd/state"
	"agentd/test/testbed"
)

// BenchmarkMQTTRecovery reports the longest wait for the right state after the broker's return.
// Each outage is long enough for the retries to have slowed down, and ends at another point between two of them.
func BenchmarkMQTTRecovery(b *testing.B) {
	broker, _, d := mqttOnline(b)
	mqttGoTo(d, state.Listening)
	var worst time.Duration
	for round := 0; b.Loop(); round++ {
		broker.Kill()
		time.Sleep(5*time.Second + time.Duration(round%10)*170*time.Millisecond)
		broker.Restart()
		returned := time.Now()
		worst = max(worst, broker.Subscribe(mqttState).Await(mqttState, `"state":"listening"`).At.Sub(returned))
	}
	b.ReportMetric(worst.Seconds(), "worst-s")
}

// BenchmarkMQTTFlood sends 20,000 lines a second, a second at a time. Each line makes an event and a source message.
func BenchmarkMQTTFlood(b *testing.B) {
	const linesPerTick, tick = 100, 5 * time.Millisecond
	broker := testbed.StartMosquitto(b)
	d := testbed.StartDaemon(b, mqttConfig(broker.URL))
	mqttAwaitRetained(b, broker, d)
	const mute = `{"event_type":"device.muted","payload":{"value":%t}}` + "\n"
	lines := []byte(strings.Repeat(fmt.Sprintf(mute+mute, true, false), linesPerTick/2))
	conn, began, ticks := d.Dial(), time.Now(), 0
	for b.Loop() {
		for range time.Second / tick {
			_, err := conn.Write(lines)
			require.NoError(b, err)
			ticks++
			time.Sleep(time.Until(began.Add(time.Duration(ticks) * tick)))
		}
	}
	conn.Status()
	b.ReportMetric(float64(ticks*linesPerTick)/time.Since(began).Seconds(), "lines/s")
	mqttAwaitRetained(b, broker, d)
	status := d.AwaitStatus(func(s protocol.Status) bool { return s.MQTT.Queued == 0 })
	b.ReportMetric(float64(status.Seq), "events")
	b.ReportMetric(float64(testbed.UsageOf(b, d.PID()).CPU.Microseconds())/float64(status.Seq), "cpu-µs/line")
	b.ReportMetric(float64(status.MQTT.Dropped), "events-dropped")
	b.ReportMetric(float64(status.MQTT.DroppedSource), "source-dropped")
}
