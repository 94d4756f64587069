package led

import (
	"bufio"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"

	"agentd/state"
)

func TestAFileIsAppendedToUntilItsCap(t *testing.T) {
	path := filepath.Join(t.TempDir(), "frames")
	cfg := Config{Driver: "file", Path: path, Count: 2}
	require.NoError(t, Off(cfg))
	require.NoError(t, Off(cfg))
	text, err := os.ReadFile(path)
	require.NoError(t, err)
	assert.Regexp(t, `^(\d{19} 000000 000000\n){2}$`, string(text))

	require.NoError(t, os.Truncate(path, maxFileSize-1))
	require.NoError(t, Off(cfg))
	text, err = os.ReadFile(path)
	require.NoError(t, err)
	assert.Regexp(t, `^\d{19} 000000 000000\n$`, string(text))
}

func TestFramesAreNotWrittenToHardware(t *testing.T) {
	for _, path := range []string{
		"/dev/leds0", "/dev/spidev0.0", "/dev/mmcblk0", "/dev/watchdog", "/dev/shm/../sda", "//dev/i2c-1", "/sys/class/leds/ACT/brightness", "/proc/sysrq-trigger",
	} {
		cfg := Config{Driver: "file", Path: path}
		assert.ErrorContains(t, cfg.Validate(), "belongs to a device or the kernel", path)
	}
	for _, path := range []string{
		"frames", "/devices/frames", "/dev/null", "/dev/stdout", "/dev/fd/3", "/proc/self/fd/1", "/dev/shm/frames", "/dev/pts/0", "/dev/ttyACM0", "/dev/serial/by-id/ring",
	} {
		cfg := Config{Driver: "file", Path: path}
		assert.NoError(t, cfg.Validate(), path)
	}
}

func TestAFIFOWhoseReaderStalls(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		path, board := filepath.Join(t.TempDir(), "frames"), newBoard()
		require.NoError(t, unix.Mkfifo(path, 0o600))
		display := run(t, New(Config{Driver: "file", Path: path, Count: maxCount}, board.Part("leds")))
		synctest.Wait()
		assert.Empty(t, codes(board), "no reader is needed")

		reader, err := os.Open(path)
		require.NoError(t, err)
		defer reader.Close()
		display.Show(scene(state.Thinking))
		pass(time.Minute)
		assert.Equal(t, []string{"write_failed"}, codes(board))

		lines := bufio.NewScanner(reader)
		var read uint64
		for ; lines.Scan(); read++ {
			require.Len(t, strings.Fields(lines.Text()), 1+maxCount, "only whole lines")
		}
		assert.Equal(t, display.Status().Frames, read)
		display.Show(scene(state.Idle))
		pass(11 * time.Second)
		assert.Empty(t, codes(board))
	})
}
