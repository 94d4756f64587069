package config

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"agentd/button"
	"agentd/led"
	"agentd/led/render"
	"agentd/light"
)

// loadFolder writes pairs of a name and a text into a folder that is not the current one, and loads its a.yaml.
func loadFolder(t *testing.T, dir string, files ...string) (Config, error) {
	t.Helper()
	for i := 0; i < len(files); i += 2 {
		path := filepath.Join(dir, files[i])
		require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o755))
		require.NoError(t, os.WriteFile(path, []byte(files[i+1]), 0o644))
	}
	return Load(filepath.Join(dir, "a.yaml"))
}

const ownBoard = `Driver: APA102
count: "8"
power_pin: 12
pins: {muted: bcm 6}
timer_arc: false
button: {device: gpio-keys, key: assistant, long: toggle-mute}
controls:
  volume_up: 22
  volume_down: 23
  mute_switch: {pin: 25, active_low: no, pull: Up}
reserved: {16: the amplifier's enable}
theme:
  name: look.yaml
  notices: {Booting: {color: green}}
`

func TestABoardFile(t *testing.T) {
	for _, text := range []string{ownBoard, "\ufeff" + strings.ReplaceAll(ownBoard, "\n", "\r\n\r\n")} {
		cfg, err := loadFolder(t, t.TempDir(), "Boards/Mine.yaml", text, "Boards/look.yaml", "thinking: {color: white}",
			"a.yaml", "leds: {board: Boards/Mine.yaml, count: 6}\ncontrols: {volume_down: none}")
		require.NoError(t, err)
		summary, _ := led.Check(cfg.LEDs)
		assert.Equal(t, "Boards/Mine.yaml: 6 apa102 LEDs on /dev/spidev0.0, button on KEY_ASSISTANT of gpio-keys", summary)
		assert.EqualValues(t, "GPIO6", cfg.LEDs.Pins.Muted)
		assert.Equal(t, button.ToggleMute, cfg.Engine().Controls.Button.Long)
		assert.Equal(t, "GPIO22, active low", cfg.Controls.VolumeUp.Describe())
		assert.False(t, cfg.Controls.VolumeDown.Enabled())
		assert.Equal(t, "GPIO25, active high, pull up", cfg.Controls.MuteSwitch.Describe())
		assert.True(t, cfg.Engine().Controls.MuteSwitch)
		looks := cfg.LEDs.Looks("")
		assert.Equal(t, light.Color{R: 255, G: 255, B: 255}, looks.Thinking.Color)
		assert.Equal(t, render.Look{Pattern: render.Spin, Color: light.Color{G: 255}, Period: 1600 * time.Millisecond}, looks.Notices["booting"])
		assert.Equal(t, render.Off, looks.Timer.Pattern)

		again := cfg.LEDs
		require.NoError(t, again.Validate())
		assert.Equal(t, cfg.LEDs, again)
	}
}

func TestAControlOverABoards(t *testing.T) {
	for text, want := range map[string]string{
		"gpio25":                   "GPIO25, active high, pull up",
		"{active_low: true}":       "GPIO25, active low, pull up",
		"26":                       "GPIO26, active low",
		"{device: usb, key: mute}": "KEY_MUTE of usb",
	} {
		cfg, err := loadFolder(t, t.TempDir(), "b.yml", ownBoard, "look.yaml", "", "a.yaml", "leds: {board: b.yml}\ncontrols: {mute_switch: "+text+"}")
		require.NoError(t, err, text)
		assert.Equal(t, want, cfg.Controls.MuteSwitch.Describe())
	}
}

func TestAThemeFile(t *testing.T) {
	dir := t.TempDir()
	const config = "leds:\n  driver: terminal\n  theme: {name: ./Mine, speaking: {period: 1s}}"
	cfg, err := loadFolder(t, dir, "a.yaml", config, "Mine", "name: Calm\nspeaking: {color: white, period: 2s}\nnotices: {door: {color: green}}")
	require.NoError(t, err)
	calm, contrast := led.Config{}.Looks("calm"), led.Config{}.Looks("contrast")
	own := cfg.LEDs.Looks("")
	assert.Equal(t, calm.Listening, own.Listening)
	assert.Equal(t, render.Look{Pattern: calm.Speaking.Pattern, Color: light.Color{R: 255, G: 255, B: 255}, Period: time.Second}, own.Speaking)
	assert.Contains(t, own.Notices, "door")
	chosen := cfg.LEDs.Looks("contrast")
	assert.Equal(t, contrast.Speaking.Color, chosen.Speaking.Color, "Home Assistant's choice replaces the file")
	assert.Equal(t, time.Second, chosen.Speaking.Period)
	assert.Equal(t, own, cfg.LEDs.Looks("/etc/passwd"))

	edited, err := loadFolder(t, dir, "Mine", "speaking: {color: green}")
	require.NoError(t, err)
	assert.NotEqual(t, cfg.Digest, edited.Digest)
	assert.Equal(t, light.Color{G: 255}, edited.LEDs.Looks("").Speaking.Color)
}

func TestFaultsNameTheFileThatHasThem(t *testing.T) {
	const board, theme = "leds:\n  board: b.yaml\n", "leds:\n  theme: b.yaml\n"
	for _, c := range []struct{ config, file, want string }{
		{"leds:\n  board: ./gone.yaml", "", "a.yaml:2: leds.board: cannot read DIR/gone.yaml: no such file"},
		{"leds:\n  theme: /", "", "a.yaml:2: leds.theme.name: / is not a plain file"},
		{"leds:\n  board: /dev/zero", "", "a.yaml:2: leds.board: /dev/zero is not a plain file"},
		{board, "driver: ws2812\ncuont: 3", `b.yaml:2: unknown key "cuont"; did you mean "count"?`},
		{board, "driver: ws2812\n\tcount: 3", "b.yaml:2: not valid YAML"},
		{board, "driver: ws2812\ncount: 300", "b.yaml:2: count: 300 is out of range"},
		{board, "driver: ws2812", "b.yaml:1: count: missing"},
		{board + "  count: 300", "driver: ws2812\ncount: 3", "a.yaml:3: leds.count: 300"},
		{board, "driver: gpio\npins: {led: 4}\norder: rgb", "b.yaml:3: order: this needs the driver"},
		{board, "driver: gpio\npins:\n  led: 37", "b.yaml:3: pins.led: GPIO37 is wired to Wi-Fi"},
		{board + "  button: 17", "button:\n  long: reboot", "b.yaml:2: button.long:"},
		{board, "controls:\n  volume_up: 3", "b.yaml:2: controls.volume_up.pin: GPIO3 is the I2C bus"},
		{board, "controls:\n  volume_up: 4\n  volume_down: 4", "b.yaml:3: controls.volume_down.pin: GPIO4 is already used"},
		{board + "controls: {mute_button: 4}", "controls: {volume_up: 4}", "a.yaml:3: controls.mute_button.pin: GPIO4 is already used by controls.volume_up"},
		{board + "  button: 16", "reserved: {gpio16: amplifier}", `a.yaml:3: leds.button.pin: GPIO16 is reserved on this board, as "amplifier"`},
		{board, "reserved:\n  99: amplifier", "b.yaml:2: reserved.99:"},
		{board, "\nboard: b.yaml", "b.yaml:2: board: a board cannot build on another"},
		{board, "\ntheme: gone.yaml", "b.yaml:2: theme.name: cannot read"},
		{board, "theme:\n  muted: {pattern: off}", "b.yaml:2: theme.muted.pattern: this tells people"},
		{theme, "\nlistening: {color: black}", "b.yaml:2: listening.color:"},
		{theme, "\nname: b.yaml", `b.yaml:2: name: "b.yaml" is not known`},
		{theme, "idle: {colr: red}", `b.yaml:1: unknown key "idle.colr"`},
		{theme, "idle:\n  color: #00c0ff", `b.yaml:2: idle.color: YAML takes # as the start of a comment`},
		{board, "driver: ws2812\ncount: !secret n", "b.yaml:2: count: !secret is Home Assistant's"},
		{board, "driver: ws2812\npin: 18", "b.yaml:2: unknown key \"pin\"; a ws2812 or sk6812 strip is driven by SPI"},
		{board, "# Nothing yet.\n", "b.yaml: this board sets nothing"},
		{"leds:\n  theme:\n    name: b.yaml\n    muted: {color: green}", "idle: {color: white, color2: green}", `leds.theme.idle.color2: "green" would be taken for muted`},
	} {
		dir := t.TempDir()
		_, err := loadFolder(t, dir, "a.yaml", c.config, "b.yaml", c.file)
		assert.ErrorContains(t, err, strings.ReplaceAll(c.want, "DIR", dir))
	}
}
