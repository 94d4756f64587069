package wyoming_test

import (
	"io"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"agentd/internal/health"
	"agentd/source"
	"agentd/source/wyoming"
	"agentd/test/testbed"
)

func runWyoming(t *testing.T, uri string) *testbed.SourceHost {
	r, _ := testbed.RunSource(t, func(host source.Host) *wyoming.Server { return wyoming.New(wyoming.Config{Listen: uri}, host) })
	return r
}

func socketPath(t *testing.T) string { return filepath.Join(testbed.ShortDir(t), "wyoming.sock") }

// awaitClosed returns once the listener has closed the connection.
func awaitClosed(t *testing.T, conn net.Conn) {
	t.Helper()
	require.NoError(t, conn.SetReadDeadline(time.Now().Add(testbed.Patience)))
	_, err := io.ReadAll(conn)
	require.NotErrorIs(t, err, os.ErrDeadlineExceeded)
}

func TestOnlyTheSatelliteIsTheLink(t *testing.T) {
	for _, uri := range []string{"tcp://" + testbed.ReserveAddress(t), "unix://" + socketPath(t)} {
		r := runWyoming(t, uri)
		visit := func(text string) {
			visitor := testbed.DialWyoming(t, uri)
			visitor.SendRaw(text)
			require.NoError(t, visitor.Conn.(interface{ CloseWrite() error }).CloseWrite())
			awaitClosed(t, visitor)
		}
		visit("")
		first := testbed.DialWyoming(t, uri)
		first.Send("detection")
		r.Await("wyoming.detection")

		visit(testbed.WyomingFrame("describe"))
		visit(testbed.WyomingFrame("transcribe"))
		first.Send("voice-stopped")
		r.Await("wyoming.detection", "wyoming.transcribe", "wyoming.voice-stopped")

		first.Close()
		r.Await("wyoming.detection", "wyoming.transcribe", "wyoming.voice-stopped", "gone")
		assert.Empty(t, r.Board.Problems())
	}
}

func TestOtherProtocolsAreClosedUnheard(t *testing.T) {
	uri := "tcp://" + testbed.ReserveAddress(t)
	r := runWyoming(t, uri)
	mute := testbed.WyomingFrame("pause-satellite")
	for _, opening := range []string{
		"POST / HTTP/1.1\r\nContent-Type: text/plain\r\n\r\n" + mute,
		"\r\nGET /" + mute + mute,
		"PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n" + mute,
		"SSH-2.0-OpenSSH_9.2\r\n" + mute,
		"\x16\x03\x01\x02\x00\x01", // TLS, which has no newline
	} {
		visitor := testbed.DialWyoming(t, uri)
		visitor.SendRaw(opening)
		awaitClosed(t, visitor)
	}
	assert.Contains(t, r.Log.String(), "does not speak the Wyoming protocol")

	testbed.DialWyoming(t, uri).SendRaw("\ufeff\r\n " + testbed.WyomingFrame("detection"))
	r.Await("wyoming.detection")
}

func TestIdleConnectionsCannotLockTheSatelliteOut(t *testing.T) {
	uri := "unix://" + socketPath(t)
	r := runWyoming(t, uri)
	first := testbed.DialWyoming(t, uri)
	first.Send("detection")
	r.Await("wyoming.detection")

	oldest := testbed.DialWyoming(t, uri)
	for range wyoming.MaxConnections {
		testbed.DialWyoming(t, uri)
	}
	awaitClosed(t, oldest)
	first.Send("transcribe")
	r.Await("wyoming.detection", "wyoming.transcribe")
	testbed.DialWyoming(t, uri).Send("played")
	r.Await("wyoming.detection", "wyoming.transcribe", "wyoming.played")
}

func TestBadFramesAreLoggedButCannotFloodTheLog(t *testing.T) {
	uri := "unix://" + socketPath(t)
	r := runWyoming(t, uri)
	huge := testbed.DialWyoming(t, uri)
	huge.SendRaw(`{"type":"transcript","data_length":4000000000}` + "\n")
	awaitClosed(t, huge)
	assert.Contains(t, r.Log.String(), "data_length: want 0 to 262144")

	testbed.DialWyoming(t, uri).SendRaw(strings.Repeat("{junk\n", 1000) + testbed.WyomingFrame("detection"))
	r.Await("wyoming.detection")
	assert.Equal(t, 10, strings.Count(r.Log.String(), "\n"))
}

func TestTranscriptsFollowTheHostOnOneConnection(t *testing.T) {
	uri := "unix://" + socketPath(t)
	r := runWyoming(t, uri)
	satellite := testbed.DialWyoming(t, uri)
	satellite.Send(transcript)
	r.Await("wyoming.transcript")
	r.Transcripts.Store(true)
	satellite.Send(transcript)
	r.Await("wyoming.transcript", "wyoming.transcript")
	assert.NotContains(t, string(r.Messages()[0].Echo()), "what time")
	assert.Contains(t, string(r.Messages()[1].Echo()), "what time")
}

func TestABusyPortIsReportedAndRetried(t *testing.T) {
	address := testbed.ReserveAddress(t)
	other, err := net.Listen("tcp", address)
	require.NoError(t, err)
	r := runWyoming(t, "tcp://"+address)
	r.AwaitProblem("address_in_use")

	other.Close()
	r.AwaitProblem("")
	testbed.DialWyoming(t, "tcp://"+address).Send("detection")
	r.Await("wyoming.detection")
}

func TestOnlyAStaleSocketIsReplaced(t *testing.T) {
	path := socketPath(t)
	other, err := net.ListenUnix("unix", &net.UnixAddr{Name: path})
	require.NoError(t, err)
	other.SetUnlinkOnClose(false)
	r := runWyoming(t, "unix://"+path)
	r.AwaitProblem("address_in_use")

	other.Close()
	r.AwaitProblem("")
	testbed.DialWyoming(t, "unix://"+path).Send("detection")
	r.Await("wyoming.detection")
	file, err := os.Stat(path)
	require.NoError(t, err)
	assert.Equal(t, os.FileMode(0o660), file.Mode().Perm())

	r.Stop()
	assert.NoFileExists(t, path)
	assert.Equal(t, []string{"wyoming.detection"}, r.Types(), "stopping is no lost link")

	require.NoError(t, os.WriteFile(path, []byte("notes"), 0o600))
	runWyoming(t, "unix://"+path).AwaitProblem("cannot_listen")
	notes, err := os.ReadFile(path)
	require.NoError(t, err)
	assert.Equal(t, "notes", string(notes))
}

func TestCheckWyomingLeavesTheDaemonAlone(t *testing.T) {
	for _, uri := range []string{"tcp://" + testbed.ReserveAddress(t), "unix://" + socketPath(t)} {
		summary, err := wyoming.Check(t.Context(), wyoming.Config{Listen: uri})
		require.NoError(t, err)
		assert.Contains(t, summary, "is free")

		r := runWyoming(t, uri)
		sat := testbed.DialWyoming(t, uri)
		sat.Send("detection")
		summary, err = wyoming.Check(t.Context(), wyoming.Config{Listen: uri})
		require.NoError(t, err)
		assert.Contains(t, summary, "has a listener")
		sat.Send("transcribe")
		r.Await("wyoming.detection", "wyoming.transcribe")
	}
	for _, path := range []string{filepath.Join(socketPath(t), "no folder"), testbed.WriteFile(t, "file", "")} {
		_, err := wyoming.Check(t.Context(), wyoming.Config{Listen: "unix://" + path})
		require.Error(t, err)
		assert.Equal(t, "cannot_listen", health.AsProblem(err).Code)
	}
}
