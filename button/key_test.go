package button

import (
	"bytes"
	"context"
	"encoding/hex"
	"log/slog"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"
	"unsafe"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"agentd/internal/health"
	"agentd/internal/retry"
)

func TestKeysAsPeopleTypeThem(t *testing.T) {
	for key, want := range map[Key]Key{
		"KEY_VOLUMEUP": "KEY_VOLUMEUP", "volumeup": "KEY_VOLUMEUP", "115": "KEY_VOLUMEUP", "0x73": "KEY_VOLUMEUP",
		"sw_mute_device": "SW_MUTE_DEVICE", "btn_0": "BTN_0", "14": "14", "0x2ff": "767",
	} {
		require.NoError(t, key.normalize())
		assert.Equal(t, want, key)
	}
	assert.Equal(t, code{1, 14}, Key("14").code())
	for _, key := range []Key{"KEY_VOLUME", "0", "768", "-1", "0x"} {
		assert.ErrorContains(t, key.normalize(), "is not a known key")
	}
}

func TestKeyCodesAreTheKernels(t *testing.T) {
	header, err := os.ReadFile("/usr/include/linux/input-event-codes.h")
	require.NoError(t, err)
	for name, known := range keyCodes {
		match := regexp.MustCompile(`#define ` + string(name) + `\s+(\w+)`).FindSubmatch(header)
		require.NotNil(t, match, name)
		number, err := strconv.ParseUint(string(match[1]), 0, 16)
		require.NoError(t, err)
		assert.EqualValues(t, number, known.number, name)
		assert.Equal(t, strings.HasPrefix(string(name), "SW_"), known.kind == 5, name)
	}
	assert.EqualValues(t, 16, unsafe.Sizeof(inputMask{}))
	assert.EqualValues(t, len(bitmap{}), getKeys>>16&0x3fff)
}

func TestEventsOnBothWordSizes(t *testing.T) {
	const (
		down, up, repeat = "0100f80001000000 ", "0100f80000000000 ", "0100f80002000000 "
		otherKey, scan   = "0100730001000000 ", "04000400e2000c00 "
		sameNumberSwitch = "0500f80001000000 "
		report, dropped  = "0000000000000000 ", "0000030000000000 "
		kernelsReport    = "0000000001000000 "
	)
	for name, c := range map[string]struct {
		events string
		want   []bool
	}{
		"a tap":                    {scan + down + report + up + report, []bool{true, false}},
		"a held key repeats":       {down + report + repeat + kernelsReport + up + report, []bool{true, false}},
		"other keys":               {otherKey + sameNumberSwitch + report, nil},
		"lost events":              {dropped + up + report, []bool{true}},
		"unplugged while held":     {down + report + up + kernelsReport + down + report, []bool{true}},
		"unplugged with no report": {down + report + up, []bool{true}},
	} {
		for _, word := range []int{4, 8} {
			var stream []byte
			for event := range strings.FieldsSeq(c.events) {
				data, err := hex.DecodeString(strings.Repeat("a5", 2*word) + event)
				require.NoError(t, err)
				stream = append(stream, data...)
			}
			readings := make(chan bool, 10)
			followEvents(bytes.NewReader(stream), word, Key("KEY_MICMUTE").code(), func() (bool, error) { return true, nil }, readings)
			var got []bool
			for len(readings) > 0 {
				got = append(got, <-readings)
			}
			assert.Equal(t, c.want, got, "%s, with words of %d bytes", name, word)
		}
	}
}

func TestAMissingDeviceIsWaitedFor(t *testing.T) {
	root := t.TempDir()
	create := func(path, text string) {
		require.NoError(t, os.MkdirAll(filepath.Dir(root+path), 0o755))
		require.NoError(t, os.WriteFile(root+path, []byte(text), 0o644))
	}
	create("/dev/null", "")
	create("/sys/class/input/event0/device/name", "Keyboard\n")
	create("/sys/class/input/event1/device/name", "GPIO-keys\n")
	assert.Equal(t, []string{root + "/dev/input/event1"}, devicePaths(root, "gpio-keys"))

	for device, node := range map[string]string{"gpio-keys": "/dev/input/event1", "/dev/input/by-id/pedal": "/dev/input/by-id/pedal"} {
		board := health.NewBoard(slog.New(slog.DiscardHandler))
		await := func(code string) {
			require.Eventually(t, func() bool {
				problems := board.Problems()
				return len(problems) == 1 && problems[0].Code == code
			}, time.Minute, time.Millisecond, code)
		}
		control := New(Wiring{Device: device, Key: "KEY_MUTE"}, MuteButton, nil, board.Part("key"))
		control.root = root
		ctx, cancel := context.WithCancel(t.Context())
		go retry.Supervise(ctx, control, control.health)
		await("no_input_device")
		create(node, "a file that answers no ioctl")
		await("no_key")
		cancel()
	}
}
