package testbed

import (
	"log/slog"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"agentd/internal/health"
	"agentd/internal/retry"
	"agentd/playback"
)

// Observed is an observation and when it came.
type Observed struct {
	playback.Observation
	At time.Time
}

// Observer keeps what a monitor reports.
type Observer struct {
	t       testing.TB
	mu      sync.Mutex
	all     []Observed
	awaited int
	board   *health.Board
}

// NewObserver returns an Observer that has seen nothing.
func NewObserver(t testing.TB) *Observer {
	return &Observer{t: t, board: health.NewBoard(slog.New(slog.DiscardHandler))}
}

// Observe is the monitor's observe function.
func (o *Observer) Observe(observation playback.Observation) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.all = append(o.all, Observed{observation, time.Now()})
}

// Part is where the monitor reports its problem.
func (o *Observer) Part() health.Part { return o.board.Part("playback") }

// Supervise runs the monitor until the test ends.
func (o *Observer) Supervise(monitor retry.Task) {
	var running sync.WaitGroup
	running.Go(func() { retry.Supervise(o.t.Context(), monitor, o.Part()) })
	o.t.Cleanup(running.Wait)
}

// Problem is the monitor's current problem, or nil.
func (o *Observer) Problem() error {
	if problems := o.board.Problems(); len(problems) > 0 {
		return &problems[0]
	}
	return nil
}

// All returns the observations with any of the signs.
func (o *Observer) All(signs ...playback.Sign) []Observed {
	o.mu.Lock()
	defer o.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(o.all), func(seen Observed) bool { return !slices.Contains(signs, seen.Sign) })
}

// Await returns the first observation with the sign after the one that it last returned.
func (o *Observer) Await(sign playback.Sign) Observed {
	o.t.Helper()
	for deadline := time.Now().Add(soundPatience); time.Now().Before(deadline); time.Sleep(2 * time.Millisecond) {
		if seen, ok := o.next(sign); ok {
			return seen
		}
	}
	require.FailNow(o.t, "never observed: "+string(sign), "problem: %v", o.Problem())
	return Observed{}
}

func (o *Observer) next(sign playback.Sign) (Observed, bool) {
	o.mu.Lock()
	defer o.mu.Unlock()
	for ; o.awaited < len(o.all); o.awaited++ {
		if seen := o.all[o.awaited]; seen.Sign == sign {
			o.awaited++
			return seen, true
		}
	}
	return Observed{}, false
}

// Loud counts a stream's frames above -40 dBFS, and says when the last of them came.
func (o *Observer) Loud(stream uint32) (frames int, last time.Time) {
	for _, seen := range o.All(playback.Levels) {
		for _, peak := range seen.Peaks {
			if seen.Stream == stream && peak > 0.01 {
				frames, last = frames+1, seen.At
			}
		}
	}
	return frames, last
}
