package socket

import (
	"net"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sys/unix"
)

const (
	// maxBacklog is how many bytes may wait for a client to read them. Beyond it, the oldest lines are dropped.
	maxBacklog = 1 << 20
	// maxWrite bounds what the writer holds while it waits on a client.
	maxWrite = 32 << 10
	// flushTimeout is how long a client that has sent its last line may take to read its answers.
	flushTimeout = 5 * time.Second
)

// Client is one connection.
type Client struct {
	ID uint32
	// LevelsOnly is set for a client of the monitor socket.
	LevelsOnly bool

	server *Server
	conn   *net.UnixConn
	gone   atomic.Bool

	mu      sync.Mutex
	backlog [][]byte
	bytes   int
	drained chan struct{} // set while the writer runs, and closed when it stops
}

// Send queues a line, which must not change afterwards. It never blocks.
func (c *Client) Send(line []byte) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.backlog = append(c.backlog, line)
	c.bytes += len(line)
	for c.bytes > maxBacklog {
		c.pop()
		c.server.dropped.Add(1)
	}
	if c.drained == nil {
		c.drained = make(chan struct{})
		go c.write()
	}
}

// Gone reports whether the connection is closed.
func (c *Client) Gone() bool { return c.gone.Load() }

// Finish closes a client that has sent its last line, once its answers are written.
// A follower may have closed only its sending half, as netcat does, and stays until it really leaves.
func (c *Client) Finish(follower bool) {
	go func() {
		if follower {
			c.awaitHangUp()
		}
		c.flushAndClose(time.Now().Add(flushTimeout))
	}()
}

func (c *Client) awaitHangUp() {
	raw, err := c.conn.SyscallConn()
	if err != nil {
		return
	}
	// An error means that the connection was closed from this side.
	_ = raw.Read(func(fd uintptr) bool {
		fds := []unix.PollFd{{Fd: int32(fd)}}
		_, err := unix.Poll(fds, 0)
		return err == nil && fds[0].Revents&unix.POLLHUP != 0
	})
}

func (c *Client) flushAndClose(deadline time.Time) {
	_ = c.conn.SetWriteDeadline(deadline) // it fails only if already closed
	c.mu.Lock()
	drained := c.drained
	c.mu.Unlock()
	if drained != nil {
		<-drained
	}
	c.gone.Store(true)
	c.conn.Close()
	c.server.forget(c)
}

func (c *Client) write() {
	var batch []byte
	for {
		if batch = c.nextBatch(batch[:0]); len(batch) == 0 {
			return
		}
		// A client that cannot be written to may still be sending, so its reader decides when it has gone.
		_, _ = c.conn.Write(batch)
	}
}

// nextBatch appends queued lines to batch. If there are none, the writer must stop.
func (c *Client) nextBatch(batch []byte) []byte {
	c.mu.Lock()
	defer c.mu.Unlock()
	for len(c.backlog) > 0 && len(batch) < maxWrite {
		batch = append(append(batch, c.pop()...), '\n')
	}
	if len(batch) == 0 {
		close(c.drained)
		c.drained, c.backlog = nil, nil
	}
	return batch
}

func (c *Client) pop() []byte {
	line := c.backlog[0]
	c.backlog[0] = nil
	c.backlog = c.backlog[1:]
	c.bytes -= len(line)
	return line
}
