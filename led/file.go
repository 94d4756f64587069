package led

import (
	"errors"
	"fmt"
	"io"

	"golang.org/x/sys/unix"

	"agentd/internal/health"
)

// maxFileSize is the size at which a regular file of frames is emptied.
const maxFileSize = 8 << 20

// frameFile is a regular file, a FIFO or a device. It is not an os.File, which would wait for room in a full FIFO.
type frameFile struct {
	fd      int
	regular bool
	size    int64
}

func openFrameFile(path string) (*frameFile, error) {
	// A FIFO that is also open for reading needs no reader, and outlasts one that comes and goes.
	access := unix.O_WRONLY
	var info unix.Stat_t
	if unix.Stat(path, &info) == nil && info.Mode&unix.S_IFMT == unix.S_IFIFO {
		access = unix.O_RDWR
	}
	fd, err := unix.Open(path, access|unix.O_CREAT|unix.O_APPEND|unix.O_NONBLOCK|unix.O_NOCTTY|unix.O_CLOEXEC, 0o644)
	if err != nil {
		return nil, cannotWrite(path, err)
	}
	file := &frameFile{fd: fd}
	if unix.Fstat(fd, &info) == nil {
		file.regular, file.size = info.Mode&unix.S_IFMT == unix.S_IFREG, info.Size
	}
	return file, nil
}

func cannotWrite(path string, cause error) error {
	return &health.Problem{
		Code:    "no_file",
		Message: fmt.Sprintf("cannot write frames to %s: %v", path, cause),
		Fix:     "set leds.path to a file in a folder that agentd may write to, such as /run/agentd",
	}
}

func (f *frameFile) Write(line []byte) (int, error) {
	if f.regular && f.size+int64(len(line)) > maxFileSize {
		if err := unix.Ftruncate(f.fd, 0); err != nil {
			return 0, err
		}
		f.size = 0
	}
	n, err := unix.Write(f.fd, line)
	switch {
	case errors.Is(err, unix.EAGAIN):
		return 0, errors.New("the FIFO is full, since nothing reads it")
	case err != nil:
		return 0, err
	case n < len(line):
		return n, io.ErrShortWrite
	}
	f.size += int64(n)
	return n, nil
}

func (f *frameFile) close() { unix.Close(f.fd) }
