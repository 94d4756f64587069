package button

import (
	"context"
	"time"

	"agentd/internal/health"
	"agentd/internal/pins"
	"agentd/internal/retry"
	"agentd/protocol/problem"
)

// Control watches one button or switch. It is a retry.Task.
type Control struct {
	wiring Wiring
	kind   Kind
	emit   Emit
	health health.Part
	open   func(pins.Pin) (pins.Line, error)
}

// New returns a control for a valid Wiring that has a pin. Its Run gives inputs to emit, and reports to part.
func New(wiring Wiring, kind Kind, emit Emit, part health.Part) *Control {
	return &Control{wiring: wiring, kind: kind, emit: emit, health: part, open: pins.System{}.Open}
}

// Policy spaces out the attempts to take the pin.
func (c *Control) Policy() retry.Policy {
	return retry.Policy{Min: 250 * time.Millisecond, Max: 30 * time.Second}
}

// Run takes the pin, and follows it until ctx ends or the line fails.
func (c *Control) Run(ctx context.Context) error {
	line, err := c.open(c.wiring.Pin)
	if err != nil {
		return problem.FromPins(err)
	}
	defer line.Close()
	contact, err := newContact(c.wiring, line)
	if err != nil {
		return problem.FromPins(err)
	}
	c.health.OK()

	readings := make(chan bool)
	start := position{readings: readings, active: contact.active()}
	go func() {
		defer close(readings)
		err = contact.watch(ctx, readings)
	}()
	c.kind(&start, c.emit)
	return err
}
