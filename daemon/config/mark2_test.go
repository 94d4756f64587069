package config

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestTheMarkIIHasItsControlsWithOrWithoutItsRing(t *testing.T) {
	for _, text := range []string{"leds: {board: mycroft-mark2}", "leds: {board: mycroft-mark2, driver: none}"} {
		cfg, err := loadFolder(t, t.TempDir(), "a.yaml", text)
		require.NoError(t, err)
		assert.Equal(t, "GPIO24, active low", cfg.LEDs.Button.Wiring.Describe())
		assert.Equal(t, "GPIO22, active low", cfg.Controls.VolumeUp.Describe())
		assert.Equal(t, "GPIO23, active low", cfg.Controls.VolumeDown.Describe())
		assert.Equal(t, "GPIO25, active high, pull up", cfg.Controls.MuteSwitch.Describe())
	}
	_, err := loadFolder(t, t.TempDir(), "a.yaml", "leds: {board: mycroft-mark2, pins: {muted: 16}}")
	assert.ErrorContains(t, err, "the microphone processor's power")
}
