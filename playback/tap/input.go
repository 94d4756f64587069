package tap

import (
	"io"
	"os"
	"time"

	"golang.org/x/sys/unix"

	"agentd/internal/rawio"
)

// input is where the PCM comes from, and the timer that paces its levels.
type input struct {
	io.Reader
	// release stops watching for PCM until the next Read, so that writes wake nobody.
	release func()
	timer   interface {
		Reset(time.Duration)
		Stop()
		Close()
	}
}

// openInput waits for a pipe, and for its timer, in the kernel. Blocking reads and Go's timers would each wake
// the runtime's monitor thread several times for every period, since a tap runs under no unit that gives it timer slack.
func openInput(in io.Reader, due func()) input {
	if file, ok := in.(*os.File); ok && isPipe(file) {
		if timer, err := rawio.NewTimer(due); err == nil {
			pipe := &polledPipe{file: file}
			return input{pipe, pipe.release, timer}
		}
	}
	return input{in, func() {}, goTimer{time.AfterFunc(time.Hour, due)}}
}

func isPipe(file *os.File) bool {
	info, err := file.Stat()
	return err == nil && info.Mode()&os.ModeNamedPipe != 0
}

// polledPipe reads a pipe through a copy in non-blocking mode, since only a new os.File joins the runtime's poller.
type polledPipe struct {
	file, copy *os.File
	reader     *rawio.Conn
}

func (p *polledPipe) Read(pcm []byte) (int, error) {
	if p.copy == nil {
		fd, err := unix.FcntlInt(p.file.Fd(), unix.F_DUPFD_CLOEXEC, 0)
		if err != nil {
			return 0, os.NewSyscallError("fcntl", err)
		}
		_ = unix.SetNonblock(fd, true) // This fails only on a closed descriptor.
		p.copy = os.NewFile(uintptr(fd), p.file.Name())
		p.reader = rawio.New(p.copy)
	}
	return p.reader.Read(pcm)
}

// release closes the copy, and puts back the mode, which is shared with whatever reads the same pipe next.
func (p *polledPipe) release() {
	if p.copy != nil {
		_ = unix.SetNonblock(int(p.copy.Fd()), false)
		p.copy.Close()
		p.copy = nil
	}
}

type goTimer struct{ timer *time.Timer }

func (t goTimer) Reset(wait time.Duration) { t.timer.Reset(wait) }
func (t goTimer) Stop()                    { t.timer.Stop() }
func (t goTimer) Close()                   { t.timer.Stop() }
