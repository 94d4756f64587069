package parts

import (
	"context"

	"agentd/internal/retry"
	"agentd/led"
)

// muteLEDPart is a mute LED beside the other LEDs. It comes before ledsPart, since the last display gives the LEDs' status.
var muteLEDPart = Part{
	Name: "mute_led",
	Describe: func(c Config) string {
		mute, _ := c.LEDs.MuteLED()
		return mute.DescribeWiring()
	},
	Changed: differ(func(c Config) led.Config {
		mute, _ := c.LEDs.MuteLED()
		return mute
	}),
	Open: func(c Config, host Host) retry.Task {
		if mute, ok := c.LEDs.MuteLED(); ok {
			return led.New(mute, host.Health)
		}
		return nil
	},
	Check: func(_ context.Context, c Config, daemon Daemon) (string, error) {
		mute, ok := c.LEDs.MuteLED()
		if !ok {
			return "", nil
		}
		summary, err := led.Check(mute)
		return summary, unlessDenied(err, daemon)
	},
}
