package relay

import (
	"bytes"
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"

	"agentd/internal/wake"
)

// fileWatch signals when a file is created, or its owner or mode changes. It saves polling for the daemon's socket.
// Without inotify it never signals, and the relay's slow retries find the daemon instead.
type fileWatch struct {
	changed chan struct{}
	path    string
	fd      int
	events  *os.File
}

func watchFile(path string) *fileWatch {
	w := &fileWatch{changed: make(chan struct{}, 1), path: path}
	w.fd, _ = unix.InotifyInit1(unix.IN_NONBLOCK | unix.IN_CLOEXEC)
	w.events = os.NewFile(uintptr(w.fd), "inotify") // On failure this is nil, whose methods only return errors.
	go w.read()
	return w
}

// renew watches the file's folder, which may have been made or replaced since the last call.
func (w *fileWatch) renew() {
	_, _ = unix.InotifyAddWatch(w.fd, filepath.Dir(w.path), unix.IN_CREATE|unix.IN_MOVED_TO|unix.IN_ATTRIB)
}

func (w *fileWatch) read() {
	name, events := []byte(filepath.Base(w.path)+"\x00"), make([]byte, 4<<10)
	for {
		n, err := w.events.Read(events)
		if err != nil {
			return
		}
		if bytes.Contains(events[:n], name) { // A longer name with the same ending costs only a retry.
			wake.Signal(w.changed)
		}
	}
}

func (w *fileWatch) close() { w.events.Close() }
