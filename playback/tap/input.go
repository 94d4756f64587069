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
	Close func()
	timer interface {
		Reset(time.Duration)
		Stop()
		Close()
	}
}

// openInput waits for a pipe, and for its timer, in the kernel. Blocking reads and Go's timers would each wake
// the runtime's monitor thread several times for every period, since a tap runs under no unit that gives it timer slack.
func openInput(in io.Reader, due func()) input {
	if pipe := pollable(in); pipe != nil {
		if timer, err := rawio.NewTimer(due); err == nil {
			return input{rawio.New(pipe), func() { restore(pipe) }, timer}
		}
		in = pipe
	}
	return input{in, func() {}, goTimer{time.AfterFunc(time.Hour, due)}}
}

// pollable returns a copy of a pipe in non-blocking mode, since only a new os.File joins the runtime's poller. For anything else it is nil.
func pollable(in io.Reader) *os.File {
	file, ok := in.(*os.File)
	if !ok {
		return nil
	}
	if info, err := file.Stat(); err != nil || info.Mode()&os.ModeNamedPipe == 0 {
		return nil
	}
	fd, err := unix.FcntlInt(file.Fd(), unix.F_DUPFD_CLOEXEC, 0)
	if err != nil {
		return nil
	}
	_ = unix.SetNonblock(fd, true) // This fails only on a closed descriptor.
	return os.NewFile(uintptr(fd), file.Name())
}

// restore closes the copy. Its mode is shared with whatever reads the same pipe next.
func restore(pipe *os.File) {
	_ = unix.SetNonblock(int(pipe.Fd()), false)
	pipe.Close()
}

type goTimer struct{ timer *time.Timer }

func (t goTimer) Reset(wait time.Duration) { t.timer.Reset(wait) }
func (t goTimer) Stop()                    { t.timer.Stop() }
func (t goTimer) Close()                   { t.timer.Stop() }
