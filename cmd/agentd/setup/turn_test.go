package setup

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"agentd/daemon/config"
	"agentd/protocol"
	"agentd/state"
	"agentd/test/testbed"
)

// soundRig has the real daemon, and real players on a sound server that the daemon itself cannot reach.
type soundRig struct {
	*rig
	daemon *testbed.Daemon
	server *testbed.SoundServer
}

func newSoundRig(t *testing.T, server *testbed.SoundServer) soundRig {
	r := soundRig{newRig(t), testbed.NewDaemon(t, ""), server}
	r.daemon.Config, r.host.socket = r.host.path(config.DefaultPath), r.daemon.Socket
	r.daemon.WriteConfig("playback: {alsa: {proc: $DIR}}")
	r.daemon.Start()
	r.player = func(ctx context.Context, argv []string) *exec.Cmd {
		if argv[0] == "paplay" {
			require.Equal(t, "--server=unix:"+r.host.root+"/run/user/1000/pulse/native", argv[1])
			argv[1] = "--server=" + server.Address
		}
		return server.Command(ctx, argv[0], argv[1:]...)
	}
	return r
}

func newUserServerRig(t *testing.T, server *testbed.SoundServer) soundRig {
	r := newSoundRig(t, server)
	r.write("/run/user/1000/pulse/native", "")
	r.stopped["pi: agentd-monitor.service"] = true
	r.after["pi: systemctl start agentd-monitor.service"] = func() { testbed.StartMonitor(t, server, r.daemon.Socket) }
	return r
}

// newALSARig has the real plugin, and a default device that plays in real time.
func newALSARig(t *testing.T) soundRig {
	r := newSoundRig(t, testbed.StartPulseAudio(t))
	alsa := testbed.NewPulseALSA(t, r.daemon.Socket, r.server)
	// ALSA is to read the folder that setup writes to.
	folder, own := r.host.path(alsaFolder), filepath.Join(alsa.Dir, "conf.d")
	require.NoError(t, os.CopyFS(folder, os.DirFS(own)))
	require.NoError(t, os.RemoveAll(own))
	require.NoError(t, os.Symlink(folder, own))
	r.player = func(_ context.Context, argv []string) *exec.Cmd { return alsa.Command(argv[0], argv[1:]...) }
	return r
}

func (r soundRig) requireIdleAndDark() {
	r.t.Helper()
	r.daemon.AwaitLit(false)
	status := r.daemon.Status()
	assert.Equal(r.t, state.Idle, status.State.State)
	assert.False(r.t, status.SourceSeen, "the test turn is no source")
}

// stoppedAt reads one of the times that setup shows.
func stoppedAt(t *testing.T, output, what string) (seconds float64) {
	_, line, _ := strings.Cut(output, "The "+what+" stopped at")
	_, err := fmt.Sscan(line, &seconds)
	require.NoError(t, err, output)
	return seconds
}

func TestAUsersSoundServerIsHeard(t *testing.T) {
	t.Parallel()
	testbed.EachSoundServer(t, func(t *testing.T, server *testbed.SoundServer) {
		r := newUserServerRig(t, server)
		output := r.yes(Options{})
		t.Log(output)
		assert.Contains(t, output, "The pulse monitor heard it")
		assert.Contains(t, r.ran, "pi: paplay")
		assert.Greater(t, stoppedAt(t, output, "light"), stoppedAt(t, output, "server")+1)
		r.requireIdleAndDark()
	})
}

func TestTheSentenceIsHeardWhileTheLastReplyCouldStillResume(t *testing.T) {
	t.Parallel()
	r := newALSARig(t)
	r.yes(Options{})
	assert.Contains(t, r.yes(Options{}), "The tap monitor heard it")
	r.requireIdleAndDark()
	assert.Zero(t, r.daemon.Status().Playback.Resumed)
}

func TestPipeWireIsHeardWithoutPaplay(t *testing.T) {
	t.Parallel()
	r := newUserServerRig(t, testbed.StartPipeWire(t))
	r.write("/run/user/1000/pipewire-0", "")
	installed := r.player
	r.player = func(ctx context.Context, argv []string) *exec.Cmd {
		if argv[0] == "paplay" {
			return exec.Command("paplay-is-not-installed")
		}
		return installed(ctx, argv)
	}
	output := r.yes(Options{})
	assert.Contains(t, output, "Playing a sentence with pw-play")
	assert.Contains(t, output, "The pulse monitor heard it")
}

func TestTheRouteIsHeardAndTheAppIsRestartedAroundTheSentence(t *testing.T) {
	t.Parallel()
	r := newALSARig(t)
	r.service(812, 1000, "rtc.service", "/opt/rtc")
	r.holdCard(812)
	r.after["systemctl start rtc.service"] = func() { r.loadPlugin(812) }
	output := r.yes(Options{})
	t.Log(output)
	assert.Contains(t, output, "The tap monitor heard it")
	assert.Contains(t, output, "rtc.service has restarted, and plays through agentd's plugin")
	assert.Equal(t, []string{"systemctl stop rtc.service", "pi: aplay", "systemctl start rtc.service"}, r.ran[len(r.ran)-3:])
	assert.Greater(t, stoppedAt(t, output, "light"), stoppedAt(t, output, "server")+1)
	r.requireIdleAndDark()
}

func TestTheSentenceIsHeardWhileTheSourceIsOffline(t *testing.T) {
	t.Parallel()
	r := newALSARig(t)
	r.daemon.Stop()
	r.daemon.WriteConfig("playback: {alsa: {proc: $DIR}}\nsources: {lva: {url: 'ws://" + testbed.ReserveAddress(t) + "'}}")
	r.daemon.Start()
	output := r.yes(Options{})
	assert.Contains(t, output, "The tap monitor heard it")
	assert.Contains(t, output, "Note: lva: ", "the daemon's own problem is passed on")
}

func TestAnAppThatGoesAroundTheRouteFails(t *testing.T) {
	t.Parallel()
	r := newALSARig(t)
	r.service(812, 1000, "rtc.service", "/opt/rtc")
	r.holdCard(812)
	_, err := r.try(Options{Yes: true})
	assert.ErrorContains(t, err, "agentd cannot hear rtc.service, because it plays to another device: try `sudo agentd setup --route plughw`")
}

func TestASentenceThatNothingHearsFails(t *testing.T) {
	t.Parallel()
	r := newALSARig(t)
	output, err := r.try(Options{Yes: true, Route: "none"})
	assert.ErrorContains(t, err, "agentd did not hear the sentence; route the app's device through the plugin with: sudo agentd setup --route default")
	assert.Less(t, stoppedAt(t, output, "light"), stoppedAt(t, output, "sound"))
	r.requireIdleAndDark()
}

func TestCtrlCLeavesTheLightDarkAndTheAppRunning(t *testing.T) {
	t.Parallel()
	r := newALSARig(t)
	r.service(812, 1000, "rtc.service", "/opt/rtc")
	r.holdCard(812)
	for _, during := range []state.State{state.Thinking, state.Speaking} {
		ctx, interrupt := context.WithCancel(t.Context())
		done := make(chan error)
		go func() { done <- Run(ctx, r.host, Options{Yes: true}, nil, new(strings.Builder)) }()
		r.daemon.AwaitStatus(func(s protocol.Status) bool { return s.State.State == during })
		interrupt()
		require.ErrorContains(t, <-done, "the test was stopped")
		assert.Equal(t, state.Idle, r.daemon.Status().State.State)
		assert.False(t, r.stopped["rtc.service"])
		r.requireIdleAndDark()
	}
}

func TestACardThatTheAppHoldsForItself(t *testing.T) {
	t.Parallel()
	r := newSoundRig(t, nil)
	r.player = func(ctx context.Context, _ []string) *exec.Cmd {
		return exec.CommandContext(ctx, "sh", "-c", "echo 'aplay: main:831: audio open error: Device or resource busy' >&2; exit 1")
	}
	r.process(812, 1000, "", "/opt/rtc")
	r.holdCard(812)
	_, err := r.try(Options{Yes: true})
	assert.ErrorContains(t, err, "rtc (process 812, user pi) holds the card for itself; stop it, run `sudo agentd setup` again")
	r.requireIdleAndDark()

	r.loadPlugin(812)
	_, err = r.try(Options{Yes: true})
	assert.Error(t, err, "its plugin has not reached the daemon")

	r.daemon.Dial().Send(`{"event_type":"playback.monitor","payload":{"monitor":"tap","sign":"ready"}}`)
	assert.Contains(t, r.yes(Options{}), "the plugin is connected, so its replies will be heard")
}
