package parts

import (
	"context"

	"agentd/button"
	"agentd/internal/health"
	"agentd/internal/retry"
	"agentd/internal/setting"
	"agentd/led"
	"agentd/protocol"
	"agentd/state"
)

var ledsPart = Part{
	Name:     "leds",
	Validate: func(c *Config) error { return setting.Under("leds", c.LEDs.Validate()) },
	Changed:  differ(func(c Config) led.Config { return c.LEDs }),
	Open:     func(c Config, host Host) retry.Task { return startedLEDs{led.Start(c.LEDs, host.Health)} },
	Check: func(_ context.Context, c Config, daemon Daemon) (string, error) {
		summary, err := led.Check(c.LEDs)
		// A daemon that lacks permission says so itself. The rest, such as a drifting SPI clock, only this check sees.
		if err != nil && daemon.Current && (health.AsProblem(err).Code == "permission" || c.LEDs.Driver == led.File) {
			return summary, nil
		}
		return summary, err
	},
}

// viewPart draws the demo's LEDs in the terminal.
var viewPart = Part{
	Name: "view",
	Open: func(c Config, host Host) retry.Task {
		if host.View == nil {
			return nil
		}
		return startedLEDs{led.StartOn(led.Config{}, host.View, host.Health)}
	},
}

var buttonPart = Part{
	Name:    "button",
	Role:    Control,
	Changed: differ(func(c Config) button.Config { return c.LEDs.Button }),
	Open: func(c Config, host Host) retry.Task {
		pressed := func() { host.Emit(protocol.Message{Inputs: []state.Input{{Kind: state.ButtonPress}}}) }
		return watchedButton(func(ctx context.Context) { button.Watch(ctx, c.LEDs.Button, pressed, host.Health) })
	},
}

type startedLEDs struct{ *led.Display }

func (startedLEDs) Policy() retry.Policy            { return retry.Policy{} }
func (d startedLEDs) Run(ctx context.Context) error { <-ctx.Done(); d.Close(); return nil }

type watchedButton func(context.Context)

func (watchedButton) Policy() retry.Policy            { return retry.Policy{} }
func (w watchedButton) Run(ctx context.Context) error { w(ctx); <-ctx.Done(); return nil }
