package rawio

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestTheKernelsTimerRunsOutOnceForItsLatestTime(t *testing.T) {
	UseKernelTimers()
	defer kernelTimers.Store(false)
	runsOutOnceForItsLatestTime(t, true)
}

func TestGosTimerRunsOutOnceForItsLatestTime(t *testing.T) {
	synctest.Test(t, func(t *testing.T) { runsOutOnceForItsLatestTime(t, false) })
}

func runsOutOnceForItsLatestTime(t *testing.T, inKernel bool) {
	due := make(chan struct{}, 8)
	timer := NewTimer(due)
	defer timer.Close()
	require.Equal(t, inKernel, timer.goTimer == nil)
	for _, wait := range []time.Duration{-time.Second, 0, 30 * time.Millisecond} {
		timer.Reset(time.Hour)
		began := time.Now()
		timer.Reset(wait)
		select {
		case <-due:
		case <-time.After(30 * time.Second):
			require.FailNow(t, "the timer did not run out")
		}
		assert.GreaterOrEqual(t, time.Since(began), wait)
	}
	timer.Reset(200 * time.Millisecond)
	timer.Stop()
	time.Sleep(300 * time.Millisecond)
	assert.Empty(t, due)
}
