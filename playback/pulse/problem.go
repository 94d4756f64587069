package pulse

import (
	"errors"
	"fmt"
	"os"
	"syscall"

	"agentd/internal/health"
)

const (
	codeNoServer = "no_sound_server"
	codeNoSink   = "no_sink"

	userServerFix = "to hear a user's own server, leave playback.pulse.server unset and run: sudo agentd setup"
)

// IsAbsent reports whether err only means that this device has no sound server, or one with no output.
func IsAbsent(err error) bool {
	code := health.AsProblem(err).Code
	return code == codeNoServer || code == codeNoSink
}

func dialProblem(address string, err error) error {
	switch {
	case errors.Is(err, os.ErrPermission):
		return deniedProblem(address)
	case errors.Is(err, syscall.EAGAIN): // its queue of connections is full
		return frozenProblem(address)
	}
	return &health.Problem{
		Code:    codeNoServer,
		Message: "no PulseAudio or PipeWire server at " + address,
		Fix:     "start it; or, " + userServerFix,
	}
}

func goneProblem(address string) error {
	return &health.Problem{
		Code:    codeNoServer,
		Message: "the sound server at " + address + " hung up",
		Fix:     "see why: journalctl --user -u pipewire-pulse -u pulseaudio",
	}
}

func deniedProblem(address string) error {
	return &health.Problem{
		Code:    "sound_server_denied",
		Message: "the sound server at " + address + " does not admit this user",
		Fix:     "for a system-wide PulseAudio: sudo adduser agentd pulse-access; or, " + userServerFix,
	}
}

func frozenProblem(address string) error {
	return &health.Problem{
		Code:    "sound_server_frozen",
		Message: "the sound server at " + address + " does not answer",
		Fix:     "systemctl --user try-restart pipewire-pulse (or pulseaudio)",
	}
}

func sinkProblem(name string) error {
	if name == "" {
		return &health.Problem{Code: codeNoSink, Message: "the sound server has no output", Fix: "see that aplay -l lists a card"}
	}
	return &health.Problem{
		Code:    codeNoSink,
		Message: fmt.Sprintf("the sound server has no sink named %q", name),
		Fix:     "set playback.pulse.sink to a name from: pactl list short sinks",
	}
}
