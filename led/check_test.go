package led

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"agentd/internal/health"
)

func (pi *fakePi) problem(config string) health.Problem {
	_, err := pi.check(parse(pi.t, config))
	if err == nil {
		return health.Problem{}
	}
	return health.AsProblem(err)
}

func TestCheckAStripFromBareToWorking(t *testing.T) {
	const strip = "{driver: ws2812, count: 12}"
	pi := newFakePi(t)
	pi.write("/dev/spidev10.0", "")
	assert.Contains(t, pi.problem(strip).Fix, "raspi-config nonint do_spi 0")
	pi.write("/dev/spidev0.1", "")
	assert.Contains(t, pi.problem(strip).Fix, "set leds.spi to /dev/spidev0.1")
	pi.write("/dev/spidev0.0", "")
	assert.Zero(t, pi.problem(strip))

	pi.write("/sys/firmware/devicetree/base/model", "Raspberry Pi 4 Model B Rev 1.4\x00")
	pi.write("/boot/firmware/config.txt", "dtparam=spi=on\n# core_freq_min=500\n")
	assert.Equal(t, `printf '\n[all]\ncore_freq=500\ncore_freq_min=500\n' | sudo tee -a /boot/firmware/config.txt && sudo reboot`, pi.problem(strip).Fix)
	assert.Zero(t, pi.problem("{driver: apa102, count: 3}"), "it has a clock line")
	pi.write("/boot/firmware/config.txt", "core_freq=500\r\ncore_freq_min=500 # LEDs\r\n")
	summary, err := pi.check(parse(t, strip))
	require.NoError(t, err)
	assert.Equal(t, "12 ws2812 LEDs on /dev/spidev0.0", summary)
	assert.Empty(t, pi.spi.Ops)
}

func TestCheckNamesWhatIsMissing(t *testing.T) {
	pi := newFakePi(t)
	for config, code := range map[string]string{
		"{}":                              "",
		"board: act":                      "no_led",
		"board: blinkt":                   "no_gpio",
		"{driver: gpio, pins: {led: 17}}": "no_gpio",
		"{driver: file, path: " + pi.Root + "/frames}":    "",
		"{driver: file, path: " + pi.Root + "/no/frames}": "no_file",
		"{driver: file, path: " + pi.Root + "}":           "no_file",
	} {
		assert.Equal(t, code, pi.problem(config).Code, config)
	}
}
