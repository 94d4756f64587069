// Package rawio reads and writes a socket or a pipe, and keeps a timer, without telling Go's scheduler.
//
// Each ordinary call wakes the runtime's monitor thread, in case the call blocks, and that thread naps once before it sleeps again.
// A program that wakes for one small message at a time then pays for three wake-ups. These calls cannot block, so one is enough.
package rawio

import (
	"errors"
	"io"
	"os"
	"syscall"
	"unsafe"

	"golang.org/x/sys/unix"
)

// Conn is an io.ReadWriter that keeps to the deadlines of what it wraps. One goroutine may read while another writes.
type Conn struct {
	conn syscall.Conn
	// flooded is set if the last read found its data waiting.
	flooded bool
}

// New wraps a connection, or a file in non-blocking mode.
func New(conn syscall.Conn) *Conn { return &Conn{conn: conn} }

// Read waits for data. In a flood its calls are ordinary ones, since only the monitor thread then polls the program's other sockets.
func (c *Conn) Read(p []byte) (n int, err error) {
	raw, err := c.conn.SyscallConn()
	if err != nil || len(p) == 0 {
		return 0, err
	}
	var failure error
	waited := false
	err = raw.Read(func(fd uintptr) bool {
		if c.flooded && !waited {
			n, failure = unix.Read(int(fd), p)
		} else {
			n, failure = transfer(unix.SYS_READ, fd, p)
		}
		waited = waited || errors.Is(failure, unix.EAGAIN)
		return !errors.Is(failure, unix.EAGAIN)
	})
	c.flooded = !waited
	switch {
	case err != nil:
		return 0, err
	case failure != nil:
		return 0, os.NewSyscallError("read", failure)
	case n == 0:
		return 0, io.EOF
	}
	return n, nil
}

// Write waits until all of p is written.
func (c *Conn) Write(p []byte) (written int, err error) {
	raw, err := c.conn.SyscallConn()
	if err != nil {
		return 0, err
	}
	var failure error
	err = raw.Write(func(fd uintptr) bool {
		for failure = nil; failure == nil && written < len(p); {
			var n int
			n, failure = transfer(unix.SYS_WRITE, fd, p[written:])
			written += n
		}
		return !errors.Is(failure, unix.EAGAIN)
	})
	if err != nil {
		return written, err
	}
	return written, os.NewSyscallError("write", failure)
}

func transfer(call, fd uintptr, p []byte) (int, error) {
	n, _, errno := unix.RawSyscall(call, fd, uintptr(unsafe.Pointer(&p[0])), uintptr(len(p)))
	if errno != 0 {
		return 0, errno
	}
	return int(n), nil
}
