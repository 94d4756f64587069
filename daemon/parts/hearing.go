package parts

import (
	"context"
	"fmt"
	"path/filepath"
	"strings"

	"agentd/playback"
	"agentd/playback/alsa"
	"agentd/playback/monitor"
	"agentd/protocol"
	"agentd/protocol/problem"
)

// userSoundServers matches the PipeWire or PulseAudio of each logged-in user that doctor may see.
const userSoundServers = "/run/user/*/pulse/native"

// checkHearing asks a running daemon what it can hear, since sound servers belong to users and doctor may be another one.
func checkHearing(ctx context.Context, cfg monitor.Config, daemon Daemon, soundServers string) (string, error) {
	status := daemon.Status.Playback
	if cfg.Monitor != playback.Auto && status.Of(cfg.Monitor).Ready {
		return fmt.Sprintf("the daemon's %s monitor is ready", cfg.Monitor), nil
	}
	if !daemon.Running || cfg.Monitor != playback.Auto {
		return monitor.Check(ctx, cfg)
	}

	var servers, ready []string
	if daemon.System {
		servers, _ = filepath.Glob(soundServers)
	}
	for i := range status.Monitors {
		m := &status.Monitors[i]
		if m.Monitor == playback.ALSA {
			// The daemon looks for cards only now and then, and one may have appeared since.
			_, err := alsa.Check(cfg.ALSA)
			m.Ready = err == nil
		}
		if m.Ready {
			ready = append(ready, fmt.Sprintf("%s (%d replies heard)", m.Monitor, m.Heard))
		}
	}
	if cause := deafness(status, alsa.Busy(cfg.ALSA) && !daemon.Status.Active, servers); cause != "" {
		return "", problem.WouldNotHear.With(cause)
	}
	return "can hear through " + strings.Join(ready, ", "), nil
}

// deafness says why the next reply would not be heard, or is empty if it would be.
func deafness(status protocol.PlaybackStatus, cardHeld bool, soundServers []string) string {
	pulse, tap, card := status.Of(playback.Pulse), status.Of(playback.Tap), status.Of(playback.ALSA)
	switch {
	case status.Of(playback.Player).Ready, pulse.Ready && pulse.Heard > 0, tap.Streams > 0:
		return ""
	case cardHeld:
		return "a program holds the sound card open and does not play through the ALSA device agentd, so the end of a reply cannot be heard"
	case pulse.Ready, tap.Ready, card.Ready && card.Heard > 0:
		return ""
	case len(soundServers) > 0:
		return "no monitor reports what plays through " + soundServers[0]
	case card.Ready:
		return ""
	}
	return "no monitor can hear the speaker: there is no sound server or sound card to follow, and no app reports its sound"
}
