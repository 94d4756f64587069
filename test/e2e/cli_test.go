package e2e

import (
	"encoding/json"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"agentd/protocol"
	"agentd/state"
	"agentd/test/testbed"
)

// background starts a command, and returns what it prints and a function that stops it as Ctrl-C does.
func background(t *testing.T, cmd *exec.Cmd) (*testbed.Output, func()) {
	t.Helper()
	out := new(testbed.Output)
	cmd.Stdout, cmd.Stderr = out, out
	require.NoError(t, cmd.Start())
	t.Cleanup(func() { _ = cmd.Process.Kill() })
	return out, func() {
		require.NoError(t, cmd.Process.Signal(os.Interrupt))
		require.NoError(t, cmd.Wait(), out)
	}
}

func TestSendTakesJSONAsPeopleWriteIt(t *testing.T) {
	d := testbed.StartDaemon(t, "")
	events := d.Watch()
	assert.Equal(t, testbed.Result{}, d.Run("send", mutedLine, unmutedLine))
	pretty := "\ufeff{\r\n  \"event_type\": \"state.listening\",\r\n  \"payload\": {\r\n    \"value\": true\r\n  }\r\n}\r\n\r\n" + mutedLine
	assert.Equal(t, testbed.Result{}, testbed.Finish(t, d.Command("send"), strings.NewReader(pretty)))
	events.Await(state.ListeningStarted)
	events.Await(state.Muted)
	assert.Equal(t, []state.EventType{state.Muted, state.Unmuted, state.ListeningStarted, state.Muted}, events.Types())

	assert.Contains(t, d.Run("send", `{"request":"status"}`).Stdout, `"state":"listening"`)
}

func TestSendNamesEachBadMessageAndSendsTheRest(t *testing.T) {
	d := testbed.StartDaemon(t, "")
	input := strings.Join([]string{
		mutedLine,
		"{\n  \"payload\": oops,\n  \"more\": {}\n}",
		`{"event_type":"state.thinking"}`,
		padLine(unmutedLine, 2<<20),
		`{"cut":`,
		testbed.Flag(state.Listening, true),
		testbed.Flag(state.Listening, true),
	}, "\n")
	result := testbed.Finish(t, d.Command("send"), strings.NewReader(input))
	assert.Equal(t, 1, result.Exit)
	for _, want := range []string{"message 2: malformed JSON", "message 3: payload", "message 4: too long", "message 5: malformed JSON", "4 of 7 messages rejected"} {
		assert.Contains(t, result.Stderr, want)
	}
	status := d.Status()
	assert.Equal(t, state.Listening, status.State.State)
	assert.True(t, status.Muted)
}

func TestStatusAndWatch(t *testing.T) {
	d := testbed.StartDaemon(t, "")
	forPeople, stopFirst := background(t, d.Command("watch"))
	asJSON, stopSecond := background(t, d.Command("watch", "--json"))
	d.AwaitStatus(func(s protocol.Status) bool { return s.Socket.Watchers == 2 })
	d.Send(mutedLine, testbed.Flag(state.Thinking, true), `{"object":"message.error","module":"llm","code":500,"message":"\u001b[2Jboom"}`)

	forPeople.Await(t, "boom")
	assert.NotContains(t, forPeople.String(), "\x1b")
	asJSON.Await(t, "boom")
	assert.Regexp(t, `(?m)^\{"event_type":"thinking_started","state":"thinking","at":"[-0-9]+T[:0-9]+\.\d{3}Z","seq":2\}$`, asJSON.String())
	stopFirst()
	stopSecond()

	assert.Contains(t, d.Run("status").Stdout, "thinking and muted")
	var status protocol.Status
	require.NoError(t, json.Unmarshal([]byte(testbed.Agentd(t, "status", "--json", "--socket", d.Socket).Stdout), &status))
	assert.EqualValues(t, 3, status.Seq)
}

func TestCommandsSayWhyTheyFail(t *testing.T) {
	bad := testbed.WriteFile(t, "agentd.yaml", "mqtt:\n  brokr: x\n")
	for _, c := range []struct {
		args  []string
		exit  int
		cause string
	}{
		{[]string{"check", "--config", bad}, 78, bad + `:2: unknown key "mqtt.brokr"; did you mean "broker"?`},
		{[]string{"run", "--config", bad + ".missing"}, 78, "no such file"},
		{[]string{"status"}, 1, "no daemon is answering"},
		{[]string{"statsu"}, 1, "status"},
		{[]string{"leds", "on"}, 1, "unknown command"},
		{[]string{"replay"}, 1, "usage: agentd replay FILE"},
	} {
		result := testbed.Agentd(t, c.args...)
		assert.Equal(t, c.exit, result.Exit, c.args)
		assert.Contains(t, result.Stderr, c.cause)
	}
}

func TestCheckPassesALikelySlipWithAWarning(t *testing.T) {
	file := testbed.WriteFile(t, "agentd.yaml", "mqtt:\n  broker: ha:8123\n")
	checked := testbed.Agentd(t, "check", "--config", file)
	assert.Zero(t, checked.Exit)
	assert.Contains(t, checked.Stderr, "agentd: warning: "+file+":2: mqtt.broker: 8123 is the port of Home Assistant's web page")
}

func TestCheckTouchesNothing(t *testing.T) {
	d := testbed.NewDaemon(t, "")
	checked := d.Run("check")
	assert.Equal(t, testbed.Result{Stdout: checked.Stdout}, checked)
	assert.Regexp(t, "^"+regexp.QuoteMeta(d.Config)+": ok\ndevice: id ", checked.Stdout)
	assert.Contains(t, checked.Stdout, "\nmqtt: off\n")
	files, err := os.ReadDir(d.Dir)
	require.NoError(t, err)
	assert.Len(t, files, 1)
	assert.Regexp(t, `^agentd \d+\.\d+\.\d+`, d.Run("version").Stdout)
}

func TestTheDemoNeedsNothingAndMakesItsPoint(t *testing.T) {
	d := testbed.NewDaemon(t, "", "PATH=")
	result := d.Run("demo", "--config", d.Config)
	require.Equal(t, 0, result.Exit, result.Stderr)
	assert.NotContains(t, result.Stdout, "\x1b")

	const tail = `"done" here.*stops here.*speaking_ended  ended_by=silence`
	assert.Regexp(t, regexp.MustCompile(`(?s)`+tail+`.*`+tail+`.*interrupted.*speaking_ended  ended_by=interrupt`), result.Stdout)
	assert.Regexp(t, `(?s)timer_started.*timer_ringing.*timer_stop_requested.*volume_changed.*Notices.*light up.*go dark`, result.Stdout)
	frames := d.Frames()
	assert.Greater(t, len(frames), 10)
	assert.False(t, frames[len(frames)-1].Lit())
}
