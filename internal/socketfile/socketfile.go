// Package socketfile listens on Unix sockets, whose files outlive a process that dies.
package socketfile

import (
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"syscall"
)

// MaxPath is the kernel's limit on the length of a socket's path.
const MaxPath = 107

// Listen opens a socket of mode 0660. It replaces a stale file, and fails with EADDRINUSE if the socket has a listener.
func Listen(path string) (net.Listener, error) {
	// The lock keeps two processes that start together from both finding the file stale.
	dir, err := os.Open(filepath.Dir(path))
	if err != nil {
		return nil, err
	}
	defer dir.Close()
	if err := syscall.Flock(int(dir.Fd()), syscall.LOCK_EX); err != nil {
		return nil, fmt.Errorf("lock %s: %w", dir.Name(), err)
	}
	if taken, err := Taken(path); err != nil {
		return nil, err
	} else if !taken {
		_ = os.Remove(path) // if a stale file stays, listening fails and says so
	}
	listener, err := net.Listen("unix", path)
	if err != nil {
		return nil, err
	}
	if err := os.Chmod(path, 0o660); err != nil {
		listener.Close()
		return nil, err
	}
	return listener, nil
}

// Taken tells a socket that has a listener from a stale or missing one.
func Taken(path string) (bool, error) {
	file, err := os.Lstat(path)
	switch {
	case err != nil:
		_, err = os.Stat(filepath.Dir(path))
		return false, err
	case file.Mode().Type() != fs.ModeSocket:
		return false, fmt.Errorf("%s exists and is not a socket", path)
	}
	// A live socket turns a datagram away as the wrong type, so its listener sees no client.
	conn, err := net.Dial("unixgram", path)
	if err == nil {
		conn.Close()
	}
	return !errors.Is(err, syscall.ECONNREFUSED), nil
}
