package button

import (
	"context"
	"time"

	"periph.io/x/conn/v3/gpio"

	"agentd/internal/pins"
	"agentd/protocol/problem"
)

const (
	// settle is how long the contact must be still before its level counts.
	settle = 20 * time.Millisecond
	// longWait is used instead of no timeout, since periph's pins differ in which value means that.
	longWait = 24 * time.Hour
)

// contact is an open pin, read as active or not with its bounce filtered out.
type contact struct {
	pin         pins.Pin
	line        pins.Line
	activeLevel gpio.Level
}

// newContact makes the line an input.
func newContact(wiring Wiring, line pins.Line) (contact, error) {
	level, pull := gpio.High, gpio.PullDown
	if wiring.activeLow() {
		level, pull = gpio.Low, gpio.PullUp
	}
	switch wiring.Pull {
	case "up":
		pull = gpio.PullUp
	case "down":
		pull = gpio.PullDown
	case "none":
		pull = gpio.Float
	}
	if err := line.In(pull, gpio.BothEdges); err != nil {
		return contact{}, pins.Refused(wiring.Pin, err)
	}
	// The first wait lets the pull take effect, and makes periph open the file on which Halt acts.
	line.WaitForEdge(settle)
	return contact{wiring.Pin, line, level}, nil
}

func (c contact) active() bool { return c.line.Read() == c.activeLevel }

// watch sends whether the contact is active each time it has settled, until ctx ends or the line fails.
func (c contact) watch(ctx context.Context, readings chan<- bool) error {
	defer c.haltWhenDone(ctx)()
	for {
		began := time.Now()
		if !c.line.WaitForEdge(longWait) && time.Since(began) < longWait {
			return problem.ButtonReadFailed.With(string(c.pin))
		}
		for bouncing := true; bouncing; {
			bouncing = ctx.Err() == nil && c.line.WaitForEdge(settle)
		}
		if err := ctx.Err(); err != nil {
			return err
		}
		readings <- c.active()
	}
}

// haltWhenDone ends the line's waits once ctx has ended, until stop is called.
func (c contact) haltWhenDone(ctx context.Context) (stop func()) {
	stopping := make(chan struct{})
	go func() {
		select {
		case <-stopping:
			return
		case <-ctx.Done():
		}
		// One Halt would not do: it is lost if it comes just before a wait.
		for {
			_ = c.line.Halt()
			select {
			case <-stopping:
				return
			case <-time.After(time.Millisecond):
			}
		}
	}()
	return func() { stopping <- struct{}{} }
}
