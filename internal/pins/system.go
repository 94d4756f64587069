package pins

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"unsafe"

	"golang.org/x/sys/unix"
)

// System is the kernel's files. The zero value is the real ones.
type System struct {
	// Root moves /dev, /sys and the rest, for tests.
	Root string
}

// headerChip returns the path of the GPIO chip behind the 40-pin header.
func (s System) headerChip() (string, error) {
	failure := ErrNoHeader
	paths, _ := filepath.Glob(s.Root + "/dev/gpiochip*")
	for _, path := range paths {
		label, err := chipLabel(path)
		if errors.Is(err, fs.ErrPermission) {
			failure = Denied(path)
		}
		if isHeader(label) {
			return path, nil
		}
	}
	return "", failure
}

func isHeader(label string) bool { return strings.HasPrefix(label, "pinctrl-") }

func chipLabel(path string) (string, error) {
	chip, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer chip.Close()
	var info unix.GPIOChipInfo
	if _, _, errno := unix.Syscall(unix.SYS_IOCTL, chip.Fd(), unix.GPIO_GET_CHIPINFO_IOCTL, uintptr(unsafe.Pointer(&info))); errno != 0 {
		return "", errno
	}
	return unix.ByteSliceToString(info.Label[:]), nil
}

// i2sInUse reports whether a driver is bound to an I2S controller, which is when the kernel gives it the pins.
func (s System) i2sInUse() bool {
	bound, _ := filepath.Glob(s.Root + "/sys/bus/platform/drivers/*i2s*/*.i2s")
	return len(bound) > 0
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
