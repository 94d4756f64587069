//go:build pi

package pi

import (
	"maps"
	"testing"

	"github.com/stretchr/testify/assert"

	"agentd/playback"
)

// awaitSpeaker waits for PipeWire's sink. WirePlumber passes over a card that is in use, so sound-pin starts only then.
func (b *board) awaitSpeaker(t *testing.T) {
	t.Helper()
	b.await(t, userRuns("pactl get-default-sink | grep alsa_output"))
	b.run(t, userRuns("pactl set-sink-volume @DEFAULT_SINK@ 100%")+"; systemctl start sound-pin")
}

// awaitMonitor waits until the user's monitor has reached the daemon.
func (b *board) awaitMonitor(t *testing.T) {
	t.Helper()
	eventually(t, func() (string, bool) {
		return "no pulse monitor", b.status(t).Playback.Of(playback.Pulse).Ready
	})
}

// monitorPID is the process of the user's monitor, or 0.
func (b *board) monitorPID(t *testing.T) string {
	t.Helper()
	return b.run(t, userRuns("systemctl --user show agentd-monitor --value -p MainPID"))
}

func installBesidePipeWire(t *testing.T, b *board) {
	// Debian's own packages enable these.
	const units = " pipewire.socket pipewire pipewire-pulse.socket pipewire-pulse wireplumber\n"
	b.run(t, "systemctl --global enable"+units+userRuns("systemctl --user daemon-reload\n")+userRuns("systemctl --user start"+units))
	b.awaitSpeaker(t)

	install(t, b)
	b.awaitMonitor(t)
	assert.Regexp(t, `(?s)Uid:\t1000\t.*NoNewPrivs:\t1\nSeccomp:\t2\n`, b.run(t, "cat /proc/"+b.monitorPID(t)+"/status"))
}

func setUpPipeWire(t *testing.T, b *board) {
	// Without lingering, it is the login that starts PipeWire after a reboot.
	replies := answers{"Start it at boot": "n"}
	maps.Copy(replies, lampAnswers)
	b.setUp(t, replies)
}

func followsPipeWire(t *testing.T, b *board) {
	b.followsSpeech(t, playback.Pulse, userRuns("pw-play /home/pi/speech.wav"), userRuns("paplay /home/pi/speech.wav"))
	b.run(t, "agentd doctor")
}

func followsPipeWireAfterReboot(t *testing.T, b *board) {
	b.reboot(t)
	b.awaitSpeaker(t)
	followsPipeWire(t, b)
}
