package socket

import (
	"net"
	"sync/atomic"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

const (
	// flushTimeout is how long a client that has sent its last line may take to read its answers.
	flushTimeout = 5 * time.Second
	// clientMemory is about what a connection takes, in its buffer and its stack.
	clientMemory = 8 << 10
)

// Client is one connection.
type Client struct {
	ID uint32
	// LevelsOnly is set for a client of the monitor socket.
	LevelsOnly bool

	server *Server
	conn   *net.UnixConn
	raw    syscall.RawConn
	gone   atomic.Bool

	// The lock of the server's output guards the rest.
	backlog backlog
	// pending is set while the client is one of the output's ready or stuck clients.
	pending bool
	// untried counts the bytes that have been queued since the last write.
	untried int
	// drained is set while it is stuck, and is closed when that ends.
	drained chan struct{}
}

// Send queues a copy of the line. It never blocks.
func (c *Client) Send(line []byte) { c.server.output.send(c, line) }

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
	// An error means that the connection was closed from this side.
	_ = c.raw.Read(func(fd uintptr) bool { return polled(fd, unix.POLLHUP) })
}

// sentAll reports whether the client can send no more. Its lines may have yet to be read.
func (c *Client) sentAll() (ended bool) {
	err := c.raw.Control(func(fd uintptr) { ended = polled(fd, unix.POLLRDHUP) })
	return ended || err != nil
}

func polled(fd uintptr, event int16) bool {
	fds := []unix.PollFd{{Fd: int32(fd), Events: event}}
	_, err := unix.Poll(fds, 0)
	return err == nil && fds[0].Revents&event != 0
}

func (c *Client) flushAndClose(deadline time.Time) {
	c.server.output.finish(c, deadline)
	c.conn.Close()
	c.server.forget(c)
}
