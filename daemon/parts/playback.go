package parts

import (
	"context"

	"agentd/internal/retry"
	"agentd/internal/setting"
	"agentd/playback/monitor"
)

// playbackPart is what the monitors share: their section, and the check of whether any can hear.
var playbackPart = Part{
	Name:     "playback",
	Validate: func(c *Config) error { return setting.Under("playback", c.Playback.Validate()) },
	Check: func(ctx context.Context, c Config, daemon Daemon) (string, error) {
		return checkHearing(ctx, c.Playback, daemon, userSoundServers)
	},
}

// monitorsChanged restarts the daemon's own monitors together, since the engine forgets what they reported together.
func monitorsChanged(a, b Config) bool {
	return a.Playback.Monitor != b.Playback.Monitor || a.Playback.Pulse != b.Playback.Pulse || a.Playback.ALSA != b.Playback.ALSA
}

var pulsePart = Part{
	Name: "playback", Role: Monitor, Changed: monitorsChanged,
	Open: func(c Config, host Host) retry.Task {
		return startedMonitors{monitor.Start(c.Playback, host.Observe, host.Health)}
	},
}

var alsaPart = Part{Name: "playback.alsa", Role: Monitor, Changed: monitorsChanged}

type startedMonitors struct{ *monitor.Set }

func (startedMonitors) Policy() retry.Policy            { return retry.Policy{} }
func (s startedMonitors) Run(ctx context.Context) error { <-ctx.Done(); s.Close(); return nil }
