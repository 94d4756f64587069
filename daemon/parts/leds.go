package parts

import (
	"context"
	"errors"
	"slices"

	"agentd/internal/retry"
	"agentd/internal/setting"
	"agentd/led"
	"agentd/protocol/problem"
)

var ledsPart = Part{
	Name:     "leds",
	Validate: func(c *Config) error { return setting.Under("leds", c.LEDs.Validate()) },
	Describe: func(c Config) string { return c.LEDs.Describe() },
	Changed:  differ(func(c Config) led.Config { return c.LEDs }),
	Open:     func(c Config, host Host) retry.Task { return led.New(c.LEDs, host.Health) },
	Check: func(_ context.Context, c Config, daemon Daemon) (string, error) {
		summary, err := led.Check(c.LEDs)
		// These depend on who asks, and a daemon that has one says so itself.
		personal := []error{problem.DeviceRootOnly, problem.DeviceGroup, problem.NoFrameFile, problem.CoreClockUnknown, problem.CoreClockReboot}
		if daemon.Current && slices.ContainsFunc(personal, func(target error) bool { return errors.Is(err, target) }) {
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
