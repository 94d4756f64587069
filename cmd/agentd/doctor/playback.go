package doctor

import (
	"context"
	"fmt"
	"path/filepath"
	"strings"

	"agentd/internal/health"
	"agentd/playback"
	"agentd/playback/alsa"
	"agentd/playback/monitor"
	"agentd/protocol"
)

const (
	// userSoundServers matches the PipeWire or PulseAudio of each logged-in user that doctor may see.
	userSoundServers = "/run/user/*/pulse/native"

	setupCommand = "sudo agentd setup"
)

// playbackCheck asks a running daemon what it can hear, since sound servers belong to users and doctor may be another one.
func playbackCheck(cfg monitor.Config, svc service, soundServers string) check {
	if !svc.running() || cfg.Monitor != playback.Auto {
		c := checkOf("playback", cfg, monitor.Check)
		ready := svc.status.Playback.Of(cfg.Monitor).Ready
		return c.orVouched(ready, fmt.Sprintf("the daemon's %s monitor is ready", cfg.Monitor))
	}
	return check{name: "playback", try: func(context.Context) (string, error) {
		var servers []string
		if svc.system {
			servers, _ = filepath.Glob(soundServers)
		}
		// The daemon looks for cards only when a turn begins, and one may have appeared since.
		status := svc.status.Playback
		_, cardErr := alsa.Check(cfg.ALSA)
		for i := range status.Monitors {
			if m := &status.Monitors[i]; m.Monitor == playback.ALSA {
				m.Ready = cardErr == nil
			}
		}
		if cause := deafness(status, alsa.Busy(cfg.ALSA) && !svc.status.State.State.Busy(), servers); cause != "" {
			return "", &health.Problem{Message: cause, Fix: setupCommand}
		}
		var ready []string
		for _, m := range status.Monitors {
			if m.Ready {
				ready = append(ready, fmt.Sprintf("%s (%d replies heard)", m.Monitor, m.Heard))
			}
		}
		return "can hear through " + strings.Join(ready, ", "), nil
	}}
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
