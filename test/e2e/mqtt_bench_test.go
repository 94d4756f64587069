package e2e

import (
	"testing"
	"time"

	"agentd/state"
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
