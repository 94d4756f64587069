package button

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"

	"agentd/internal/pins"
	"agentd/protocol/problem"
)

const inputFolder = "/dev/input"

// openKey opens the first device of that name or path that has the key, since one USB device may be several of one name.
// Root moves /dev and /sys, for tests.
func openKey(root string, wiring Wiring) (*inputKey, error) {
	var failure error = problem.NoInputDevice.With(strconv.Quote(wiring.Device))
	for _, path := range devicePaths(root, wiring.Device) {
		file, err := os.OpenFile(path, os.O_RDONLY|unix.O_NONBLOCK, 0)
		if errors.Is(err, fs.ErrPermission) {
			failure = problem.InputDenied.With(path, pins.UserName())
		}
		if err != nil {
			continue
		}
		key, err := newInputKey(file, wiring)
		if err == nil {
			return key, nil
		}
		file.Close()
		if errors.Is(err, errNoSuchKey) {
			err = problem.NoKey.With(strconv.Quote(wiring.Device), string(wiring.Key))
		}
		if !errors.Is(failure, problem.InputDenied) {
			failure = err
		}
	}
	return nil, failure
}

// devicePaths reads names from sysfs, so that no other device is opened.
func devicePaths(root, device string) (paths []string) {
	if filepath.IsAbs(device) {
		return []string{root + device}
	}
	folders, _ := filepath.Glob(root + "/sys/class/input/event*")
	for _, folder := range folders {
		name, _ := os.ReadFile(folder + "/device/name")
		if strings.EqualFold(strings.TrimSpace(string(name)), device) {
			paths = append(paths, filepath.Join(root, inputFolder, filepath.Base(folder)))
		}
	}
	return paths
}

// deviceWatch sees device nodes come, or change their owners.
type deviceWatch struct{ *os.File }

func watchDevices(root, device string) (deviceWatch, error) {
	fd, err := unix.InotifyInit1(unix.IN_CLOEXEC | unix.IN_NONBLOCK)
	if err != nil {
		return deviceWatch{}, os.NewSyscallError("inotify_init1", err)
	}
	// A folder that is missing is seen to come, in the one above it. udev moves its links into place.
	_, _ = unix.InotifyAddWatch(fd, root+"/dev", unix.IN_CREATE)
	_, _ = unix.InotifyAddWatch(fd, root+inputFolder, unix.IN_CREATE|unix.IN_MOVED_TO|unix.IN_ATTRIB)
	if filepath.IsAbs(device) {
		_, _ = unix.InotifyAddWatch(fd, root+filepath.Dir(device), unix.IN_MASK_ADD|unix.IN_CREATE|unix.IN_MOVED_TO)
	}
	return deviceWatch{os.NewFile(uintptr(fd), "inotify")}, nil
}

// wait returns at the first change since the watch began, or when ctx ends.
func (w deviceWatch) wait(ctx context.Context) {
	defer context.AfterFunc(ctx, func() { w.Close() })()
	_, _ = w.Read(make([]byte, unix.SizeofInotifyEvent+unix.NAME_MAX+1))
}
