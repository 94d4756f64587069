package testbed

import (
	"bufio"
	"encoding/json"
	"fmt"
	"net"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"agentd/protocol"
	"agentd/state"
)

// Flag is the line that sets listening, thinking or speaking.
func Flag(flag state.State, on bool) string {
	return fmt.Sprintf(`{"event_type":"state.%s","payload":{"value":%t}}`, flag, on)
}

// Conn is one connection to the daemon's socket.
type Conn struct {
	*net.UnixConn
	t      testing.TB
	reader *bufio.Reader
}

// Dial connects until the test ends, or Close.
func (d *Daemon) Dial() *Conn {
	d.t.Helper()
	return Dial(d.t, d.Socket)
}

// Dial connects to a socket until the test ends, or Close.
func Dial(t testing.TB, path string) *Conn {
	t.Helper()
	conn, err := net.DialUnix("unix", nil, &net.UnixAddr{Name: path, Net: "unix"})
	require.NoError(t, err)
	t.Cleanup(func() { conn.Close() })
	return &Conn{conn, t, bufio.NewReader(conn)}
}

// Post writes lines, and waits for nothing.
func (c *Conn) Post(lines ...string) {
	c.t.Helper()
	_, err := c.Write([]byte(strings.Join(lines, "\n") + "\n"))
	require.NoError(c.t, err)
}

// Send writes lines, and requires that the daemon has accepted them all.
func (c *Conn) Send(lines ...string) {
	c.t.Helper()
	c.Post(lines...)
	c.Status()
}

// ReadLine reads the daemon's next line.
func (c *Conn) ReadLine() string {
	c.t.Helper()
	require.NoError(c.t, c.SetReadDeadline(time.Now().Add(Patience)))
	line, err := c.reader.ReadString('\n')
	require.NoError(c.t, err)
	return line
}

// Status asks for the status, and requires that no rejection comes before it.
func (c *Conn) Status() protocol.Status {
	c.t.Helper()
	c.Post(`{"request":"status"}`)
	line := c.ReadLine()
	require.False(c.t, strings.HasPrefix(line, `{"error"`), line)
	var status protocol.Status
	require.NoError(c.t, json.Unmarshal([]byte(line), &status))
	return status
}

// Event is an event, and when the watcher received it.
type Event struct {
	protocol.Event
	Received time.Time
}

// Watcher collects events.
type Watcher struct {
	t      testing.TB
	mu     sync.Mutex
	events []Event
	next   int
}

// Watch collects every event from now on.
func (d *Daemon) Watch() *Watcher {
	d.t.Helper()
	conn, w := d.Dial(), &Watcher{t: d.t}
	// The status that follows the request shows that the daemon has taken it.
	conn.Post(`{"request":"watch"}`, `{"request":"status"}`)
	for w.add(conn.ReadLine()) {
		continue
	}
	require.NoError(d.t, conn.SetReadDeadline(time.Time{}))
	go func() {
		for scanner := bufio.NewScanner(conn.reader); scanner.Scan(); {
			w.add(scanner.Text())
		}
	}()
	return w
}

func (w *Watcher) add(line string) (isEvent bool) {
	event := Event{Received: time.Now()}
	if json.Unmarshal([]byte(line), &event.Event) != nil || event.Type == "" {
		return false
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	w.events = append(w.events, event)
	return true
}

// Events lists the events so far.
func (w *Watcher) Events() []Event {
	w.mu.Lock()
	defer w.mu.Unlock()
	return slices.Clone(w.events)
}

// Types lists the type of each event so far.
func (w *Watcher) Types() []state.EventType {
	var types []state.EventType
	for _, event := range w.Events() {
		types = append(types, event.Type)
	}
	return types
}

// Await waits for an event of this type, after the one that the last Await returned.
func (w *Watcher) Await(want state.EventType) (found Event) {
	w.t.Helper()
	Until(w.t, func() bool {
		w.mu.Lock()
		defer w.mu.Unlock()
		i := slices.IndexFunc(w.events[w.next:], func(event Event) bool { return event.Type == want })
		if i >= 0 {
			found = w.events[w.next+i]
			w.next += i + 1
		}
		return i >= 0
	}, func() string { return fmt.Sprintf("for %s; the events were %v", want, w.Types()) })
	return found
}
