package e2e

import (
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"agentd/playback"
	"agentd/protocol"
	"agentd/state"
	"agentd/test/testbed"
)

// relayedConfig has no sound card. The testbed gives a daemon no sound server either.
const relayedConfig = "playback: {alsa: {proc: $DIR}}"

// relayed is a daemon that hears a sound server only through `agentd monitor`.
type relayed struct {
	*testbed.Daemon
	t       testing.TB
	server  *testbed.SoundServer
	monitor *testbed.Monitor
}

func startRelayed(t testing.TB, server *testbed.SoundServer) relayed {
	d := testbed.StartDaemon(t, relayedConfig)
	r := relayed{d, t, server, testbed.StartMonitor(t, server, d.Socket)}
	soundAwaitMonitor(d, playback.Pulse, true, 0)
	return r
}

func (r relayed) awaitRecording(want bool) {
	r.t.Helper()
	testbed.Until(r.t, func() bool { return r.server.Recorders() > 0 == want }, func() string { return "for the recorders to come or go" })
}

// hearsAReply requires that a turn ends with its sound, and by its levels.
func (r relayed) hearsAReply(t *testing.T, player string, options ...string) {
	t.Helper()
	speech, events := testbed.Speech(t, soundReply), r.Watch()
	// The stream outlasts the voice, so its closing cannot be what ends the reply.
	clip := speech.Padded(t, 0, time.Minute)
	soundBegin(r.Daemon)
	testbed.StartSoundPlayer(t, r.server.Command(t.Context(), player, append(options, clip.Path)...))
	soundAwaitMonitor(r.Daemon, playback.Pulse, true, 1)
	ended := time.Now().Add(speech.Length)
	time.Sleep(speech.Length - time.Second)
	r.Send(soundFlag(state.Speaking, false))
	soundAwaitFirstEnd(t, events, ended)
	status := r.Status()
	assert.Equal(t, playback.Pulse, status.Playback.Monitor)
	assert.Empty(t, status.Problems)
}

func TestMonitorHearsAReplyWhicheverSideStartsLateOrRestarts(t *testing.T) {
	testbed.EachSoundServer(t, func(t *testing.T, server *testbed.SoundServer) {
		server.Kill()
		d := testbed.NewDaemon(t, relayedConfig)
		r := relayed{d, t, server, testbed.StartMonitor(t, server, d.Socket)}
		r.monitor.Log.Await(t, "no_daemon")
		d.Start()
		r.monitor.Log.Await(t, "no_sound_server")
		server.Restart()
		soundAwaitMonitor(d, playback.Pulse, true, 0)
		assert.Equal(t, 1, strings.Count(r.monitor.Log.String(), "code=no_daemon"), "one line for all the retries")

		server.Kill()
		soundAwaitMonitor(d, playback.Pulse, false, 0)
		server.Restart()
		d.Kill()
		d.Start()
		soundAwaitMonitor(d, playback.Pulse, true, 0)
		r.hearsAReply(t, "paplay", "--latency-msec=100")

		r.monitor.Stop()
		soundAwaitMonitor(d, playback.Pulse, false, 0)
	})
}

func TestMonitorHearsMPVsNativeOutput(t *testing.T) {
	startRelayed(t, testbed.StartPipeWire(t)).hearsAReply(t, "mpv", "--no-config", "--ao=pipewire", "--audio-buffer=0.8")
}

func TestMonitorRecordsOnlyForADaemonThatExpectsAReply(t *testing.T) {
	testbed.EachSoundServer(t, func(t *testing.T, server *testbed.SoundServer) {
		r := startRelayed(t, server)
		server.Play(testbed.Tone(t, time.Minute).Path, "--latency-msec=50")
		soundAwaitMonitor(r.Daemon, playback.Pulse, true, 1)
		assert.Zero(t, server.Recorders())

		for _, step := range []struct{ stop, resume func() }{
			{func() { r.Send(soundFlag(state.Thinking, false)) }, func() {}},
			{r.Kill, r.Start},
			{func() { r.Signal(syscall.SIGSTOP) }, func() { r.Signal(syscall.SIGCONT) }},
		} {
			r.Send(soundFlag(state.Thinking, true))
			r.awaitRecording(true)
			step.stop()
			r.awaitRecording(false)
			step.resume()
			soundAwaitMonitor(r.Daemon, playback.Pulse, true, 1)
		}
		r.awaitRecording(true) // the daemon that thawed is still thinking
	})
}

func TestMonitorFollowsTheDaemonsSettingsAcrossAReload(t *testing.T) {
	r := startRelayed(t, testbed.StartPulseAudio(t))
	r.server.AddSink("headphones")
	tone := testbed.Tone(t, time.Minute).Path
	r.server.Play(tone, "--client-name=radio")
	r.server.Play(tone, "--client-name=agent")
	r.server.Play(tone, "--client-name=agent", "--device=headphones")
	for _, step := range []struct {
		pulse   string
		streams int
	}{{"{}", 3}, {"{application: agent}", 2}, {"{application: agent, sink: headphones}", 1}, {"{}", 3}} {
		r.WriteConfig("playback: {alsa: {proc: $DIR}, pulse: " + step.pulse + "}")
		r.Signal(syscall.SIGHUP)
		r.AwaitStatus(func(status protocol.Status) bool {
			for _, m := range status.Playback.Monitors {
				if m.Monitor == playback.Pulse {
					return m.Ready && m.Streams == step.streams && len(status.Problems) == 0
				}
			}
			return false
		})
	}
}

func TestMonitorOutlivesAServerThatFreezesMidReply(t *testing.T) {
	r := startRelayed(t, testbed.StartPulseAudio(t))
	soundBegin(r.Daemon)
	r.server.Play(testbed.Tone(t, time.Minute).Path)
	soundAwaitMonitor(r.Daemon, playback.Pulse, true, 1)
	r.server.Signal(syscall.SIGSTOP)
	soundAwaitMonitor(r.Daemon, playback.Pulse, false, 0)
	r.monitor.Log.Await(t, "sound_server_frozen")
	r.Send(soundFlag(state.Speaking, false))
	r.AwaitState(state.Idle)

	r.server.Signal(syscall.SIGCONT)
	soundAwaitMonitor(r.Daemon, playback.Pulse, true, 1)
	require.Zero(t, r.server.Recorders())
}
