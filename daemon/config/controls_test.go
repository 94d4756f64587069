package config

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"agentd/button"
	"agentd/engine"
)

func TestControlsAsPeopleTypeThem(t *testing.T) {
	cfg, err := parse([]byte("Controls:\n  Volume_Up: 22\n  volume_down: bcm23\n  mute_button: off\n  mute_switch: {pin: gpio 26, active_low: no}"))
	require.NoError(t, err)
	assert.Equal(t, "GPIO22, active low", cfg.Controls.VolumeUp.Describe())
	assert.Equal(t, "GPIO23, active low", cfg.Controls.VolumeDown.Describe())
	assert.False(t, cfg.Controls.MuteButton.Enabled())
	assert.Equal(t, "GPIO26, active high", cfg.Controls.MuteSwitch.Describe())
	assert.Equal(t, engine.Controls{MuteSwitch: true}, cfg.Engine().Controls)
	assert.False(t, cfg.HasButton())

	for _, text := range []string{
		"controls:", "controls: {mute_switch: }", "controls: {volume_up: none, volume_down: none}",
		"leds: {board: respeaker-2mic, button: none}\ncontrols: {mute_button: GPIO17}",
	} {
		cfg, err := parse([]byte(text))
		require.NoError(t, err, text)
		assert.Zero(t, cfg.Engine().Controls, text)
	}
}

func TestGesturesAsPeopleTypeThem(t *testing.T) {
	for text, want := range map[string]button.Actions{
		"GPIO17":                                {},
		"{single: Stop, long: toggle-mute}":     {Single: button.Stop, Long: button.ToggleMute},
		"{single: off, double: false}":          {Single: button.None, Double: button.None},
		"{double: Volume up, triple: default}":  {Double: "volume_up", Triple: button.Auto},
		"{push_to_talk: yes}":                   {PushToTalk: true},
		"{push_to_talk: true, long: none}":      {PushToTalk: true, Long: button.None},
		"{push_to_talk: false, single: listen}": {Single: "listen"},
	} {
		cfg, err := parse([]byte("leds:\n  board: respeaker-2mic\n  button: " + text))
		require.NoError(t, err, text)
		assert.Equal(t, want, cfg.Engine().Controls.Button, text)
		assert.EqualValues(t, "GPIO17", cfg.LEDs.Button.Pin, "the board's pin stays")
	}
}

func TestBadControlsAreRefused(t *testing.T) {
	const board = "leds: {board: respeaker-2mic}\n"
	for text, want := range map[string]string{
		"controls:\n  volume_up: 22\n  volume_down: GPIO22":            `a.yaml:3: controls.volume_down.pin: GPIO22 is already used by controls.volume_up`,
		board + "controls:\n  mute_switch: 17":                         `a.yaml:3: controls.mute_switch.pin: GPIO17 is already used by leds.button`,
		board + "controls:\n  mute_button: 10":                         `a.yaml:3: controls.mute_button.pin: GPIO10 is already used by leds.spi`,
		board + "controls:\n  volume_up: 19":                           `a.yaml:3: controls.volume_up.pin: GPIO19 carries I2S`,
		"leds: {board: aiy-v1}\ncontrols: {volume_up: 25}":             `a.yaml:2: controls.volume_up.pin: GPIO25 is already used by leds.pins.led`,
		"controls:\n  mute_switch: true":                               `a.yaml:2: controls.mute_switch.pin: "true" is not a pin`,
		"controls:\n  mute_switch: {active_low: false}":                `a.yaml:2: controls.mute_switch.pin: missing`,
		"controls:\n  mute_swich: 26":                                  `a.yaml:2: unknown key "controls.mute_swich"; did you mean "mute_switch"?`,
		"controls:\n  mute: 26":                                        `use one of volume_up, volume_down, mute_button, mute_switch`,
		"leds:\n  button:\n    pin: 17\n    long: reboot":              `a.yaml:4: leds.button.long: "reboot" is not known; use one of auto, stop, toggle_mute, none, interrupt, listen,`,
		"leds:\n  button:\n    long: [mute, listen]":                   `a.yaml:3: leds.button.long: want a single value, got a list`,
		"leds:\n  button:\n    long_press: mute":                       `use one of pin, active_low, pull, device, key, single, double, triple, long, push_to_talk`,
		"leds:\n  button:\n    push_to_talk: true\n    double: listen": `a.yaml:4: leds.button.double: a push-to-talk button has no gestures`,
	} {
		_, err := load(t, text)
		assert.ErrorContains(t, err, want)
	}
}
