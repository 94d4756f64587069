package e2e

import (
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"agentd/protocol"
	"agentd/test/testbed"
)

func TestAReloadPicksUpEditedBoardAndThemeFiles(t *testing.T) {
	d := testbed.NewDaemon(t, "leds: {board: board.yaml, theme: theme.yaml, path: $DIR/frames}")
	write := func(name, text string) {
		require.NoError(t, os.WriteFile(filepath.Join(d.Dir, name), []byte(text), 0o644))
	}
	write("board.yaml", "driver: file\ncount: 4")
	write("theme.yaml", "idle: {color: white}")
	d.Start()
	d.AwaitLit(true)

	write("theme.yaml", "name: calm\nidle: {pattern: off}")
	d.Signal(syscall.SIGHUP)
	d.AwaitLit(false)

	write("board.yaml", "driver: file\ncount: 7")
	d.Signal(syscall.SIGHUP)
	d.AwaitStatus(func(s protocol.Status) bool { return s.LEDs.Count == 7 })

	write("board.yaml", "driver: file\ncount: 700")
	d.Signal(syscall.SIGHUP)
	assert.Contains(t, d.AwaitProblem("bad_config"), "board.yaml:2: count")
	assert.Equal(t, 7, d.Status().LEDs.Count)
}

func TestAMuteLEDThatFailsLeavesTheRingWorking(t *testing.T) {
	d := testbed.StartDaemon(t, "leds: {driver: file, path: $DIR/frames, count: 5, pins: {muted: 'absent-chip:1'}}")
	d.AwaitProblem("no_gpio_chip")
	d.Send(mutedLine)
	d.AwaitLit(true)
	assert.Equal(t, 5, d.Status().LEDs.Count)
	assert.Regexp(t, `FAIL +mute_led .*absent-chip:1\n +fix: .*gpiodetect`, d.Run("doctor").Stdout)
}
