package pins

import (
	"os"
	"strings"

	"golang.org/x/sys/unix"
)

// System is the kernel's files. The zero value is the real ones.
type System struct {
	// Root moves /dev, /sys and the rest, for tests.
	Root string
	// readChip, if set, stands in for the kernel's GPIO ioctls.
	readChip func(path string) (chip, error)
}

// CheckAccess reports whether this user may write to a device. Root may write to anything,
// so where the service's user exists, a device that is root's alone is refused too.
func (s System) CheckAccess(path string) error {
	if unix.Access(path, unix.W_OK) != nil {
		return Denied(path)
	}
	users, _ := os.ReadFile(s.Root + "/etc/passwd")
	if strings.Contains(string(users), "\nagentd:") && rootOnly(path) {
		return Denied(path)
	}
	return nil
}

func rootOnly(path string) bool {
	var file unix.Stat_t
	if unix.Stat(path, &file) != nil {
		return false
	}
	groupWrites := file.Gid != 0 && file.Mode&unix.S_IWGRP != 0
	return file.Uid == 0 && !groupWrites && file.Mode&unix.S_IWOTH == 0
}
