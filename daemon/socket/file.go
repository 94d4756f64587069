package socket

import (
	"context"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"agentd/internal/health"
	"agentd/internal/socketfile"
	"agentd/protocol/problem"
)

// settleTime lets whoever is removing or replacing a socket file finish first.
const settleTime = 100 * time.Millisecond

// socketFile keeps one listener's path leading to the daemon.
type socketFile struct {
	path     string
	listener *net.UnixListener
	// file is what was at the path while that led to the listener. It is nil if it never did.
	file   fs.FileInfo
	health health.Part
	// serve accepts a new listener's clients.
	serve func(net.Listener)
}

func newSocketFile(listener net.Listener, part health.Part, serve func(net.Listener)) *socketFile {
	f := &socketFile{path: listener.Addr().String(), listener: listener.(*net.UnixListener), health: part, serve: serve}
	// The file of a socket that systemd passed may have been lost under an earlier daemon.
	if taken, _ := socketfile.Taken(f.path); taken {
		f.file, _ = os.Lstat(f.path)
	}
	return f
}

func (f *socketFile) intact() bool {
	now, err := os.Lstat(f.path)
	return err == nil && f.file != nil && os.SameFile(now, f.file)
}

// keep makes the file again whenever it is lost. When ctx ends, it closes the listener.
func (f *socketFile) keep(ctx context.Context) {
	defer f.close()
	fd, err := unix.InotifyInit1(unix.IN_NONBLOCK | unix.IN_CLOEXEC)
	if err != nil {
		f.health.Log.Warn("cannot watch the socket file, so its loss would go unnoticed", "error", err)
		<-ctx.Done()
		return
	}
	changes := os.NewFile(uintptr(fd), "inotify")
	defer changes.Close()
	defer context.AfterFunc(ctx, func() { _ = changes.SetReadDeadline(time.Now()) })()
	for buffer := make([]byte, unix.SizeofInotifyEvent+unix.NAME_MAX+1); ; {
		if f.watch(fd); !f.intact() && f.mend() {
			continue
		}
		if _, err := changes.Read(buffer); err != nil {
			return
		}
		select {
		case <-time.After(settleTime):
		case <-ctx.Done():
			return
		}
	}
}

// watch asks for the loss of whatever is at the path, and for a move of any folder above it.
// Watching what happens inside the folder would wake the daemon for every file in /run.
func (f *socketFile) watch(inotify int) {
	// A watch fails if its file is missing, which the check that follows finds.
	_, _ = unix.InotifyAddWatch(inotify, f.path, unix.IN_ATTRIB|unix.IN_MOVE_SELF|unix.IN_DONT_FOLLOW)
	for dir := filepath.Dir(f.path); dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		_, _ = unix.InotifyAddWatch(inotify, dir, unix.IN_MOVE_SELF)
	}
}

// mend listens at the path again, with the mode and group of the old file.
func (f *socketFile) mend() bool {
	listener, err := Listen(f.path)
	if err != nil {
		f.health.Fail(problem.SocketLost.With(f.path, err.Error()))
		return false
	}
	if f.file != nil {
		// Without these, the daemon's own group can still connect.
		_ = os.Chown(f.path, -1, int(f.file.Sys().(*syscall.Stat_t).Gid))
		_ = os.Chmod(f.path, f.file.Mode().Perm())
	}
	f.close()
	f.listener = listener.(*net.UnixListener)
	f.file, _ = os.Lstat(f.path)
	f.serve(listener)
	f.health.Log.Warn("the socket file was deleted or replaced, and has been made again", "socket", f.path)
	f.health.OK()
	return true
}

// close leaves alone any other file that is at the path.
func (f *socketFile) close() {
	if !f.intact() {
		f.listener.SetUnlinkOnClose(false)
	}
	f.listener.Close()
}
