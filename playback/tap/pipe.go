package tap

import (
	"io"
	"os"
	"time"

	"golang.org/x/sys/unix"
)

const (
	// idlePause is the time between reads in steady quiet, and so the most that a sound's first levels are late.
	idlePause = 100 * time.Millisecond
	// pipeSize is the most that Linux gives any user. It holds 5 s of 48 kHz stereo, so a pause never fills it.
	pipeSize = 1 << 20
)

// pauser returns a function that lets PCM gather in the pipe, instead of the tap waking for each write.
// It does nothing unless in is a pipe with room enough, since a pause would otherwise hold up the writer.
func pauser(in io.Reader) (pause func()) {
	file, ok := in.(*os.File)
	if !ok {
		return func() {}
	}
	fd := file.Fd()
	if _, err := unix.FcntlInt(fd, unix.F_SETPIPE_SZ, pipeSize); err != nil {
		return func() {}
	}
	// With no events, poll returns early only when the writer closes. ALSA's file plugin then waits for the tap to exit.
	closed := []unix.PollFd{{Fd: int32(fd)}}
	return func() { _, _ = unix.Poll(closed, int(idlePause.Milliseconds())) }
}
