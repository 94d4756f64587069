package button

import (
	"context"
	"time"

	"periph.io/x/conn/v3/gpio"

	"agentd/internal/health"
	"agentd/internal/pins"
	"agentd/internal/retry"
	"agentd/protocol/problem"
)

const (
	// settle is how long the contact must be still before its level counts.
	settle = 20 * time.Millisecond
	// longWait is used instead of no timeout, since periph's pins differ in which value means that.
	longWait = 24 * time.Hour
)

// Config is the leds.button section. Without a pin there is no button.
type Config struct {
	Pin pins.Pin `yaml:"pin"`
	// ActiveLow, the default, suits a button between the pin and ground. False suits one to 3.3 V.
	ActiveLow *bool `yaml:"active_low"`
}

// UnmarshalText lets "button: GPIO17" stand for "button: {pin: GPIO17}".
func (c *Config) UnmarshalText(pin []byte) error {
	c.Pin = pins.Pin(pin)
	return nil
}

// Validate refuses a pin that is not one.
func (c *Config) Validate() error { return c.Pin.Normalize("pin") }

// Enabled reports whether a valid Config names a button.
func (c Config) Enabled() bool { return c.Pin.Used() }

// Button watches one push button. It is a retry.Task.
type Button struct {
	cfg     Config
	pressed func()
	health  health.Part
	open    func(pins.Pin) (pins.Line, error)
}

// New returns a button whose Run calls pressed once for each press, and reports to part.
func New(cfg Config, pressed func(), part health.Part) *Button {
	return &Button{cfg: cfg, pressed: pressed, health: part, open: pins.System{}.Open}
}

// Policy spaces out the attempts to take the pin.
func (b *Button) Policy() retry.Policy {
	return retry.Policy{Min: 250 * time.Millisecond, Max: 30 * time.Second}
}

// Run takes the pin, and reports presses until ctx ends or the line fails. With no pin it waits for ctx.
func (b *Button) Run(ctx context.Context) error {
	if err := b.cfg.Validate(); err != nil {
		return err
	}
	if !b.cfg.Enabled() {
		<-ctx.Done()
		return nil
	}
	line, err := b.open(b.cfg.Pin)
	if err == nil {
		defer line.Close()
		err = b.watch(ctx, line)
	}
	return problem.FromPins(err)
}

func (b *Button) watch(ctx context.Context, line pins.Line) error {
	active, pull := gpio.Low, gpio.PullUp
	if b.cfg.ActiveLow != nil && !*b.cfg.ActiveLow {
		active, pull = gpio.High, gpio.PullDown
	}
	if err := line.In(pull, gpio.BothEdges); err != nil {
		return pins.Refused(b.cfg.Pin, err)
	}
	// The first wait lets the pull take effect, and makes periph open the file on which Halt acts.
	line.WaitForEdge(settle)
	b.health.OK()

	ended := make(chan error)
	go func() { ended <- b.reportPresses(ctx, line, active) }()
	select {
	case err := <-ended:
		return err
	case <-ctx.Done():
	}
	// One Halt would not do: it is lost if it comes just before a wait.
	for {
		_ = line.Halt()
		select {
		case err := <-ended:
			return err
		case <-time.After(time.Millisecond):
		}
	}
}

func (b *Button) reportPresses(ctx context.Context, line pins.Line, active gpio.Level) error {
	down := line.Read() == active // A button held at start is not a press.
	for ctx.Err() == nil {
		began := time.Now()
		if !line.WaitForEdge(longWait) && time.Since(began) < longWait {
			return problem.ButtonReadFailed.With(string(b.cfg.Pin))
		}
		for bouncing := true; bouncing; {
			bouncing = ctx.Err() == nil && line.WaitForEdge(settle)
		}
		wasDown := down
		down = line.Read() == active
		if down && !wasDown && ctx.Err() == nil {
			b.pressed()
		}
	}
	return ctx.Err()
}
