package problem

import "agentd/internal/health"

const userServerFix = "to hear a user's own server, leave playback.pulse.server unset and run: sudo agentd setup"

// The problems of the pulse monitor. The detail is the server's address, or the sink's name.
var (
	NoSoundServer = &health.Problem{
		Code:    "no_sound_server",
		Message: "no PulseAudio or PipeWire server at {1}",
		Fix:     "start it; or, " + userServerFix,
	}
	SoundServerHungUp = &health.Problem{
		Code:    "no_sound_server",
		Message: "the sound server at {1} hung up",
		Fix:     "see why: journalctl --user -u pipewire-pulse -u pulseaudio",
	}
	SoundServerDenied = &health.Problem{
		Code:    "sound_server_denied",
		Message: "the sound server at {1} does not admit this user",
		Fix:     "for a system-wide PulseAudio: sudo adduser agentd pulse-access; or, " + userServerFix,
	}
	SoundServerFrozen = &health.Problem{
		Code:    "sound_server_frozen",
		Message: "the sound server at {1} does not answer",
		Fix:     "systemctl --user try-restart pipewire-pulse (or pulseaudio)",
	}
	NoSink      = &health.Problem{Code: "no_sink", Message: "the sound server has no output", Fix: "see that aplay -l lists a card"}
	NoNamedSink = &health.Problem{
		Code:    "no_sink",
		Message: "the sound server has no sink named {1}",
		Fix:     "set playback.pulse.sink to a name from: pactl list short sinks",
	}
)

// The problems of the alsa monitor.
var (
	NoSoundCard = &health.Problem{
		Code:    "no_sound_card",
		Message: "no playback device matches {1}",
		Fix:     "see that the card is there, and that playback.alsa.device names it: aplay -l",
	}
	CardHeldBySoundServer = &health.Problem{
		Code:    "card_held_by_sound_server",
		Message: "{1} holds the sound card, so the card's status does not show when a reply ends",
		Fix:     "set playback.monitor to pulse",
	}
)

// The problems of `agentd monitor`. The first detail is the path of the daemon's socket.
var (
	NoDaemon     = &health.Problem{Code: "no_daemon", Message: "no daemon is answering at {1}", Fix: "systemctl status agentd"}
	DaemonDenied = &health.Problem{
		Code:    "daemon_denied",
		Message: "this user may not open {1}, so agentd does not hear their sound server",
		Fix:     "if the voice app runs as this user: sudo adduser $USER audio, and reboot",
	}
	DaemonRefused = &health.Problem{
		Code:    "daemon_refused",
		Message: "the program at {1} does not take a monitor: {2}",
		Fix:     "sudo systemctl restart agentd",
	}
)
