package button

import (
	"context"
	"log/slog"
	"os"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"
	"periph.io/x/conn/v3/gpio"
	"periph.io/x/conn/v3/gpio/gpiotest"

	"agentd/internal/health"
	"agentd/internal/pins"
	"agentd/internal/retry"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// rig is a watched button. As on a real line, Halt ends only a wait that has begun.
type rig struct {
	gpiotest.Pin
	halt           chan struct{}
	board          *health.Board
	presses, waits atomic.Int32
	open, gone     atomic.Bool
}

func (r *rig) WaitForEdge(timeout time.Duration) bool {
	r.waits.Add(1)
	if r.gone.Load() {
		return false
	}
	select {
	case <-r.EdgesChan:
		return true
	case <-r.halt:
	case <-time.After(timeout):
	}
	return false
}

func (r *rig) Halt() error {
	select {
	case r.halt <- struct{}{}:
	default:
	}
	return nil
}

func (r *rig) Close() { r.open.Store(false) }

// hold sets the contact, and keeps it so for a while.
func (r *rig) hold(level gpio.Level, length time.Duration) {
	_ = r.Out(level)
	r.EdgesChan <- level
	time.Sleep(length)
	synctest.Wait()
}

func (r *rig) bounceTo(level gpio.Level) {
	for range 4 {
		r.hold(level, 2*time.Millisecond)
		r.hold(!level, time.Millisecond)
	}
	r.hold(level, 50*time.Millisecond)
}

func withButton(t *testing.T, cfg Config, test func(*testing.T, *rig)) {
	synctest.Test(t, func(t *testing.T) {
		r := &rig{halt: make(chan struct{}), board: health.NewBoard(slog.New(slog.DiscardHandler))}
		r.EdgesChan = make(chan gpio.Level, 16)
		open := func(pin pins.Pin) (pins.Line, error) {
			if r.gone.Load() {
				return nil, pins.Refused(pin, os.ErrNotExist)
			}
			r.open.Store(true)
			return r, nil
		}
		ctx, cancel := context.WithCancel(t.Context())
		part := r.board.Part("button")
		button := New(cfg, func() { r.presses.Add(1) }, part)
		button.open = open
		go retry.Supervise(ctx, button, part)
		time.Sleep(time.Second)
		test(t, r)
		assert.Empty(t, r.board.Problems())
		cancel()
		time.Sleep(5 * time.Millisecond)
		assert.False(t, r.open.Load(), "released promptly")
	})
}

func TestEachBouncyPressCountsOnce(t *testing.T) {
	for pressed, cfg := range map[gpio.Level]Config{gpio.Low: {Pin: "17"}, gpio.High: {Pin: "17", ActiveLow: new(false)}} {
		withButton(t, cfg, func(t *testing.T, r *rig) {
			assert.Equal(t, !pressed, r.Read(), "pulled away from pressed")
			for i := range 3 {
				r.bounceTo(pressed)
				assert.EqualValues(t, i+1, r.presses.Load())
				r.bounceTo(!pressed)
			}
			assert.EqualValues(t, 3, r.presses.Load())
		})
	}
}

func TestASpikeIsNotAPress(t *testing.T) {
	withButton(t, Config{Pin: "17"}, func(t *testing.T, r *rig) {
		r.hold(gpio.Low, time.Millisecond)
		r.hold(gpio.High, time.Second)
		assert.Zero(t, r.presses.Load())
	})
}

func TestAnUntouchedButtonSleeps(t *testing.T) {
	withButton(t, Config{Pin: "17"}, func(t *testing.T, r *rig) {
		time.Sleep(3 * longWait)
		assert.Less(t, r.waits.Load(), int32(10))
		r.bounceTo(gpio.Low)
		assert.EqualValues(t, 1, r.presses.Load())
	})
}

func TestALineThatFailsIsReportedAndTakenAgain(t *testing.T) {
	withButton(t, Config{Pin: "17"}, func(t *testing.T, r *rig) {
		r.gone.Store(true)
		r.hold(gpio.High, time.Minute)
		require.Len(t, r.board.Problems(), 1)
		assert.Equal(t, "pin_busy", r.board.Problems()[0].Code)
		r.gone.Store(false)
		time.Sleep(time.Minute)
		r.bounceTo(gpio.Low)
		assert.EqualValues(t, 1, r.presses.Load())
	})
}

func TestNoPinIsNoButton(t *testing.T) {
	withButton(t, Config{Pin: "None"}, func(t *testing.T, r *rig) { assert.False(t, r.open.Load()) })
}
