package relay

import (
	"maps"
	"net"
	"slices"
	"sync"
	"time"

	"agentd/internal/rawio"
	"agentd/playback"
)

const (
	// socketBuffer holds about a dozen lines, so that a frozen daemon that resumes finds no long run of stale levels.
	socketBuffer = 4 << 10
	// writeTimeout is how long a daemon may leave that buffer full before it counts as frozen.
	writeTimeout = time.Second
)

// reporter passes observations on to the daemon, and remembers what a new connection has to be told.
type reporter struct {
	mu     sync.Mutex
	conn   *net.UnixConn
	levels bool
	line   []byte

	// openedAt has each stream that is open. It is nil unless the sound server is ready.
	openedAt map[uint32]time.Time
}

func (r *reporter) observe(o playback.Observation) {
	r.mu.Lock()
	defer r.mu.Unlock()
	switch o.Sign {
	case playback.Ready:
		r.openedAt = map[uint32]time.Time{}
	case playback.Lost:
		r.openedAt = nil
	case playback.Opened:
		r.openedAt[o.Stream] = time.Now().Add(-o.Age)
	case playback.Closed:
		delete(r.openedAt, o.Stream)
	}
	if o.Sign != playback.Levels || r.levels {
		r.send(o)
	}
}

// sendLevels says whether the daemon wants them. A slow sink's levels still come for a while after recording stops.
func (r *reporter) sendLevels(on bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.levels = on
}

// connect tells a new connection whether the server is ready, and which streams are open.
func (r *reporter) connect(conn *net.UnixConn) {
	r.mu.Lock()
	defer r.mu.Unlock()
	_ = conn.SetWriteBuffer(socketBuffer) // If this fails, the default size still bounds it.
	r.conn = conn
	if r.openedAt != nil {
		r.send(playback.Observation{Monitor: playback.Pulse, Sign: playback.Ready})
	}
	for _, stream := range slices.Sorted(maps.Keys(r.openedAt)) {
		age := min(time.Since(r.openedAt[stream]), playback.UnknownAge)
		r.send(playback.Observation{Monitor: playback.Pulse, Sign: playback.Opened, Stream: stream, Age: age})
	}
}

func (r *reporter) disconnect() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.conn = nil
}

// send hangs up if the daemon does not take the line. The relay then stops recording, and connects afresh.
func (r *reporter) send(o playback.Observation) {
	if r.conn == nil {
		return
	}
	r.line = append(playback.AppendLine(r.line[:0], o), '\n')
	_ = r.conn.SetWriteDeadline(time.Now().Add(writeTimeout)) // This fails only on a closed connection, where the write fails too.
	if _, err := rawio.New(r.conn).Write(r.line); err != nil {
		r.conn.Close()
		r.conn = nil
	}
}
