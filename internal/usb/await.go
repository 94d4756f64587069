package usb

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"time"

	"golang.org/x/sys/unix"
)

// udevTime is how long udev may take to give a new device its group.
const udevTime = 2 * time.Second

// Await sleeps until such a device is plugged in, and then until it may be written to or udev has had its time.
func (s System) Await(ctx context.Context, id ID) error {
	fd, err := unix.InotifyInit1(unix.IN_CLOEXEC | unix.IN_NONBLOCK)
	if err != nil {
		return err
	}
	events := os.NewFile(uintptr(fd), "inotify")
	defer events.Close()
	defer context.AfterFunc(ctx, func() { events.Close() })()
	conn, err := events.SyscallConn()
	if err != nil {
		return err
	}
	buffer, seen := make([]byte, 4096), false
	for {
		if err := conn.Control(s.watchNodes); err != nil {
			return err
		}
		node, found := s.Find(id)
		if found && unix.Access(node, unix.W_OK) == nil {
			return nil
		}
		if found && !seen {
			seen = true
			_ = events.SetReadDeadline(time.Now().Add(udevTime)) // If the file is closed, Read says so.
		}
		if _, err := events.Read(buffer); errors.Is(err, os.ErrDeadlineExceeded) {
			return nil
		} else if err != nil {
			return err
		}
	}
}

// watchNodes watches the folders of USB nodes from the top down, so that one that is still missing is seen in its parent.
func (s System) watchNodes(inotify uintptr) {
	for _, folder := range []string{"/dev", "/dev/bus", "/dev/bus/usb"} {
		_, _ = unix.InotifyAddWatch(int(inotify), s.Root+folder, unix.IN_CREATE)
	}
	buses, _ := filepath.Glob(s.Root + "/dev/bus/usb/*")
	for _, bus := range buses {
		_, _ = unix.InotifyAddWatch(int(inotify), bus, unix.IN_CREATE|unix.IN_ATTRIB)
	}
}
