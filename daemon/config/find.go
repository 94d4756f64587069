package config

import (
	"cmp"
	"net"
	"os"
	"path/filepath"

	"agentd/daemon/socket"
)

const (
	// DefaultPath is read when neither the command line nor AGENTD_CONFIG names a file.
	DefaultPath = "/etc/agentd/agentd.yaml"

	pathVariable = "AGENTD_CONFIG"
)

// Path is the file that Load reads, given the one on the command line.
func Path(given string) string { return cmp.Or(given, os.Getenv(pathVariable), DefaultPath) }

// IsNamed reports whether the command line or AGENTD_CONFIG names the file.
func IsNamed(given string) bool { return given != "" || os.Getenv(pathVariable) != "" }

// UserPath is the config of this user's own service, or "" if there is none.
func UserPath() string {
	dir, _ := os.UserConfigDir()
	path := filepath.Join(dir, "agentd", "agentd.yaml")
	dropIns, _ := DropIns(path)
	if _, err := os.Stat(path); dir == "" || err != nil && len(dropIns) == 0 {
		return ""
	}
	return path
}

// LinkBeside is the symbolic link through which the daemon on a socket shows which config it reads.
// Asking over the socket would start a service that is stopped.
func LinkBeside(socketPath string) string { return socketPath + ".config" }

// InUse is what to give Load to get the daemon's config: the file on the command line or in AGENTD_CONFIG,
// or else the running daemon's, or else that of this user's own service.
func InUse(given, socketPath string) string {
	if IsNamed(given) {
		return given
	}
	for _, path := range socket.Paths(socketPath) {
		if target, err := os.Readlink(LinkBeside(path)); err == nil {
			if target == DefaultPath {
				return "" // which may be missing
			}
			return target
		}
	}
	return UserPath()
}

// Dial connects to the daemon. Unless the socket is given, it also tries the one that the daemon's config names.
func Dial(socketPath string) (*net.UnixConn, error) {
	if socketPath == "" {
		if cfg, err := Load(InUse("", "")); err == nil && cfg.Socket != "" {
			if conn, err := socket.Dial(cfg.Socket); err == nil {
				return conn, nil
			}
		}
	}
	return socket.Dial(socketPath)
}
