package config

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestEveryKeyThatTakesAPinRefusesThePisOwn(t *testing.T) {
	forms := []string{
		"leds: {button: %s}", "leds: {board: act, power_pin: %s}", "leds: {board: blinkt, data_pin: %s}", "leds: {board: blinkt, clock_pin: %s}",
		"leds: {board: blinkt, pins: {muted: %s}}", "leds: {driver: gpio, pins: {red: 4, green: 5, blue: %s}}",
	}
	for _, role := range []string{"led", "idle", "listening", "thinking", "speaking", "muted", "offline", "error"} {
		forms = append(forms, "leds: {driver: gpio, pins: {"+role+": %s}}")
	}
	for _, control := range []string{"volume_up", "volume_down", "mute_button", "mute_switch"} {
		forms = append(forms, "controls: {"+control+": %s}")
	}
	for _, form := range forms {
		for pin, want := range map[string]string{"37": "header pin 37 is GPIO26", "GPIO48": "SD card", "GPIO3": "codec", "pinctrl-rp1:0": "EEPROM"} {
			_, err := parse(fmt.Appendf(nil, form, pin))
			assert.ErrorContains(t, err, want, form)
		}
		for _, pin := range []string{"GPIO26", "gpiochip1:37", "PIN_37"} {
			_, err := parse(fmt.Appendf(nil, form, pin))
			assert.NoError(t, err, form)
		}
	}
}

func TestAMisspeltNumberIsNoLinesName(t *testing.T) {
	for _, pin := range []string{"board.D17", "D17", "GP17", "IO17", "GPIO_17", "gpio-17", "BCM_17", "GPI017", "GIPO17", "GPI17", "enabled", "default"} {
		_, err := parse([]byte("leds:\n  button: " + pin))
		assert.ErrorContains(t, err, "is not a pin; write a Raspberry Pi's BCM number, such as GPIO17", pin)
	}
}

func TestKeysOfInputDevices(t *testing.T) {
	cfg, err := parse([]byte("controls:\n  volume_up: {device: gpio-keys, key: 115}\n  mute_switch: {Device: /dev/input/event0, key: sw_mute_device}"))
	require.NoError(t, err)
	assert.Equal(t, "KEY_VOLUMEUP of gpio-keys", cfg.Controls.VolumeUp.Describe())
	assert.True(t, cfg.Engine().Controls.MuteSwitch)

	cfg, err = parse([]byte("leds: {board: respeaker-2mic, button: {device: pedal, key: enter}}\ncontrols: {volume_up: 17}"))
	require.NoError(t, err, "the key takes the place of the board's pin")
	assert.True(t, cfg.HasButton())
}

func TestBadWiringIsRefused(t *testing.T) {
	const key = "{device: a, key: mute}"
	for text, want := range map[string]string{
		"controls: {volume_up: {device: a}}":                              "volume_up.device: it needs a key",
		"controls: {volume_up: {key: mute}}":                              "volume_up.key: it needs a device",
		"controls: {volume_up: {device: a, key: loud}}":                   `"loud" is not a known key`,
		"controls: {volume_up: KEY_VOLUMEUP}":                             "write {device: gpio-keys, key: KEY_VOLUMEUP}",
		"controls: {volume_up: {pin: 4, device: a, key: mute}}":           "remove pin, or device and key",
		"controls: {volume_up: {device: a, key: mute, active_low: true}}": "its own polarity",
		"controls: {volume_up: {device: a, key: mute, pull: up}}":         "its own pull",
		"controls: {volume_up: {device: /dev/watchdog, key: mute}}":       "is not an input device",
		"controls: {volume_up: {pin: 4, pull: high}}":                     "use one of up, down, none",
		"controls: {volume_up: " + key + ", mute_button: " + key + "}":    "KEY_MUTE of a is already used by controls.volume_up",
		"leds: {button: " + key + "}\ncontrols: {volume_up: " + key + "}": "already used by leds.button",
		"leds: {button: 4}\ncontrols: {volume_up: pinctrl-bcm2711:4}":     "GPIO4 is already used by leds.button",
		"controls: {volume_up: gpiochip1:4, volume_down: '1:04'}":         "gpiochip1:4 is already used",
		"leds: {button: PIN_7}\ncontrols: {volume_up: pin_7}":             "already used by leds.button",
		"leds: {board: aiy-v1}\ncontrols: {volume_up: 16}":                "reserved on this board",
	} {
		_, err := parse([]byte(text))
		assert.ErrorContains(t, err, want, text)
	}
}
