package parts

import (
	"cmp"
	"context"
	"fmt"

	"agentd/internal/retry"
	"agentd/internal/setting"
	"agentd/playback"
	"agentd/playback/alsa"
	"agentd/playback/pulse"
)

// playbackPart is what the monitors share: their section, and the check of whether any can hear.
var playbackPart = Part{
	Name:     "playback",
	Validate: func(c *Config) error { return setting.Under("playback", c.Playback.Validate()) },
	Describe: func(c Config) string {
		if p := c.Playback; p.Monitor != playback.None {
			return fmt.Sprintf("monitor %s, max_tail %v, blind_tail %v", p.Monitor, p.MaxTail, p.BlindTail)
		}
		return ""
	},
	Check: func(ctx context.Context, c Config, daemon Daemon) (string, error) {
		return checkHearing(ctx, c.Playback, daemon, userSoundServers)
	},
}

// monitorsChanged restarts the daemon's own monitors together, since the engine forgets what they reported together.
func monitorsChanged(a, b Config) bool {
	return a.Playback.Monitor != b.Playback.Monitor || a.Playback.Pulse != b.Playback.Pulse || a.Playback.ALSA != b.Playback.ALSA
}

var pulsePart = Part{
	Name: "playback.pulse", Role: Monitor, Changed: monitorsChanged,
	Describe: func(c Config) string {
		if p := c.Playback.Pulse; playback.Selects(c.Playback.Monitor, playback.Pulse) {
			return fmt.Sprintf("%s on %s of %s", cmp.Or(p.Application, "every application"), cmp.Or(p.Sink, "every sink"),
				cmp.Or(p.Server, "the user's PipeWire or PulseAudio"))
		}
		return ""
	},
	Open: func(c Config, host Host) retry.Task {
		if !playback.Selects(c.Playback.Monitor, playback.Pulse) {
			return nil
		}
		return pulse.New(c.Playback.Pulse, c.Playback.Monitor, host.Observe, host.Health)
	},
}

var alsaPart = Part{
	Name: "playback.alsa", Role: Monitor, Changed: monitorsChanged,
	Describe: func(c Config) string {
		if playback.Selects(c.Playback.Monitor, playback.ALSA) {
			return cmp.Or(c.Playback.ALSA.Device, "every sound card")
		}
		return ""
	},
	Open: func(c Config, host Host) retry.Task {
		if !playback.Selects(c.Playback.Monitor, playback.ALSA) {
			return nil
		}
		return alsa.New(c.Playback.ALSA, c.Playback.Monitor, host.Observe, host.Health)
	},
}
