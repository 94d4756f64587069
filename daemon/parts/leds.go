package parts

import (
	"context"
	"errors"

	"agentd/internal/retry"
	"agentd/internal/setting"
	"agentd/led"
	"agentd/protocol/problem"
)

var ledsPart = Part{
	Name:     "leds",
	Validate: func(c *Config) error { return setting.Under("leds", c.LEDs.Validate()) },
	Changed:  differ(func(c Config) led.Config { return c.LEDs }),
	Open:     func(c Config, host Host) retry.Task { return led.New(c.LEDs, host.Health) },
	Check: func(_ context.Context, c Config, daemon Daemon) (string, error) {
		summary, err := led.Check(c.LEDs)
		// A daemon that lacks permission says so itself. The rest, such as a drifting SPI clock, only this check sees.
		if daemon.Current && (errors.Is(err, problem.DeviceRootOnly) || errors.Is(err, problem.DeviceGroup) || errors.Is(err, problem.NoFrameFile)) {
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
		return led.NewOn(c.LEDs, host.View, host.Health)
	},
}
