package pulse_test

import (
	"context"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"agentd/playback"
	"agentd/playback/pulse"
	"agentd/protocol/problem"
	"agentd/test/testbed"
)

// counted is a monitor whose server is missing, with a count of its attempts.
type counted struct {
	*pulse.Monitor
	seen     *testbed.Observer
	attempts atomic.Int32
}

func (c *counted) Run(ctx context.Context) error {
	c.attempts.Add(1)
	return c.Monitor.Run(ctx)
}

func (c *counted) attemptsIn(span time.Duration) int {
	time.Sleep(span)
	synctest.Wait()
	return int(c.attempts.Swap(0))
}

func withoutServer(t *testing.T) *counted {
	seen, cfg := testbed.NewObserver(t), pulse.Config{Server: "unix:" + t.TempDir() + "/none"}
	c := &counted{Monitor: pulse.New(cfg, playback.Auto, seen.Observe, seen.Part()), seen: seen}
	seen.Supervise(c)
	c.attemptsIn(5 * time.Minute)
	return c
}

func TestRetriesSlowlyBetweenTurnsAndQuicklyDuringOne(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		m := withoutServer(t)
		for range 10 {
			assert.Contains(t, []int{1, 2}, m.attemptsIn(30*time.Second))
		}
		m.Arm(true)
		assert.Equal(t, 1, m.attemptsIn(0))
		for range 10 {
			assert.Positive(t, m.attemptsIn(500*time.Millisecond))
		}
		m.Arm(false)
		assert.Less(t, m.attemptsIn(time.Minute), 15)
	})
}

func TestAMissingServerIsNoProblemWhileRelayed(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		m := withoutServer(t)
		require.ErrorIs(t, m.seen.Problem(), problem.NoSoundServer)
		m.SetRelayed(true)
		synctest.Wait()
		assert.NoError(t, m.seen.Problem())
		m.SetRelayed(false)
		synctest.Wait()
		assert.ErrorIs(t, m.seen.Problem(), problem.NoSoundServer)
	})
}

func TestAMissingSinkIsNoProblemWhileRelayed(t *testing.T) {
	m := run(t, testbed.StartPulseAudio(t), pulse.Config{Sink: "missing"})
	m.awaitProblem(t, "no_sink")
	m.SetRelayed(true)
	require.Eventually(t, func() bool { return m.Problem() == nil }, patience, glance)
	m.SetRelayed(false)
	m.awaitProblem(t, "no_sink")
}
