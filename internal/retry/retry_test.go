package retry_test

import (
	"context"
	"errors"
	"log/slog"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"agentd/internal/health"
	"agentd/internal/retry"
)

var errDown = errors.New("down")

// script is a task whose attempts each last a time and end with an error. After the last, it works.
type script struct {
	attempts []attempt
	began    []time.Time
	wake     chan struct{}
}

type attempt struct {
	lasts time.Duration
	err   error
}

func (s *script) Policy() retry.Policy {
	return retry.Policy{Min: time.Second, Max: 4 * time.Second, Wake: s.wake}
}

func (s *script) Run(ctx context.Context) error {
	s.began = append(s.began, time.Now())
	if len(s.began) > len(s.attempts) {
		<-ctx.Done()
		return ctx.Err()
	}
	next := s.attempts[len(s.began)-1]
	time.Sleep(next.lasts)
	return next.err
}

func TestAttemptsAreSpacedOut(t *testing.T) {
	fails := attempt{err: errDown}
	for name, test := range map[string]struct {
		attempts []attempt
		seconds  []float64
	}{
		"doubling up to the limit":         {[]attempt{fails, fails, fails, fails}, []float64{1, 2, 4, 4}},
		"afresh after one that lasted":     {[]attempt{fails, fails, {time.Minute, errDown}, fails}, []float64{1, 2, 60, 2}},
		"not at all after nil":             {[]attempt{fails, fails, {}, fails}, []float64{1, 2, 0, 1}},
		"by the failure's own wait":        {[]attempt{{time.Minute, retry.After(time.Hour, errDown)}}, []float64{3660}},
		"also if the failure was expected": {[]attempt{{err: retry.Expected(errDown)}}, []float64{1}},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				task := &script{attempts: test.attempts}
				ctx, cancel := context.WithTimeout(t.Context(), 2*time.Hour)
				defer cancel()
				retry.Supervise(ctx, task, health.NewBoard(slog.New(slog.DiscardHandler)).Part("task"))
				require.Len(t, task.began, len(test.seconds)+1)
				for i, want := range test.seconds {
					assert.InDelta(t, want*0.875, task.began[i+1].Sub(task.began[i]).Seconds(), want*0.125, "after attempt %d", i+1)
				}
			})
		})
	}
}

func TestAFailureShowsUntilTheTaskStops(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		task := &script{attempts: []attempt{{err: errDown}, {err: retry.Expected(errDown)}, {err: errDown}}, wake: make(chan struct{})}
		board := health.NewBoard(slog.New(slog.DiscardHandler))
		ctx, cancel := context.WithCancel(t.Context())
		go retry.Supervise(ctx, task, board.Part("task"))
		for _, problems := range []int{1, 0} {
			synctest.Wait()
			assert.Len(t, board.Problems(), problems)
			task.wake <- struct{}{}
		}
		synctest.Wait()
		assert.Len(t, board.Problems(), 1)
		cancel()
		synctest.Wait()
		assert.Empty(t, board.Problems())
		assert.Equal(t, task.began[0], task.began[2], "waking took time")
	})
}
