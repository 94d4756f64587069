package e2e

import (
	"encoding/hex"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"agentd/protocol"
	"agentd/state"
	"agentd/test/testbed"
)

const ledMute = `{"event_type":"device.muted","payload":{"value":true}}`

// ledState reads a frame of the default theme as a person would, by its colour.
func ledState(frame testbed.Frame) string {
	var r, g, b int
	for _, pixel := range frame.Pixels {
		rgb, _ := hex.DecodeString(pixel)
		r, g, b = r+int(rgb[0]), g+int(rgb[1]), b+int(rgb[2])
	}
	switch {
	case !frame.Lit():
		return "dark"
	case r > g && r > b:
		return "red"
	case g > b:
		return "speaking"
	case r > g:
		return "thinking"
	}
	return "listening"
}

func ledStory(d *testbed.Daemon) (story []string) {
	for _, frame := range d.Frames() {
		story = append(story, ledState(frame))
	}
	return slices.Compact(story)
}

func ledAwait(t *testing.T, d *testbed.Daemon, want string) {
	t.Helper()
	testbed.Until(t, func() bool {
		story := ledStory(d)
		return len(story) > 0 && story[len(story)-1] == want
	}, func() string { return fmt.Sprintf("for %s after %v", want, ledStory(d)) })
}

func ledAwaitPixels(t *testing.T, d *testbed.Daemon, want ...string) {
	t.Helper()
	testbed.Until(t, func() bool {
		frames := d.Frames()
		return len(frames) > 0 && slices.Equal(frames[len(frames)-1].Pixels, want)
	}, func() string { return fmt.Sprintf("for %v after %v", want, d.Frames()) })
}

func TestLEDsShowEveryStateOfAHurriedTurnAndEndDark(t *testing.T) {
	d := testbed.StartDaemon(t, "")
	d.Send(testbed.Flag(state.Listening, true), testbed.Flag(state.Thinking, true), testbed.Flag(state.Speaking, true))
	ledAwait(t, d, "speaking")
	d.Stop()
	assert.Equal(t, []string{"dark", "listening", "thinking", "speaking", "dark"}, ledStory(d))
}

func TestLEDsOffAfterSIGKILL(t *testing.T) {
	d := testbed.StartDaemon(t, "")
	d.Send(testbed.Flag(state.Listening, true))
	ledAwait(t, d, "listening")
	d.Kill()
	assert.Zero(t, d.Run("leds", "off"))
	assert.Equal(t, []string{"dark", "listening", "dark"}, ledStory(d))
}

func TestLEDsFlashAnErrorAndPass(t *testing.T) {
	d := testbed.StartDaemon(t, "")
	d.Send(testbed.Flag(state.Listening, true))
	ledAwait(t, d, "listening")
	d.Send(`{"object":"message.error","module":"tts","code":1,"message":"no voice"}`)
	testbed.Until(t, func() bool {
		return slices.Equal(ledStory(d), []string{"dark", "listening", "red", "listening"})
	}, func() string { return fmt.Sprint("for a flash in ", ledStory(d)) })
}

func TestLEDsEndAFloodOnTheRightFrame(t *testing.T) {
	d := testbed.StartDaemon(t, "")
	began := time.Now()
	flips := slices.Repeat([]string{ledMute, strings.Replace(ledMute, "true", "false", 1)}, 10_000)
	d.Send(append(flips, ledMute)...)
	ledAwaitPixels(t, d, "ff0000", "000000", "ff0000")
	assert.LessOrEqual(t, float64(len(d.Frames())), 10+60*time.Since(began).Seconds())
}

func TestLEDsThatAreMissingAreReportedAndPickedUp(t *testing.T) {
	d := testbed.StartDaemon(t, "leds: {driver: file, path: $DIR/later/frames, count: 3}")
	assert.Contains(t, d.AwaitProblem("no_file"), "leds.path")
	d.Send(testbed.Flag(state.Listening, true))
	d.AwaitState(state.Listening)

	require.NoError(t, os.Symlink(d.Dir, filepath.Join(d.Dir, "later")))
	ledAwait(t, d, "listening")
	assert.Empty(t, d.Status().Problems)
}

func TestLEDWritesThatFailAreCounted(t *testing.T) {
	d := testbed.StartDaemon(t, "leds: {driver: file, path: /dev/full}")
	assert.Contains(t, d.AwaitProblem("write_failed"), "no space left")
	d.AwaitStatus(func(status protocol.Status) bool { return status.LEDs.FailedWrites > 1 })
	d.Stop()
}

func TestLEDsTakeANewThemeOnReload(t *testing.T) {
	d := testbed.StartDaemon(t, "")
	d.Send(testbed.Flag(state.Listening, true))
	d.WriteConfig("leds: {driver: file, path: $DIR/frames, count: 2, brightness: 0.2, theme: {name: calm, listening: {pattern: solid, color: Cyan}}}")
	d.Signal(syscall.SIGHUP)
	ledAwaitPixels(t, d, "003333", "003333")
}

func TestLEDTestStopsDarkOnInterrupt(t *testing.T) {
	d, out := testbed.NewDaemon(t, ""), new(testbed.Output)
	cmd := d.Command("leds", "test")
	cmd.Stdout = out
	require.NoError(t, cmd.Start())
	out.Await(t, "LED 1 alone")
	require.NoError(t, cmd.Process.Signal(os.Interrupt))
	require.NoError(t, cmd.Wait())
	frames := d.Frames()
	assert.Equal(t, []string{"404040", "000000", "000000"}, frames[0].Pixels)
	assert.False(t, frames[len(frames)-1].Lit())
}

func TestLEDConfigsInTheManualAreValid(t *testing.T) {
	page, err := os.ReadFile(filepath.Join(testbed.Root(), "docs", "leds.md"))
	require.NoError(t, err)
	blocks := strings.Split(string(page), "```yaml\n")[1:]
	require.NotEmpty(t, blocks)
	for _, block := range blocks {
		config, _, _ := strings.Cut(block, "```")
		result := testbed.Agentd(t, "check", "--config", testbed.WriteFile(t, "agentd.yaml", config))
		assert.Zero(t, result.Exit, "%s%s", config, result.Stderr)
	}
}

func TestLEDConfigErrorsNameTheLine(t *testing.T) {
	for config, want := range map[string]string{
		"leds:\n  board: aiy-v1\n  pins:\n    led: 18\n":                  `:4: leds.pins.led: GPIO18 carries I2S`,
		"leds:\n  driver: gpio\n  pins:\n    speeking: 17\n":              `:4: .*speeking`,
		"leds:\n  board: act\n  theme: disco\n":                           `:3: leds.theme.name: "disco" is not known`,
		"leds:\n  board: respeaker-4mic\n  button: 5\n":                   `:\d: leds.power_pin: GPIO5 is already used by button.pin`,
		"leds:\n  board: act\n  theme:\n    muted:\n      pattern: off\n": `:5: leds.theme.muted.pattern: .*cannot be off`,
	} {
		result := testbed.Agentd(t, "check", "--config", testbed.WriteFile(t, "agentd.yaml", config))
		assert.NotZero(t, result.Exit)
		assert.Regexp(t, want, result.Stderr)
	}
}
