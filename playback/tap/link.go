package tap

import (
	"errors"
	"io"
	"net"
	"os"
	"syscall"
	"time"

	"agentd/internal/rawio"
	"agentd/playback"
)

const (
	redialEvery = 250 * time.Millisecond
	// writeTimeout is how long a line may wait for a daemon that is not reading.
	writeTimeout = 50 * time.Millisecond
	// socketBuffer holds about a dozen lines, so that a frozen daemon that resumes finds no long run of stale levels.
	socketBuffer = 4 << 10
)

// link reports the tap's one stream to the daemon, and reconnects when that restarts.
type link struct {
	dial   func() (net.Conn, error)
	conn   net.Conn
	dialed time.Time
	// since is when the stream opened, or zero while it is closed.
	since time.Time
	// sentReady and sentOpened are what this connection has been told.
	sentReady, sentOpened bool
	line                  []byte
}

func (l *link) connect() bool {
	if l.conn == nil && time.Since(l.dialed) >= redialEvery {
		l.dialed = time.Now()
		conn, err := l.dial()
		if err != nil {
			return false
		}
		if socket, ok := conn.(interface{ SetWriteBuffer(int) error }); ok {
			_ = socket.SetWriteBuffer(socketBuffer)
		}
		l.conn = conn
	}
	if l.conn != nil && !l.sentReady {
		l.sentReady = l.send(playback.Observation{Sign: playback.Ready})
	}
	return l.sentReady
}

func (l *link) hangUp() {
	if l.conn != nil {
		l.conn.Close()
	}
	l.conn, l.sentReady, l.sentOpened = nil, false, false
}

func (l *link) levels(peaks []float32) {
	if len(peaks) == 0 {
		return
	}
	if l.since.IsZero() {
		l.since = time.Now().Add(-span(len(peaks)))
	}
	// Only a write finds out that the daemon has restarted, and the new one should get these levels.
	if !l.sendLevels(peaks) && l.conn == nil {
		l.sendLevels(peaks)
	}
}

func (l *link) sendLevels(peaks []float32) bool {
	if l.connect() && !l.sentOpened {
		l.sentOpened = l.send(playback.Observation{Sign: playback.Opened, Age: time.Since(l.since)})
	}
	return l.sentOpened && l.send(playback.Observation{Sign: playback.Levels, Peaks: peaks})
}

func (l *link) closeStream() {
	if l.sentOpened && !l.send(playback.Observation{Sign: playback.Closed}) {
		l.hangUp() // The daemon takes a hang-up as a closed stream too.
	}
	l.since, l.sentOpened = time.Time{}, false
}

// send keeps the connection to a daemon that is only slow, since hanging up would end the reply.
func (l *link) send(o playback.Observation) bool {
	o.Monitor, o.Stream = playback.Tap, 1
	l.line = append(playback.AppendLine(l.line[:0], o), '\n')
	_ = l.conn.SetWriteDeadline(time.Now().Add(writeTimeout))
	var out io.Writer = l.conn
	if socket, ok := l.conn.(syscall.Conn); ok {
		out = rawio.New(socket)
	}
	n, err := out.Write(l.line)
	_ = l.conn.SetWriteDeadline(time.Time{}) // A deadline that is left wakes the process when it passes.
	if err != nil && (n > 0 || !errors.Is(err, os.ErrDeadlineExceeded)) {
		l.hangUp()
	}
	return err == nil
}
