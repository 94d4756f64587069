package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"agentd/daemon/socket"
	"agentd/playback"
	"agentd/protocol"
	"agentd/state"
	"agentd/test/testbed"
)

const monitorRequest = `{"request":"monitor"}`

func readyLine(monitor playback.Monitor) string {
	return string(playback.AppendLine(nil, playback.Observation{Monitor: monitor, Sign: playback.Ready}))
}

func TestMonitorSocketTakesNothingButLevels(t *testing.T) {
	t.Parallel()
	d := testbed.NewDaemon(t, "playback: {monitor: pulse}")
	_, path := d.StartActivated()
	conn := testbed.Dial(t, path)
	for _, line := range []string{
		testbed.Flag(state.Listening, true), `{"event_type":"device.muted","payload":{"value":true}}`, `{"event_type":"playback.finished"}`,
		`{"request":"status"}`, `{"request":"watch"}`, `{"request":"record"}`, `{"request":"rtm.leave"}`,
	} {
		conn.Post(line)
		assert.Contains(t, conn.ReadLine(), "this socket takes only playback.monitor lines", line)
	}
	conn.Post(`{"padding":"` + strings.Repeat("a", 20_000) + `"}`)
	assert.Contains(t, conn.ReadLine(), "the limit is 16 KiB")

	conn.Post(readyLine(playback.Pulse))
	status := d.AwaitStatus(func(s protocol.Status) bool { return s.Playback.Of(playback.Pulse).Ready })
	assert.Equal(t, state.Idle, status.State.State)
	assert.False(t, status.Muted || status.SourceSeen)
}

func TestSendWorksOnTheMonitorSocket(t *testing.T) {
	t.Parallel()
	d := testbed.NewDaemon(t, "playback: {monitor: pulse}")
	_, path := d.StartActivated()
	output, err := d.Command("send", "--socket", path, readyLine(playback.Pulse)).CombinedOutput()
	assert.NoError(t, err)
	assert.Empty(t, string(output))
}

func TestMonitorSocketCannotKeepAppsOut(t *testing.T) {
	t.Parallel()
	d := testbed.NewDaemon(t, "")
	apps, monitors := d.StartActivated()
	for range socket.MaxMonitors {
		testbed.Dial(t, monitors)
	}
	assert.Contains(t, testbed.Dial(t, monitors).ReadLine(), "too many clients")
	// The config names another socket, and apps that know nothing of that are served all the same.
	testbed.Dial(t, apps).Send(testbed.Flag(state.Listening, true))
	assert.Equal(t, state.Listening, d.Status().State.State)
}

func TestMonitorsAreToldWhatToReport(t *testing.T) {
	t.Parallel()
	d := testbed.StartDaemon(t, "playback: {monitor: pulse}")
	d.AwaitProblem("no_sound_server")
	conn := d.Dial()
	conn.Post(monitorRequest, readyLine(playback.Pulse))
	assert.Equal(t, `{"levels":false,"sink":"","application":""}`+"\n", conn.ReadLine())
	d.AwaitStatus(func(s protocol.Status) bool { return len(s.Problems) == 0 })

	d.Send(testbed.Flag(state.Listening, true), testbed.Flag(state.Thinking, true))
	assert.Contains(t, conn.ReadLine(), `{"levels":true,`)
	d.WriteConfig("playback: {monitor: pulse, pulse: {application: mpv}}")
	d.Signal(syscall.SIGHUP)
	assert.Equal(t, `{"levels":true,"sink":"","application":"mpv"}`+"\n", conn.ReadLine())
	d.Send(testbed.Flag(state.Thinking, false))
	assert.Contains(t, conn.ReadLine(), `{"levels":false,`)
	status := d.Status()
	assert.True(t, status.Playback.Of(playback.Pulse).Ready, "the reload lost the monitor")
	assert.Empty(t, status.Problems)

	conn.Close()
	d.AwaitProblem("no_sound_server")
	assert.False(t, d.Status().Playback.Of(playback.Pulse).Ready)
}

func TestDeafnessShowsEverywhereAfterOneReply(t *testing.T) {
	t.Parallel()
	broker, cards := testbed.StartMosquitto(t), testbed.NewSoundCards(t)
	cards.Set("card0/pcm0p", "RUNNING", 60)
	subscriber := broker.Subscribe("agentd/test/#")
	d := testbed.StartDaemon(t, fmt.Sprintf("mqtt: {broker: %q}\nplayback: {alsa: {proc: %q}}", broker.URL, cards.Proc))
	events := d.Watch()
	d.Send(testbed.Flag(state.Speaking, true))
	soundAwaitMonitor(d, playback.ALSA, true, 1)
	done := time.Now()
	d.Send(testbed.Flag(state.Speaking, false))

	ended := events.Await(state.SpeakingEnded)
	assert.Equal(t, state.ByServer, ended.EndedBy)
	assert.GreaterOrEqual(t, ended.Received.Sub(done), playback.DefaultBlindTail)
	assert.Contains(t, subscriber.Await("agentd/test/diagnostics", `"deaf"`).Payload, "sudo agentd setup")
	assert.Regexp(t, `(?s)\n  pulse +not there; .*\n  tap +not there; .*\n  alsa +ready.*holds the sound card open.*fix: sudo agentd setup`, d.Run("status").Stdout)
	assert.Regexp(t, `FAIL +playback +agentd could not hear the last reply`, d.Run("doctor").Stdout)

	d.Send(readyLine(playback.Tap))
	assert.Empty(t, d.Status().Problems)
}

func TestCommandsFindTheRunningDaemonsSocketAndConfig(t *testing.T) {
	t.Parallel()
	d := testbed.StartDaemon(t, "")
	run := func(env []string, args ...string) testbed.Result {
		cmd := d.Command(args...)
		cmd.Env = append(cmd.Env, env...)
		return testbed.Finish(t, cmd, nil)
	}
	assert.Contains(t, run([]string{"AGENTD_CONFIG="}, "check").Stdout, d.Config+": ok", "from the socket alone")
	assert.Contains(t, run([]string{"AGENTD_SOCKET="}, "status").Stdout, "as test", "from the config alone")

	home := t.TempDir()
	config := filepath.Join(home, "agentd", "agentd.yaml")
	require.NoError(t, os.Mkdir(filepath.Dir(config), 0o700))
	require.NoError(t, os.WriteFile(config, []byte("ledz: {}\n"), 0o600))
	asUser := []string{"AGENTD_CONFIG=", "XDG_CONFIG_HOME=" + home}
	assert.Zero(t, run(asUser, "check").Exit, "a config that the daemon does not read")
	d.Stop()
	assert.Contains(t, run(asUser, "check").Stderr, config+":1:", "the config of a user's service that does not run")
}
