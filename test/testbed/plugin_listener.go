package testbed

import (
	"bufio"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"
)

// Listener stands in for the daemon where a test looks at the very lines that a client sends.
type Listener struct {
	Socket string
	t      testing.TB
	mu     sync.Mutex
	conns  []net.Conn
	lines  []Line
	open   int
}

// Line is a line from a client, and when it came.
type Line struct {
	Text string
	At   time.Time
}

// Sign is a monitor's sign, or empty for any other line.
func (l Line) Sign() string { return gjson.Get(l.Text, "payload.sign").Str }

// PlayedAt is when the line's last level is played.
func (l Line) PlayedAt() time.Time {
	return l.At.Add(time.Duration(gjson.Get(l.Text, "payload.ahead_ms").Int()) * time.Millisecond)
}

// Listen takes connections at the path until the test ends. Without a path, it picks one.
func Listen(t testing.TB, path string) *Listener {
	t.Helper()
	if path == "" {
		path = filepath.Join(ShortDir(t), "listener.sock")
	}
	require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o700))
	listener, err := net.Listen("unix", path)
	require.NoError(t, err)
	l := &Listener{Socket: path, t: t}
	t.Cleanup(func() {
		listener.Close()
		l.HangUp()
	})
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			l.locked(func() { l.conns, l.open = append(l.conns, conn), l.open+1 })
			go l.read(conn)
		}
	}()
	return l
}

func (l *Listener) locked(f func()) {
	l.mu.Lock()
	defer l.mu.Unlock()
	f()
}

func (l *Listener) read(conn net.Conn) {
	for scanner := bufio.NewScanner(conn); scanner.Scan(); {
		l.locked(func() { l.lines = append(l.lines, Line{scanner.Text(), time.Now()}) })
	}
	l.locked(func() { l.open-- })
}

// Tell sends a line to every client.
func (l *Listener) Tell(line string) {
	l.locked(func() {
		for _, conn := range l.conns {
			fmt.Fprintln(conn, line)
		}
	})
}

// HangUp ends every connection, and forgets the lines so far.
func (l *Listener) HangUp() {
	l.locked(func() {
		for _, conn := range l.conns {
			conn.Close()
		}
		l.conns, l.lines = nil, nil
	})
}

// Lines lists the lines with one of the signs, or all lines.
func (l *Listener) Lines(signs ...string) (lines []Line) {
	l.locked(func() { lines = slices.Clone(l.lines) })
	return slices.DeleteFunc(lines, func(line Line) bool { return len(signs) > 0 && !slices.Contains(signs, line.Sign()) })
}

// Await waits for the first line with the sign.
func (l *Listener) Await(sign string) Line {
	l.t.Helper()
	Until(l.t, func() bool { return len(l.Lines(sign)) > 0 }, func() string { return fmt.Sprintf("for %s in %v", sign, l.Signs()) })
	return l.Lines(sign)[0]
}

// AwaitGone waits until there has been a client and every client has hung up.
func (l *Listener) AwaitGone() {
	l.t.Helper()
	Until(l.t, func() (gone bool) {
		l.locked(func() { gone = len(l.conns) > 0 && l.open == 0 })
		return gone
	}, func() string { return "for the clients to come and go" })
}

// Signs lists the monitors' signs, with a run of levels as one.
func (l *Listener) Signs() (signs []string) {
	for _, line := range l.Lines() {
		if sign := line.Sign(); sign != "" && (sign != "levels" || len(signs) == 0 || signs[len(signs)-1] != sign) {
			signs = append(signs, sign)
		}
	}
	return signs
}

// Levels lists every level so far, in dBFS.
func (l *Listener) Levels() (levels []float64) {
	for _, line := range l.Lines("levels") {
		for _, level := range gjson.Get(line.Text, "payload.db").Array() {
			levels = append(levels, level.Num)
		}
	}
	return levels
}
