package relay

import (
	"bufio"
	"fmt"
	"io"
	"io/fs"
	"log/slog"
	"net"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"agentd/playback"
	"agentd/protocol"
	"agentd/protocol/problem"
	"agentd/test/testbed"
)

const idleOrder = `{"levels":false,"sink":"","application":""}`

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// daemon is the other end of a relay's socket. The tests in e2e use the real one.
type daemon struct {
	t        *testing.T
	listener *net.UnixListener
	log      *testbed.Output
	conn     net.Conn
	lines    *bufio.Scanner
}

func listen(t *testing.T, path string) *net.UnixListener {
	listener, err := net.ListenUnix("unix", &net.UnixAddr{Name: path, Net: "unix"})
	require.NoError(t, err)
	t.Cleanup(func() { listener.Close() })
	require.NoError(t, listener.SetDeadline(time.Now().Add(testbed.Patience)))
	return listener
}

func start(t *testing.T, server string) *daemon {
	t.Setenv("PULSE_SERVER", server)
	path := filepath.Join(testbed.ShortDir(t), "monitor.sock")
	d := &daemon{t: t, listener: listen(t, path), log: new(testbed.Output)}
	var running sync.WaitGroup
	running.Go(func() { Run(t.Context(), path, slog.New(slog.NewTextHandler(d.log, nil))) })
	t.Cleanup(running.Wait)
	return d
}

// accept hangs up on the relay, takes its next connection, and answers the request.
func (d *daemon) accept(answer string) {
	if d.conn != nil {
		d.conn.Close()
	}
	conn, err := d.listener.Accept()
	require.NoError(d.t, err)
	d.t.Cleanup(func() { conn.Close() })
	require.NoError(d.t, conn.SetDeadline(time.Now().Add(testbed.Patience)))
	d.conn, d.lines = conn, bufio.NewScanner(conn)
	require.True(d.t, d.lines.Scan())
	require.JSONEq(d.t, `{"request":"monitor"}`, d.lines.Text())
	fmt.Fprintln(conn, answer)
}

func (d *daemon) expect(sign playback.Sign) playback.Observation {
	d.t.Helper()
	require.True(d.t, d.lines.Scan(), "no %s", sign)
	line, err := protocol.Parse(d.lines.Text())
	require.NoError(d.t, err)
	o, err := playback.DecodeLine(line)
	require.NoError(d.t, err)
	require.Equal(d.t, sign, o.Sign)
	return o
}

func TestANewConnectionIsToldTheOpenStreamsAndTheirAge(t *testing.T) {
	server, tone := testbed.StartPulseAudio(t), testbed.Tone(t, time.Minute).Path
	d := start(t, server.Address)
	d.accept(idleOrder)
	d.expect(playback.Ready)
	ended := server.Play(tone)
	d.expect(playback.Opened)
	ended.Stop()
	d.expect(playback.Closed)
	began := time.Now()
	server.Play(tone)
	stream := d.expect(playback.Opened).Stream
	opened := time.Now()

	time.Sleep(300 * time.Millisecond)
	hungUp := time.Now()
	d.accept(`{"levels":true,"sink":"","application":""}`)
	d.expect(playback.Ready)
	again := d.expect(playback.Opened)
	assert.Equal(t, stream, again.Stream)
	assert.WithinRange(t, began.Add(again.Age), began.Add(hungUp.Sub(opened).Truncate(time.Millisecond)), time.Now()) // A line has whole milliseconds.
	assert.Equal(t, stream, d.expect(playback.Levels).Stream)
}

// Connecting would start a server that systemd activates by its socket.
func TestTheSoundServerIsLeftAloneUntilADaemonTakesTheMonitor(t *testing.T) {
	server := listen(t, filepath.Join(testbed.ShortDir(t), "native"))
	d := start(t, server.Addr().String())
	for _, answer := range []string{`{"error":"request: unknown\u001b[2J","line":1}`, "220 ready", `{"levels":"yes"}`} {
		d.accept(answer)
		_, err := io.ReadAll(d.conn)
		require.NoError(t, err, "the relay hangs up")
	}
	assert.Equal(t, 1, strings.Count(d.log.String(), "code=daemon_refused"))
	assert.Contains(t, d.log.String(), `request: unknown\x1b[2J`)
	require.NoError(t, server.SetDeadline(time.Now().Add(firstRetry)))
	_, err := server.Accept()
	require.ErrorIs(t, err, os.ErrDeadlineExceeded)

	d.accept(idleOrder)
	require.NoError(t, server.SetDeadline(time.Now().Add(testbed.Patience)))
	conn, err := server.Accept()
	require.NoError(t, err)
	conn.Close()
}

func TestAUserWhoIsNotAllowedIsToldTheGroup(t *testing.T) {
	r, denied := relay{path: testbed.WriteFile(t, "monitor.sock", "")}, &net.OpError{Op: "dial", Err: fs.ErrPermission}
	assert.ErrorIs(t, r.problem(denied), problem.NoDaemon, "a new socket has yet to get its group")
	require.NoError(t, os.Chtimes(r.path, time.Time{}, time.Now().Add(-time.Minute)))
	assert.ErrorContains(t, r.problem(denied), "adduser $USER audio")
}

func TestAWatchSignalsItsOwnFileAlsoInAFolderThatComesLater(t *testing.T) {
	folder := filepath.Join(testbed.ShortDir(t), "run")
	path := filepath.Join(folder, "monitor.sock")
	w := watchFile(path)
	defer w.close()
	signalled := func() bool { return len(w.changed) > 0 }
	w.renew()
	require.NoError(t, os.Mkdir(folder, 0o700))
	w.renew()

	listen(t, filepath.Join(folder, "other.sock"))
	assert.Never(t, signalled, 100*time.Millisecond, 10*time.Millisecond)
	listen(t, path)
	require.Eventually(t, signalled, testbed.Patience, time.Millisecond)
	<-w.changed
	require.NoError(t, os.Chmod(path, 0o660))
	require.Eventually(t, signalled, testbed.Patience, time.Millisecond)
}
