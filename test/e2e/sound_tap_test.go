package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"agentd/playback"
	"agentd/state"
	"agentd/test/testbed"
)

// tapDevice is the tap behind ALSA's file plugin, over a speaker that plays in real time. The speaker is a sound server
// that the daemon cannot reach, since the machine may have no card.
type tapDevice struct {
	*testbed.Daemon
	t       *testing.T
	speaker *testbed.SoundServer
	speech  testbed.SoundClip
	// bin is the only folder on the player's PATH.
	bin string
}

func newTapDevice(t *testing.T) tapDevice {
	d := tapDevice{
		Daemon: testbed.StartDaemon(t, "playback: {alsa: {proc: $DIR}}"), t: t,
		speaker: testbed.StartPulseAudio(t), speech: testbed.Speech(t, soundReply), bin: t.TempDir(),
	}
	snippet, err := os.ReadFile(filepath.Join(testbed.Root(), "test/e2e/testdata/asound.conf"))
	require.NoError(t, err)
	require.NoError(t, os.WriteFile(filepath.Join(d.speaker.Dir, ".asoundrc"), append(snippet, "pcm.!default { type pulse }\n"...), 0o600))
	require.NoError(t, os.Symlink("/bin/cat", filepath.Join(d.bin, "cat")))
	d.install(`exec "` + testbed.Binary(t) + `" "$@"`)
	return d
}

// install makes the agentd that the snippet finds, which notes its process id.
func (d tapDevice) install(command string) {
	script := fmt.Sprintf("#!/bin/sh\necho $$ >%s/tap.pid\n%s\n", d.Dir, command)
	require.NoError(d.t, os.WriteFile(filepath.Join(d.bin, "agentd"), []byte(script), 0o700))
}

func (d tapDevice) play() *testbed.SoundPlayer {
	aplay := d.speaker.Command(d.t.Context(), "aplay", "-q", "-D", "agentd", d.speech.Path)
	aplay.Env = append(aplay.Env, "PATH="+d.bin, "AGENTD_SOCKET="+d.Socket)
	return testbed.StartSoundPlayer(d.t, aplay)
}

func TestSoundTapHoldsSpeakingUntilAplayDrains(t *testing.T) {
	d := newTapDevice(t)
	events := d.Watch()
	for range 2 {
		soundAwaitEnd(t, events, soundTurn(d.Daemon, d.speech.Length, d.play), "stream")
		assert.Equal(t, playback.Tap, d.Status().Playback.Monitor)
	}
}

func TestSoundTapNeverBreaksTheAudio(t *testing.T) {
	signalTap := func(signal syscall.Signal) func(tapDevice) {
		return func(d tapDevice) {
			text, err := os.ReadFile(filepath.Join(d.Dir, "tap.pid"))
			require.NoError(d.t, err)
			pid, err := strconv.Atoi(strings.TrimSpace(string(text)))
			require.NoError(d.t, err)
			require.NoError(d.t, syscall.Kill(pid, signal))
		}
	}
	for name, test := range map[string]struct{ before, midReply func(tapDevice) }{
		"daemon killed":  {midReply: func(d tapDevice) { d.Kill() }},
		"daemon frozen":  {midReply: func(d tapDevice) { d.Signal(syscall.SIGSTOP) }},
		"daemon stopped": {before: func(d tapDevice) { d.Stop() }},
		"tap killed":     {midReply: signalTap(syscall.SIGKILL)},
		"tap terminated": {midReply: signalTap(syscall.SIGTERM)},
		"uninstalled":    {before: func(d tapDevice) { require.NoError(d.t, os.Remove(filepath.Join(d.bin, "agentd"))) }},
		"unknown format": {before: func(d tapDevice) { d.install(`exec "` + testbed.Binary(d.t) + `" tap --format MU_LAW`) }},
	} {
		t.Run(name, func(t *testing.T) {
			d := newTapDevice(t)
			if test.before != nil {
				test.before(d)
			}
			began := time.Now()
			player := d.play()
			if test.midReply != nil {
				soundAwaitMonitor(d.Daemon, playback.Tap, true, 1)
				test.midReply(d)
			}
			soundEndsAt(t, "aplay's exit", began.Add(d.speech.Length), player.Wait())
		})
	}
}

func TestSoundTapFindsARestartedDaemon(t *testing.T) {
	d := newTapDevice(t)
	d.speech = d.speech.Padded(t, 3*time.Second, 0)
	began := time.Now()
	player := d.play()
	soundAwaitMonitor(d.Daemon, playback.Tap, true, 1)
	d.Kill()
	d.Start()
	soundAwaitMonitor(d.Daemon, playback.Tap, true, 1)

	events := d.Watch()
	time.Sleep(time.Until(began.Add(2400 * time.Millisecond)))
	soundBegin(d.Daemon)
	time.Sleep(time.Until(began.Add(d.speech.Length - time.Second)))
	d.Send(soundFlag(state.Speaking, false))
	soundAwaitEnd(t, events, player.Wait(), "stream")
}
