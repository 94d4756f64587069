package tap

import (
	"bytes"
	"io"
	"net"
	"os"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"

	"agentd/playback"
	"agentd/test/testbed"
)

func newPipe(t *testing.T) (in, out *os.File) {
	in, out, err := os.Pipe()
	require.NoError(t, err)
	t.Cleanup(func() { in.Close(); out.Close() })
	return in, out
}

func TestAPausedTapsPipeTakesAPlayersWholeBuffer(t *testing.T) {
	in, out := newPipe(t)
	pause := pauser(in)
	require.NoError(t, out.SetWriteDeadline(time.Now().Add(time.Second)))
	for range 200 { // two seconds of 48 kHz stereo in 32 bits
		_, err := out.Write(make([]byte, 3840))
		require.NoError(t, err)
	}
	began := time.Now()
	pause()
	assert.GreaterOrEqual(t, time.Since(began), idlePause/2, "PCM does not end a pause")
}

func TestNothingButAnOpenPipeIsPausedFor(t *testing.T) {
	ended, out := newPipe(t)
	out.Close()
	device, err := os.Open(os.DevNull)
	require.NoError(t, err)
	defer device.Close()
	for _, in := range []io.Reader{ended, device, bytes.NewReader(nil)} {
		pause, began := pauser(in), time.Now()
		for range 20 {
			pause()
		}
		assert.Less(t, time.Since(began), 10*idlePause)
	}
}

// The tap's reads are seen from outside, as the times that its pipe is found empty after a write.
func TestOnlySteadyQuietGathersInThePipe(t *testing.T) {
	in, out := newPipe(t)
	var running sync.WaitGroup
	defer running.Wait()
	defer out.Close()
	format, fd := playback.Format{Rate: 8000, Channels: 1, Encoding: playback.S16LE}, int(in.Fd())
	running.Go(func() {
		assert.NoError(t, Run(t.Context(), in, format, func() (net.Conn, error) { return nil, os.ErrNotExist }))
	})
	readAtOnce := func(sample byte) (count int) {
		for range 30 {
			_, err := out.Write(bytes.Repeat([]byte{sample}, 160))
			require.NoError(t, err)
			time.Sleep(playback.FrameLength)
			waiting, err := unix.IoctlGetInt(fd, unix.TIOCINQ)
			require.NoError(t, err)
			if waiting == 0 {
				count++
			}
		}
		return count
	}
	began := time.Now()
	testbed.Until(t, func() bool { return readAtOnce(0) <= 6 && time.Since(began) > 5*time.Second }, func() string { return "for pauses" })
	testbed.Until(t, func() bool { return readAtOnce(0x20) >= 25 }, func() string { return "for the pauses to stop" })
}
