package tap

import (
	"fmt"
	"io"
	"os"

	"golang.org/x/sys/unix"

	"agentd/internal/rawio"
)

// openInput returns what to read in through, and a function that stops watching it until the next Read, so that writes wake nobody.
// It has Go's poller wait for a pipe. A blocking read would wake the runtime's monitor thread many times for every period,
// since a tap runs under no unit that gives it timer slack.
func openInput(in io.Reader) (pcm io.Reader, release func()) {
	if file, ok := in.(*os.File); ok && isPipe(file) {
		pipe := &polledPipe{path: fmt.Sprintf("/proc/self/fd/%d", file.Fd())}
		// Another user's pipe cannot be opened anew.
		if pipe.open() == nil {
			return pipe, pipe.release
		}
	}
	return in, func() {}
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
