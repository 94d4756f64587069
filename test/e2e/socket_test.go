package e2e

import (
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"agentd/daemon/socket"
	"agentd/protocol"
	"agentd/state"
	"agentd/test/testbed"
)

const (
	linkUpLine   = `{"event_type":"link.connected","payload":{"value":true}}`
	linkDownLine = `{"event_type":"link.connected","payload":{"value":false}}`
	mutedLine    = `{"event_type":"device.muted","payload":{"value":true}}`
	unmutedLine  = `{"event_type":"device.muted","payload":{"value":false}}`
	watchRequest = `{"request":"watch"}`
)

// padLine makes a line exactly size bytes long, with a field that nothing reads.
func padLine(line string, size int) string {
	const field = `{"padding":"%s",`
	return fmt.Sprintf(field, strings.Repeat("x", size-len(line)-len(field)+3)) + line[1:]
}

func awaitClients(d *testbed.Daemon, others int) protocol.Status {
	return d.AwaitStatus(func(s protocol.Status) bool { return s.Socket.Clients == others+1 })
}

func TestBadLinesHarmNeitherTheConnectionNorTheState(t *testing.T) {
	d := testbed.StartDaemon(t, "")
	conn := d.Dial()
	conn.Send(testbed.Flag(state.Listening, true))
	bad := map[string]string{
		`{"event_type":`: "malformed JSON",
		"\xff\x00":       "malformed JSON",
		`"text"`:         "want a JSON object",
		`{"event_type":"state.listening","payload":{}}`:                   "payload.value: missing",
		`{"event_type":"state.listening","payload":{"value":"false"}}`:    "payload.value: want true or false",
		`{"request":"reboot"}`:                                            "request: unknown",
		`{"request":"rtm.leave"}`:                                         "no RTM login",
		padLine(testbed.Flag(state.Listening, false), protocol.MaxLine+1): "line too long",
	}
	for line, cause := range bad {
		conn.Post(line)
		assert.Contains(t, conn.ReadLine(), cause)
	}
	conn.Send(`{"event_type":"something.new"}`, "", "\ufeff"+padLine(mutedLine, protocol.MaxLine-3)+"\r")

	status := conn.Status()
	assert.Equal(t, state.Listening, status.State.State)
	assert.True(t, status.Muted)
	assert.EqualValues(t, len(bad), status.Socket.Rejected)
	assert.EqualValues(t, 1, status.Socket.Unknown)
}

func TestClientsThatNeverReadSlowNobody(t *testing.T) {
	d := testbed.StartDaemon(t, "")
	d.Dial().Post(watchRequest)
	d.Dial().Post(strings.Repeat("nonsense\n", 30_000))
	events := d.Watch()
	conn := d.Dial()
	for range 20 {
		conn.Send(strings.Repeat(mutedLine+"\n"+unmutedLine+"\n", 500))
	}
	conn.Send(testbed.Flag(state.Listening, true))
	assert.EqualValues(t, 20_001, events.Await(state.ListeningStarted).Seq)
	assert.Len(t, events.Events(), 20_001)
	assert.Positive(t, d.Status().Socket.Dropped)
	assert.Less(t, strings.Count(d.Log.String(), "\n"), 200, "the log is rate-limited")
}

func TestOnlyTheLinksOwnerTakesItAwayByHangingUp(t *testing.T) {
	d := testbed.StartDaemon(t, "")
	owner := d.Dial()
	owner.Send(linkUpLine)
	d.Send(testbed.Flag(state.Listening, true))
	assert.Equal(t, state.Listening, awaitClients(d, 1).State.State)
	owner.Close()
	assert.Equal(t, state.Listening, awaitClients(d, 0).State.State, "the script's microphone is still open")
	d.Send(testbed.Flag(state.Listening, false))
	d.AwaitState(state.Offline)
}

func TestAnAppThatReconnectsBeforeItsOldConnectionEndsStaysOnline(t *testing.T) {
	d := testbed.StartDaemon(t, "")
	old, fresh := d.Dial(), d.Dial()
	old.Send(linkUpLine, testbed.Flag(state.Listening, true))
	fresh.Send(linkUpLine)
	old.Close()
	assert.Equal(t, state.Idle, awaitClients(d, 1).State.State)
}

func TestOneAppLosingItsLinkLeavesAnothersTurnAlone(t *testing.T) {
	d := testbed.StartDaemon(t, "")
	first, second := d.Dial(), d.Dial()
	first.Send(linkUpLine, testbed.Flag(state.Listening, true))
	second.Send(linkUpLine, testbed.Flag(state.Thinking, false), strings.Replace(linkUpLine, "true", "false", 1))
	assert.Equal(t, state.Listening, d.Status().State.State)
}

func TestAWatcherMayCloseItsSendingHalf(t *testing.T) {
	d := testbed.StartDaemon(t, "")
	conn := d.Dial()
	conn.Send(watchRequest)
	require.NoError(t, conn.CloseWrite())
	d.Send(mutedLine)
	assert.Contains(t, conn.ReadLine(), `"event_type":"muted"`)
	conn.Close()
	assert.Zero(t, awaitClients(d, 0).Socket.Watchers)
}

func TestClientsPastTheLimitAreToldSo(t *testing.T) {
	d := testbed.StartDaemon(t, "")
	first := d.Dial()
	testbed.Until(t, func() bool { return first.Status().Socket.Clients == 1 }, func() string { return "for the others to leave" })
	var others crowd
	for clients := 1; clients < socket.MaxClients; clients++ {
		others.conns = append(others.conns, d.Dial())
	}
	refusal, err := io.ReadAll(d.Dial())
	require.NoError(t, err)
	assert.Contains(t, string(refusal), "too many clients")
	assert.Contains(t, d.Run("status").Stderr, "too many clients")
	assert.Contains(t, d.Run("send", mutedLine).Stderr, "too many clients")
	first.Send(mutedLine)

	others.conns[0].Close()
	testbed.Until(t, func() bool { return first.Status().Socket.Clients < socket.MaxClients }, func() string { return "for a free place" })
	d.AwaitProblem("too_many_clients")
	others.leave()
	d.AwaitStatus(func(s protocol.Status) bool { return len(s.Problems) == 0 })
}

func TestOneDaemonToASocket(t *testing.T) {
	d := testbed.StartDaemon(t, "")
	info, err := os.Stat(d.Socket)
	require.NoError(t, err)
	assert.Equal(t, os.FileMode(0o660), info.Mode().Perm())
	d.Send(testbed.Flag(state.Listening, true))
	d.AwaitLit(true)

	second := d.Run("run")
	assert.Equal(t, 1, second.Exit)
	assert.Contains(t, second.Stderr, "another agentd is already running")
	d.AwaitState(state.Listening)

	d.Kill()
	require.FileExists(t, d.Socket)
	d.Start()
	d.AwaitLit(false)
}

func TestAFileInTheSocketsPlaceIsLeftAlone(t *testing.T) {
	d := testbed.NewDaemon(t, "")
	require.NoError(t, os.WriteFile(d.Socket, []byte("notes"), 0o644))
	assert.Contains(t, d.Run("run").Stderr, "is not a socket")
	assert.FileExists(t, d.Socket)
}

func TestStoppingEndsTheTurnAndDarkensTheLEDs(t *testing.T) {
	d := testbed.StartDaemon(t, "")
	events := d.Watch()
	d.Send(testbed.Flag(state.Speaking, true))
	d.AwaitLit(true)
	d.Stop()
	assert.Equal(t, state.Offline, events.Await(state.SpeakingEnded).State)
	frames := d.Frames()
	assert.False(t, frames[0].Lit())
	assert.False(t, frames[len(frames)-1].Lit())
	assert.NoFileExists(t, d.Socket)
}

func TestALostSocketFileIsMadeAgain(t *testing.T) {
	d := testbed.NewDaemon(t, "socket: $DIR/run/agentd.sock")
	d.Socket = filepath.Join(d.Dir, "run", "agentd.sock")
	d.Start()
	old := d.Dial()
	old.Status()
	for name, lose := range map[string]func() error{
		"deleted":        func() error { return os.Remove(d.Socket) },
		"moved":          func() error { return os.Rename(d.Socket, filepath.Join(d.Dir, "moved")) },
		"folder deleted": func() error { return os.RemoveAll(filepath.Dir(d.Socket)) },
		"folder moved":   func() error { return os.Rename(filepath.Dir(d.Socket), filepath.Join(d.Dir, "old")) },
	} {
		require.NoError(t, lose())
		awaitSocket(t, d.Socket, name)
		assert.Empty(t, d.Status().Problems)
	}
	d.Log.Await(t, "made again")
	old.Send(mutedLine)
	d.Stop()
	assert.NoFileExists(t, d.Socket)
}

func awaitSocket(t *testing.T, path, why string) {
	testbed.Until(t, func() bool {
		conn, err := net.Dial("unix", path)
		return err == nil && conn.Close() == nil
	}, func() string { return "for the socket after it was " + why })
}

func TestASocketFromSystemdIsMadeAgainAsItWas(t *testing.T) {
	d := testbed.NewDaemon(t, "")
	_, monitors := d.StartActivated()
	before, err := os.Stat(monitors)
	require.NoError(t, err)
	require.NoError(t, os.Remove(monitors))
	d.Log.Await(t, "made again")
	after, err := os.Stat(monitors)
	require.NoError(t, err)
	assert.Equal(t, before.Mode(), after.Mode())
	conn := testbed.Dial(t, monitors)
	conn.Post(mutedLine)
	assert.Contains(t, conn.ReadLine(), "takes only")
}

func TestAReplacedSocketFileIsAProblemUntilItsPlaceIsFree(t *testing.T) {
	d := testbed.StartDaemon(t, "")
	conn := d.Dial()
	conn.Status()
	replace := func() {
		notes := filepath.Join(d.Dir, "notes")
		require.NoError(t, os.WriteFile(notes, nil, 0o644))
		require.NoError(t, os.Rename(notes, d.Socket))
		testbed.Until(t, func() bool { return len(conn.Status().Problems) > 0 }, func() string { return "for the problem" })
	}
	replace()
	assert.Equal(t, "socket_lost", conn.Status().Problems[0].Code)
	require.NoError(t, os.Remove(d.Socket))
	awaitSocket(t, d.Socket, "replaced")
	d.AwaitStatus(func(s protocol.Status) bool { return len(s.Problems) == 0 })

	replace()
	d.Stop()
	assert.FileExists(t, d.Socket, "it is not the daemon's to remove")
}

func TestSendNamesUnknownTypesOnceAndVendorsEventsNever(t *testing.T) {
	d := testbed.StartDaemon(t, "")
	result := d.Run("send", mutedLine, `{"event_type":"state.speeking"}`, `{"event_type":"state.speeking"}`, `{"state":"speaking"}`,
		`{"event_type":"openai","payload":{"type":"rate_limits.updated"}}`, `{"type":1999}`, `{"eventType":"NEW"}`,
		`{"publisher":"p","message":"{\"object\":\"new\"}"}`, `{"event_type":"rtc.stream_message","payload":{"value":"{}"}}`)
	assert.Equal(t, testbed.Result{Stderr: `message 2: ignored: the daemon does not know the type "state.speeking"` + "\n" +
		"message 4: ignored: it has no event_type\n"}, result)
	assert.EqualValues(t, 8, d.Status().Socket.Unknown)
}
