package led

import (
	"context"
	"sync"
	"time"

	"agentd/internal/retry"
	"agentd/internal/wake"
)

const (
	// directionInterval is the time between readings of the talker's direction.
	directionInterval = 100 * time.Millisecond
	// directionFailures is how many readings in a row may fail before the rest of the turn goes without.
	directionFailures = 3
)

// follower reads the talker's direction on a goroutine of its own, so that no frame waits for a reading.
type follower struct {
	display *Display
	device  *device
	// cancel is nil while nothing is read.
	cancel  context.CancelFunc
	reading sync.WaitGroup
}

// follow starts or stops the readings, without waiting for either.
func (f *follower) follow(ctx context.Context, on bool) {
	switch {
	case on && f.cancel == nil && f.device.direction != nil:
		turn, cancel := context.WithCancel(ctx)
		f.cancel = cancel
		f.reading.Go(func() { f.read(turn) })
	case !on && f.cancel != nil:
		f.cancel()
		f.cancel = nil
	}
}

// stop returns once the device is no longer being read.
func (f *follower) stop() {
	if f.cancel != nil {
		f.cancel()
	}
	f.reading.Wait()
}

func (f *follower) read(ctx context.Context) {
	for failures := 0; ; {
		degrees, heard, err := f.device.direction(ctx)
		if ctx.Err() != nil {
			return
		}
		if err == nil {
			failures = 0
		} else if failures++; failures == directionFailures {
			f.display.health.Log.Warn("cannot read the talker's direction", "error", err)
			return
		}
		if heard {
			f.display.point(degrees)
		}
		if !retry.Sleep(ctx, directionInterval) {
			return
		}
	}
}

func (d *Display) point(degrees int) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.animator.Point(degrees) {
		wake.Signal(d.wake)
	}
}

// points reports whether the picture can point at the talker.
func (d *Display) points() bool {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.animator.Points()
}
