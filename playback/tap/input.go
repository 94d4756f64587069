package tap

import (
	"fmt"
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
		pipe := &polledPipe{path: fmt.Sprintf("/proc/self/fd/%d", file.Fd())}
		// Another user's pipe cannot be opened anew.
		if pipe.open() == nil {
			if timer, err := rawio.NewTimer(due); err == nil {
				return input{pipe, pipe.release, timer}
			}
			pipe.release()
		}
	}
	return input{in, func() {}, goTimer{time.AfterFunc(time.Hour, due)}}
}

func isPipe(file *os.File) bool {
	info, err := file.Stat()
	return err == nil && info.Mode()&os.ModeNamedPipe != 0
}

// polledPipe opens a pipe anew to read it in non-blocking mode. The mode of stdin itself must stay,
// since the program that takes over the pipe from a killed tap shares it.
type polledPipe struct {
	path   string
	file   *os.File
	reader *rawio.Conn
}

func (p *polledPipe) open() (err error) {
	p.file, err = os.OpenFile(p.path, os.O_RDONLY|unix.O_NONBLOCK, 0)
	p.reader = rawio.New(p.file)
	return err
}

func (p *polledPipe) Read(pcm []byte) (int, error) {
	if p.file == nil {
		if err := p.open(); err != nil {
			return 0, err
		}
	}
	return p.reader.Read(pcm)
}

func (p *polledPipe) release() {
	if p.file != nil {
		p.file.Close()
		p.file = nil
	}
}

type goTimer struct{ timer *time.Timer }

func (t goTimer) Reset(wait time.Duration) { t.timer.Reset(wait) }
func (t goTimer) Stop()                    { t.timer.Stop() }
func (t goTimer) Close()                   { t.timer.Stop() }
