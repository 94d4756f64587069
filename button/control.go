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
	// root moves the input devices' files, for tests.
	root string
}

// sensor is an open pin or key.
type sensor interface {
	// active is its position at the start.
	active() bool
	// watch sends its position at each change, until ctx ends or it fails.
	watch(ctx context.Context, readings chan<- bool) error
}

// New returns a control for a valid Wiring that is enabled. Its Run gives inputs to emit, and reports to part.
func New(wiring Wiring, kind Kind, emit Emit, part health.Part) *Control {
	return &Control{wiring: wiring, kind: kind, emit: emit, health: part, open: pins.System{}.Open}
}

// Policy spaces out the attempts to take the pin. A key that is missing is waited for instead.
func (c *Control) Policy() retry.Policy {
	return retry.Policy{Min: 250 * time.Millisecond, Max: 30 * time.Second}
}

// Run takes the pin or the key, and follows it until ctx ends or it fails.
func (c *Control) Run(ctx context.Context) error {
	if c.wiring.isKey() {
		return c.runKey(ctx)
	}
	line, err := c.open(c.wiring.Pin)
	if err != nil {
		return problem.FromPins(err)
	}
	defer line.Close()
	contact, err := newContact(c.wiring, line)
	if err != nil {
		return problem.FromPins(err)
	}
	return c.follow(ctx, contact)
}

func (c *Control) runKey(ctx context.Context) error {
	// The watch comes first, so that a device that appears just after the attempt is not missed.
	devices, err := watchDevices(c.root, c.wiring.Device)
	if err != nil {
		return err
	}
	key, err := openKey(c.root, c.wiring)
	if err != nil {
		defer devices.Close()
		c.health.Fail(err)
		devices.wait(ctx)
		return nil
	}
	devices.Close()
	defer key.close()
	return c.follow(ctx, key)
}

func (c *Control) follow(ctx context.Context, from sensor) (err error) {
	c.health.OK()
	readings := make(chan bool)
	start := position{readings: readings, active: from.active()}
	go func() {
		defer close(readings)
		err = from.watch(ctx, readings)
	}()
	c.kind(&start, c.emit)
	return err
}
