package led

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"

	"golang.org/x/sys/unix"

	"golang.org/x/term"

	"agentd/internal/setting"
	"agentd/led/driver"
	"agentd/protocol/problem"
)

// validateVirtualCount is for pixels that are not hardware, and so have a default count.
func validateVirtualCount(c *Config) error {
	fill(&c.Count, 12)
	return validateCount(c)
}

func openTerminal(d *device, _ *Config) (Strip, error) {
	if !term.IsTerminal(int(os.Stdout.Fd())) {
		return driver.Terminal{Out: os.Stdout, End: "\n"}, nil
	}
	d.onClose(func() { fmt.Println() })
	return driver.Terminal{Out: os.Stdout, End: "\r"}, nil
}

// Lines of text would light a strip at random, overwrite a disk or arm a watchdog. So of the kernel's files, only those that are made for text may get them.
var (
	kernelPath = regexp.MustCompile(`^/(dev|sys|proc)/`)
	textPath   = regexp.MustCompile(`^/dev/(null|zero|full|stdout|stderr|console|tty|serial|rfcomm|pts/|fd/|shm/)|^/proc/\w+/fd/`)
)

func validateFile(c *Config) error {
	if c.Path == "" {
		return setting.Errorf("path", "the file driver needs one; add path: /run/agentd/frames")
	}
	if path := filepath.Clean(c.Path); kernelPath.MatchString(path) && !textPath.MatchString(path) {
		return setting.Errorf("path", "%q belongs to a device or the kernel, which the file driver's text could harm; give a file, a FIFO or a terminal, or use that device's own driver", c.Path)
	}
	return validateVirtualCount(c)
}

func checkFile(_ host, c *Config) error {
	err := unix.Access(c.Path, unix.W_OK)
	if errors.Is(err, fs.ErrNotExist) {
		err = unix.Access(filepath.Dir(c.Path), unix.W_OK)
	}
	if info, statErr := os.Stat(c.Path); statErr == nil && info.IsDir() {
		err = unix.EISDIR
	}
	if err != nil {
		return problem.NoFrameFile.With(c.Path, err.Error())
	}
	return nil
}

// maxFileSize is the size at which a regular file of frames is emptied.
const maxFileSize = 8 << 20

// frameFile is a regular file, a FIFO or a device. It is not an os.File, which would wait for room in a full FIFO.
type frameFile struct {
	fd      int
	regular bool
	size    int64
}

func openFile(d *device, c *Config) (Strip, error) {
	// A FIFO that is also open for reading needs no reader, and outlasts one that comes and goes.
	access := unix.O_WRONLY
	var info unix.Stat_t
	if unix.Stat(c.Path, &info) == nil && info.Mode&unix.S_IFMT == unix.S_IFIFO {
		access = unix.O_RDWR
	}
	fd, err := unix.Open(c.Path, access|unix.O_CREAT|unix.O_APPEND|unix.O_NONBLOCK|unix.O_NOCTTY|unix.O_CLOEXEC, 0o644)
	if err != nil {
		return nil, problem.NoFrameFile.With(c.Path, err.Error())
	}
	d.onClose(func() { unix.Close(fd) })
	file := &frameFile{fd: fd}
	if unix.Fstat(fd, &info) == nil {
		file.regular, file.size = info.Mode&unix.S_IFMT == unix.S_IFREG, info.Size
	}
	return driver.NewLines(file, c.Count), nil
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
