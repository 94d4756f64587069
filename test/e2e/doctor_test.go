package e2e

import (
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"agentd/protocol"
	"agentd/state"
	"agentd/test/testbed"
)

// doctorFails runs doctor, which must fail, and returns its report.
func doctorFails(t *testing.T, d *testbed.Daemon) string {
	t.Helper()
	result := d.Run("doctor")
	assert.Equal(t, 1, result.Exit, result.Stdout)
	assert.Regexp(t, `\d+ of \d+ checks failed`, result.Stderr)
	return result.Stdout
}

// doctorPasses runs doctor on a device whose source has spoken.
func doctorPasses(t *testing.T, d *testbed.Daemon) string {
	t.Helper()
	d.Send(testbed.Flag(state.Listening, false))
	result := d.Run("doctor")
	assert.Zero(t, result.Exit, result.Stdout)
	return result.Stdout
}

func TestDoctorPassesAHealthyDevice(t *testing.T) {
	t.Parallel()
	broker := testbed.StartMosquitto(t)
	d := testbed.StartDaemon(t, "mqtt: {broker: '"+broker.URL+"'}\nsources: {wyoming: {listen: 'unix://$DIR/wyoming'}}")
	assert.Regexp(t, `^ok +config .*\nok +daemon .*\nok +leds +3 pixels.*\nok +playback .*\nok +mqtt +connected.*\nok +wyoming .*\nok +sources .*\n$`, doctorPasses(t, d))
}

func TestDoctorGivesEveryFailureAFix(t *testing.T) {
	t.Parallel()
	config := `
leds: {driver: file, path: $DIR/missing/frames, count: 3}
playback: {monitor: pulse}
mqtt: {broker: 'tcp://` + testbed.ReserveAddress(t) + `'}
sources:
  rtm: {library: $DIR/missing.so, app_id: abc}
  wyoming: {listen: 'unix://$DIR/missing/wyoming'}
  lva: {url: 'ws://` + testbed.ReserveAddress(t) + `'}`
	d := testbed.NewDaemon(t, config)
	stopped := doctorFails(t, d)
	d.Start()
	running := doctorFails(t, d)

	assert.Regexp(t, `FAIL +daemon +not running.*\n +fix: sudo systemctl enable --now agentd\n`, stopped)
	assert.Regexp(t, `ok +daemon`, running)
	for _, part := range []string{"leds", "playback", "mqtt", "rtm", "wyoming", "lva"} {
		assert.Regexp(t, `FAIL +`+part+` .*\n +fix: \S`, stopped)
		assert.Regexp(t, `FAIL +`+part+` .*\n +fix: \S`, running)
	}
}

func TestDoctorFailsUntilASourceHasSpoken(t *testing.T) {
	t.Parallel()
	d := testbed.StartDaemon(t, "")
	d.Send(`{"request":"test"}`, testbed.Flag(state.Listening, true), testbed.Flag(state.Listening, false))
	assert.Regexp(t, `FAIL +sources +no source has ever sent.*\n +fix: sudo agentd setup`, doctorFails(t, d))

	doctorPasses(t, d)
	d.Stop()
	d.Start()
	assert.True(t, d.Status().SourceSeen, "a restart forgot it")
}

func TestDoctorFailsBeforeAnyReplyIfNothingCouldHearOne(t *testing.T) {
	t.Parallel()
	const device = "card0/pcm0p"
	cards := testbed.NewSoundCards(t)
	d := testbed.StartDaemon(t, "playback: {alsa: {proc: "+cards.Proc+"}}")
	assert.Regexp(t, `FAIL +playback +no monitor can hear.*\n +fix: sudo agentd setup\n`, doctorFails(t, d))

	cards.Set(device, "RUNNING", 60)
	assert.Regexp(t, `FAIL +playback +a program holds the sound card open.*\n +fix: sudo agentd setup\n`, doctorFails(t, d))

	d.Dial().Send(`{"event_type":"playback.monitor","payload":{"monitor":"tap","sign":"opened"}}`)
	assert.Regexp(t, `ok +playback +can hear through tap`, doctorPasses(t, d))
}

func TestDoctorNoticesAnEditThatWasNotReloaded(t *testing.T) {
	t.Parallel()
	d := testbed.StartDaemon(t, "")
	before := d.Status().ConfigDigest
	d.WriteConfig("device: {id: hall}")
	assert.Regexp(t, `FAIL +config +the daemon is not running what is now in .*\n +fix: .*reload agentd`, doctorFails(t, d))

	d.Signal(syscall.SIGHUP)
	d.AwaitStatus(func(s protocol.Status) bool { return s.ConfigDigest != before })
	doctorPasses(t, d)

	d.WriteConfig("ledz: {}")
	assert.Regexp(t, `FAIL +config +\S+agentd.yaml:1: .*ledz.*\n +fix: .*\nok +daemon`, doctorFails(t, d))
}

func TestDoctorFindsTheRunningDaemonsConfig(t *testing.T) {
	t.Parallel()
	d := testbed.StartDaemon(t, "")
	d.Send(testbed.Flag(state.Listening, false))
	cmd := d.Command("doctor")
	cmd.Env = append(cmd.Env, "AGENTD_CONFIG=")
	result := testbed.Finish(t, cmd, nil)
	assert.Zero(t, result.Exit, result.Stdout)
	assert.Regexp(t, `ok +config +`+d.Config, result.Stdout)
}

func TestDoctorTakesTheDaemonsWord(t *testing.T) {
	t.Parallel()
	broker := testbed.StartMosquitto(t, testbed.MosquittoLogin(t, "kitchen", "hunter2")...)
	config := "mqtt: {broker: '" + broker.URL + "', username: kitchen, password_file: password}"
	credentials := func(password string) string {
		return "CREDENTIALS_DIRECTORY=" + filepath.Dir(testbed.WriteFile(t, "password", password))
	}

	t.Run("when only the daemon has the password", func(t *testing.T) {
		d := testbed.StartDaemon(t, config, credentials("hunter2"))
		d.AwaitStatus(func(s protocol.Status) bool { return s.MQTT.Connected })
		d.Env = nil
		assert.Regexp(t, `ok +mqtt +the daemon is connected`, doctorPasses(t, d))
	})
	t.Run("when only doctor has it", func(t *testing.T) {
		d := testbed.StartDaemon(t, config, credentials("wrong"))
		d.AwaitProblem("bad_login")
		d.Env = []string{credentials("hunter2")}
		report := doctorFails(t, d)
		assert.Regexp(t, `FAIL +mqtt .*refused the user name or password`, report)
		assert.NotContains(t, report, "hunter2")
	})
}

func TestDoctorShowsProblemsThatOnlyTheDaemonKnows(t *testing.T) {
	t.Parallel()
	d := testbed.StartDaemon(t, "")
	d.WriteConfig("state_dir: $DIR/other")
	require.NoError(t, os.Mkdir(filepath.Join(d.Dir, "other"), 0o700))
	d.Signal(syscall.SIGHUP)
	d.AwaitProblem("needs_restart")
	assert.Regexp(t, `FAIL +config +a reload cannot change`, doctorFails(t, d))
}

func TestDoctorGivesUpOnAFrozenDaemon(t *testing.T) {
	t.Parallel()
	d := testbed.StartDaemon(t, "")
	d.Signal(syscall.SIGSTOP)
	assert.Regexp(t, `FAIL +daemon .*no daemon answers there\n +fix: sudo systemctl restart agentd`, doctorFails(t, d))
}
