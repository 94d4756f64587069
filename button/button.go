package button

import (
	"context"
	"fmt"
	"time"

	"periph.io/x/conn/v3/gpio"

	"agentd/internal/backoff"
	"agentd/internal/health"
	"agentd/internal/pins"
)

const (
	// settle is how long the contact must be still before its level counts.
	settle = 20 * time.Millisecond
	// longWait stands for forever, on whose spelling periph's pins disagree.
	longWait = 24 * time.Hour
)

// Watch calls pressed once for each press, until ctx ends. With no pin it returns at once.
func Watch(ctx context.Context, cfg Config, pressed func(), part health.Part) {
	watch(ctx, cfg, pins.System{}.Open, pressed, part)
}

func watch(ctx context.Context, cfg Config, open func(pins.Pin) (pins.Line, error), pressed func(), part health.Part) {
	if err := cfg.Validate(); err != nil {
		part.Fail(err)
		return
	}
	retry := backoff.Backoff{Min: 250 * time.Millisecond, Max: 30 * time.Second}
	for cfg.Enabled() {
		line, err := open(cfg.Pin)
		if err == nil {
			err = follow(ctx, cfg, line, pressed, part)
			line.Close()
		}
		if ctx.Err() != nil {
			return
		}
		part.Fail(err)
		if !retry.Wait(ctx) {
			return
		}
	}
}

// follow reports presses until ctx ends or the line fails.
func follow(ctx context.Context, cfg Config, line pins.Line, pressed func(), part health.Part) error {
	active, pull := gpio.Low, gpio.PullUp
	if cfg.ActiveLow != nil && !*cfg.ActiveLow {
		active, pull = gpio.High, gpio.PullDown
	}
	if err := line.In(pull, gpio.BothEdges); err != nil {
		return pins.Refused(cfg.Pin, err)
	}
	// The first wait lets the pull take effect, and makes periph open the file on which Halt acts.
	line.WaitForEdge(settle)
	defer haltWhenDone(ctx, line)()
	part.OK()

	down := line.Read() == active // A button held at start is not a press.
	for ctx.Err() == nil {
		began := time.Now()
		if !line.WaitForEdge(longWait) && time.Since(began) < longWait {
			return &health.Problem{Code: "read_failed", Message: fmt.Sprintf("cannot wait for the button on %s", cfg.Pin)}
		}
		for bouncing := true; bouncing; {
			bouncing = ctx.Err() == nil && line.WaitForEdge(settle)
		}
		wasDown := down
		down = line.Read() == active
		if down && !wasDown && ctx.Err() == nil {
			pressed()
		}
	}
	return ctx.Err()
}

// haltWhenDone interrupts the line's waits from when ctx ends until stop is called.
// One Halt would not do: it is lost if it comes just before a wait.
func haltWhenDone(ctx context.Context, line pins.Line) (stop func()) {
	watching, finish := context.WithCancel(context.Background())
	halted := make(chan struct{})
	cancel := context.AfterFunc(ctx, func() {
		defer close(halted)
		for again := true; again; again = backoff.Sleep(watching, time.Millisecond) {
			_ = line.Halt()
		}
	})
	return func() {
		finish()
		if !cancel() {
			<-halted
		}
	}
}
