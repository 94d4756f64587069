package led

import (
	"errors"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"agentd/internal/pins"
	"agentd/internal/setting"
	"agentd/led/render"
	"agentd/light"
)

func valid(t *testing.T, text string) Config {
	t.Helper()
	cfg := parse(t, text)
	require.NoError(t, cfg.Validate(), text)
	again := cfg
	require.NoError(t, again.Validate(), text)
	require.Equal(t, cfg, again, "a second Validate changes nothing")
	return cfg
}

func TestEveryPresetIsValid(t *testing.T) {
	require.NotEmpty(t, Boards())
	for _, board := range Boards() {
		for _, theme := range Themes() {
			cfg := valid(t, "{board: "+board+", theme: "+theme+"}")
			assert.True(t, cfg.enabled())
		}
	}
}

func TestEveryDriverIsACompleteRow(t *testing.T) {
	var known []string
	for _, key := range new(Config).driverKeys() {
		known = append(known, key.name)
	}
	for _, spec := range drivers {
		assert.Subset(t, known, spec.keys, spec.name)
		assert.True(t, spec.validate != nil && spec.layout != nil && spec.describe != nil && spec.open != nil, spec.name)
	}
}

func TestBoardsAndOverrides(t *testing.T) {
	for text, want := range map[string]string{
		"{}":                           "no LEDs are configured",
		"board: none":                  "no LEDs are configured",
		"button: bcm4":                 "no LEDs are configured, button on GPIO4",
		"board: ReSpeaker-6Mic":        "respeaker-6mic: 12 apa102 LEDs on /dev/spidev0.1, button on GPIO26",
		"board: adafruit-voice-bonnet": "adafruit-voice-bonnet: 3 apa102 LEDs on GPIO5 (data) and GPIO6 (clock), button on GPIO17",
		"board: act":                   "act: kernel LEDs: led on ACT",

		"{board: respeaker-2mic, count: 8, button: none}":         "respeaker-2mic: 8 apa102 LEDs on /dev/spidev0.0",
		"{board: respeaker-2mic, button: {pin: 4}, driver: none}": "respeaker-2mic: no LEDs are configured, button on GPIO4",
		"{board: respeaker-4mic, data_pin: 6, clock_pin: 7}":      "respeaker-4mic: 12 apa102 LEDs on GPIO6 (data) and GPIO7 (clock)",
		"{board: respeaker-4mic, driver: FILE, path: /tmp/f}":     "respeaker-4mic: 12 pixels written to /tmp/f",
		"{board: blinkt, spi: /dev/spidev1.0}":                    "blinkt: 8 apa102 LEDs on /dev/spidev1.0",
		"{board: aiy-v1, i2s: false, pins: {speaking: 18}}":       "aiy-v1: GPIO LEDs: speaking on GPIO18, button on GPIO23",
		"{driver: gpio, pins: {listening: 18, thinking: None}}":   "GPIO LEDs: listening on GPIO18",
	} {
		cfg := valid(t, text)
		assert.Equal(t, want, cfg.describe())
	}
	assert.Zero(t, valid(t, "{}"))
	assert.False(t, valid(t, "{board: respeaker-4mic, power_pin: none}").PowerPin.Used())
	assert.Zero(t, *valid(t, "{board: blinkt, brightness: 0}").Brightness)
	assert.True(t, *valid(t, "{board: act, dimmable: true}").Dimmable)
}

func TestThemeOverrides(t *testing.T) {
	cfg := valid(t, "{driver: terminal, theme: {name: Calm, thinking: {pattern: BLINK}, speaking: {color: White}, idle: {color: '#102030'}}}")
	theme := cfg.Looks("")
	assert.Equal(t, render.Look{Pattern: "blink", Color: light.Color{R: 0xa0, G: 0x50, B: 0xb0}, Period: 1200 * time.Millisecond}, theme.Thinking)
	assert.Equal(t, light.Color{R: 255, G: 255, B: 255}, theme.Speaking.Color)
	assert.EqualValues(t, "solid", theme.Idle.Pattern)
}

func TestRefusals(t *testing.T) {
	for text, want := range map[string]string{
		"board: respeaker":                         `board: "respeaker" is not known; use one of act, `,
		"driver: neopixel":                         `driver: "neopixel" is not known`,
		"pins: {led: 17}":                          "pins: this needs the driver gpio",
		"driver: gpio":                             "pins: no LED is given",
		"driver: file":                             "path: the file driver needs one",
		"driver: ws2812":                           "count: missing",
		"{driver: ws2812, count: 241}":             "count: 241 is out of range",
		"{driver: terminal, count: -1}":            "count: -1 is out of range",
		"{driver: gpio, pins: {led: pin11}}":       `pins.led: "pin11" is not a pin`,
		"{driver: gpio, pins: {led: 99}}":          `pins.led: "99" is not a pin`,
		"{driver: gpio, pins: {red: 4, green: 5}}": "pins: an RGB LED has three colours",
		"{driver: gpio, pins: {led: 4, error: 5}}": "pins.error: this cannot go with led",

		"{driver: gpio, pins: {listening: 17, speaking: gpio17}}": "pins.speaking: GPIO17 is already used by pins.listening",
		"{board: aiy-v1, pins: {led: 23}}":                        "pins.led: GPIO23 is already used by button.pin",
		"{board: respeaker-2mic, power_pin: 10}":                  "power_pin: GPIO10 is already used by spi",
		"{board: respeaker-2mic, button: 18}":                     "button.pin: GPIO18 carries I2S",
		"{board: respeaker-2mic, spi: /dev/spidev1.0}":            "spi: GPIO20 carries I2S",
		"{board: raspiaudio, pins: {led: 21}}":                    "pins.led: GPIO21 carries I2S",
		"{board: respeaker-2mic, spi: /dev/spidev0.0x}":           `spi: "/dev/spidev0.0x" is not an SPI device`,
		"{board: respeaker-2mic, order: grbw}":                    `order: "grbw" is not a colour order of apa102`,
		"{board: respeaker-2mic, data_pin: 4}":                    "data_pin: it needs a clock",
		"{board: blinkt, brightness: 50}":                         "brightness: 50 is out of range",
		"{board: blinkt, brightness: .nan}":                       "brightness: NaN is out of range",
		"{driver: ws2812, count: 1, data_pin: 18}":                "data_pin: a ws2812 strip is driven by SPI, so its data wire must be on GPIO10",
		"{driver: sysfs, names: {led: ../x}}":                     `names.led: "../x" is not an LED's name`,
		"{driver: sysfs, names: {idle: a, muted: a}}":             `names.muted: "a" is already used by names.idle`,

		"{board: act, theme: disco}":                          `theme.name: "disco" is not known`,
		"{board: act, theme: {error: {color: '#12'}}}":        `theme.error.color: "#12" is not a colour`,
		"{board: act, theme: {error: {period: 1ms}}}":         "theme.error.period: 1ms is out of range",
		"{board: act, theme: {listening: {pattern: off}}}":    "theme.listening.pattern: this tells people",
		"{board: act, theme: {muted: {color: '#100000'}}}":    `theme.muted.color: "#100000" is too dark`,
		"{board: act, theme: {thinking: {pattern: rainbow}}}": `theme.thinking.pattern: "rainbow" is not known`,

		"theme: {thinking: {color2: mauve}}":        `theme.thinking.color2: "mauve" is not a colour`,
		"theme: {listening: {color2: cyan}}":        "theme.listening.color2: this tells people",
		"theme: {timer: {color: red}}":              `theme.timer.color: "red" would be taken for muted`,
		"theme: {ringing: {color2: blue}}":          `theme.ringing.color2: "blue" would be taken for listening`,
		"theme: {speaker_muted: {pattern: spin}}":   "theme.speaker_muted.pattern: this is one steady LED",
		"theme: {notices: {door: {pattern: dots}}}": "theme.notices.door.pattern: dots would look like muted",
		"theme: {notices: {Door: {}, door: {}}}":    `theme.notices: "Door" and "door" are the same id`,

		"theme: {idle: {keyframes: [{colors: [red, black, red, black], hold: 1s}]}}": `theme.idle.keyframes.1: "red" would be taken for muted`,
		"theme: {timer: {keyframes: [{colors: ['#5000ff'], hold: 1s}]}}":             `theme.timer.keyframes.1: "#5000ff" would be taken for listening`,
		"theme: {offline: {color: black, color2: red}}":                              `theme.offline.color2: "red" would be taken for muted`,
		"theme: {notices: {door: {color2: blue}}}":                                   `theme.notices.door.color2: "blue" would be taken for listening`,

		"theme: {idle: {keyframes: []}}":                                      "theme.idle.keyframes: 0 is out of range",
		"theme: {idle: {keyframes: [{hold: 1s}]}}":                            "keyframes.1: it has 0 colors",
		"theme: {idle: {keyframes: [{colors: [red]}]}}":                       "keyframes.1: a hold of 0s and a fade of 0s are out of range",
		"theme: {idle: {keyframes: [{colors: [red], hold: 2s, fade: -1s}]}}":  "keyframes.1: a hold of 2s",
		"theme: {idle: {keyframes: [{colors: [red], hold: 1m, fade: 1s}]}}":   "together they last 1m1s",
		"theme: {idle: {keyframes: [{colors: [rde], hold: 1s}]}}":             `keyframes.1.colors: "rde" is not a colour`,
		"theme: {idle: {period: 1s, keyframes: [{colors: [red], hold: 1s}]}}": "they take the place of pattern",
		"theme: {muted: {keyframes: [{colors: [red, green], hold: 1s}]}}":     `replace "green" by black or a shade`,
	} {
		cfg := parse(t, text)
		err := cfg.Validate()
		assert.ErrorContains(t, err, want, text)
		_, traceable := errors.AsType[*setting.Error](err)
		assert.True(t, traceable, text)
	}
}

func TestAStatesColorMayBeReserved(t *testing.T) {
	valid(t, "{board: act, theme: {thinking: {color: blue}, offline: {color: red}}}")
}

func TestCheckFree(t *testing.T) {
	cfg := valid(t, "board: respeaker-6mic")
	assert.NoError(t, cfg.CheckFree("GPIO16"))
	for pin, want := range map[pins.Pin]string{"GPIO10": "leds.spi", "GPIO5": "leds.power_pin", "GPIO26": "leds.button.pin", "GPIO18": "I2S"} {
		assert.ErrorContains(t, cfg.CheckFree(pin), want)
	}
}

func TestEveryThemeShipsEveryLook(t *testing.T) {
	for _, name := range Themes() {
		theme, err := loadPreset[Theme]("themes", "name", &name)
		require.NoError(t, err)
		assert.NoError(t, theme.Validate(), name)
		for _, look := range theme.looks() {
			assert.NotZero(t, *look.Look, "%s: %s", name, look.key)
		}
		for _, id := range []string{"booting", "setup", "updating", "low_battery", "message"} {
			require.Contains(t, theme.Notices, id, name)
			assert.NoError(t, theme.Notices[id].avoids(theme.Listening, theme.Muted), "%s: %s", name, id)
			assert.NoError(t, checkUnreserved(theme.Notices[id].Color, theme.Listening, theme.Muted), "%s: %s", name, id)
		}
	}
}

func TestAbilities(t *testing.T) {
	for text, want := range map[string]light.Abilities{
		"{}":                               {},
		"board: aiy-v1":                    {},
		"board: act":                       {},
		"{driver: sysfs, names: {led: a}}": {Dim: true},
		"board: respeaker-2mic":            {Glow: true, Dim: true, Color: true, Effects: light.Effects()},
		"{driver: ws2812, count: 1}":       {Glow: true, Dim: true, Color: true, Effects: []light.Effect{light.Solid, light.Breathe, light.Blink}},
	} {
		assert.Equal(t, want, parse(t, text).Abilities(), text)
	}
}
