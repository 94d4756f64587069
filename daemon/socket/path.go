// Package socket is the daemon's Unix socket: one JSON object a line, from any number of clients.
package socket

import (
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"slices"
	"syscall"

	"agentd/internal/socketfile"
)

const (
	// SystemPath is where the system service listens.
	SystemPath = "/run/agentd/agentd.sock"
	// MonitorPath is the system service's socket for monitors, which is open to the audio group.
	MonitorPath = "/run/agentd-monitor.sock"
)

// DefaultPath is where a daemon of this user listens when its config does not say.
func DefaultPath() string {
	if path := userPath(); path != "" && os.Geteuid() != 0 {
		return path
	}
	return SystemPath
}

func userPath() string {
	if dir := os.Getenv("XDG_RUNTIME_DIR"); dir != "" {
		return filepath.Join(dir, "agentd", "agentd.sock")
	}
	return ""
}

// Paths lists where to look for a daemon: at path if there is one, or else this user's and then the system's.
func Paths(path string) []string {
	if path != "" {
		return []string{path}
	}
	if user := userPath(); user != "" {
		return []string{user, SystemPath}
	}
	return []string{SystemPath}
}

// Dial connects to the first daemon that answers at Paths.
func Dial(path string) (*net.UnixConn, error) { return dialFirst(Paths(path)) }

// DialMonitor is Dial for a monitor. It prefers the monitor socket to the system's main one, which fewer users may open.
func DialMonitor(path string) (*net.UnixConn, error) {
	paths := Paths(path)
	if path == "" {
		paths = slices.Insert(paths, len(paths)-1, MonitorPath)
	}
	return dialFirst(paths)
}

func dialFirst(paths []string) (conn *net.UnixConn, err error) {
	for _, path := range paths {
		if conn, err = dial(path); err == nil {
			break
		}
	}
	return conn, err
}

func dial(path string) (*net.UnixConn, error) {
	conn, err := net.DialUnix("unix", nil, &net.UnixAddr{Name: path, Net: "unix"})
	switch {
	case errors.Is(err, fs.ErrPermission):
		return nil, fmt.Errorf("%w; join the agentd group with `sudo adduser $USER agentd`, and log in again", err)
	case err != nil:
		return nil, fmt.Errorf("no daemon is answering (%w); start agentd, or name its socket with --socket or AGENTD_SOCKET", err)
	}
	return conn, nil
}

// Listen opens the socket at path. It replaces the file of a daemon that died, but never that of one that runs.
func Listen(path string) (listener net.Listener, err error) {
	if err = os.MkdirAll(filepath.Dir(path), 0o755); err == nil {
		listener, err = socketfile.Listen(path)
	}
	switch {
	case errors.Is(err, syscall.EADDRINUSE):
		return nil, fmt.Errorf("%s is in use: another agentd is already running; stop it, or set socket in the config to another path", path)
	case err != nil:
		return nil, fmt.Errorf("%w; set socket in the config to a free path that this user can write", err)
	}
	return listener, nil
}
