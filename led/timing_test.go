package led

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"agentd/protocol/problem"
	"agentd/state"
)

const (
	neoPixels  = "{driver: ws2812, count: 12}"
	modelFile  = "/sys/firmware/devicetree/base/model"
	bootConfig = "/boot/firmware/config.txt"
	pi4        = "Raspberry Pi 4 Model B Rev 1.4"
)

// boot makes this a model that has just started, with a driver behind its SPI0.
func (pi *fakePi) boot(model, spiDriver string) {
	pi.write(modelFile, model+"\x00")
	pi.write(bootIDFile, fmt.Sprintln(time.Now().UnixNano()))
	pi.write("/proc/stat", fmt.Sprintf("cpu 1 2 3\nbtime %d\nprocesses 4\n", time.Now().Unix()))
	pi.write("/dev/spidev0.0", "")
	link := pi.Root + "/sys/class/spi_master/spi0/device/driver"
	require.NoError(pi.t, os.RemoveAll(link))
	require.NoError(pi.t, os.MkdirAll(filepath.Dir(link), 0o755))
	require.NoError(pi.t, os.Symlink("../../bus/platform/drivers/"+spiDriver, link))
}

func (pi *fakePi) editBootConfig(text string, at time.Time) {
	pi.write(bootConfig, text)
	require.NoError(pi.t, os.Chtimes(pi.Root+bootConfig, at, at))
}

func TestNoWriterTouchesAStripWhoseTimingIsInDoubt(t *testing.T) {
	for _, c := range []struct {
		model, spiDriver, file, text string
		want                         error
		fix                          string
	}{
		{pi4, "spi-bcm2835", bootConfig, "dtparam=spi=on", problem.CoreClock, `core_freq=500\ncore_freq_min=500`},
		{"Raspberry Pi Zero 2 W Rev 1.0", "spi-bcm2835", "/boot/config.txt", "", problem.CoreClock, `core_freq_min=250\n' | sudo tee -a /boot/config.txt`},
		{"", "spi-bcm2835", bootConfig, "[pi4]\ncore_freq_fixed=1", problem.CoreClock, "core_freq_fixed=1"},
		{pi4, "spi-bcm2835", "/boot/cmdline.txt", "", problem.CoreClockUnknown, "mount the boot partition"},
		{pi4, "spi-bcm2835aux", bootConfig, "core_freq_fixed=1", problem.SPITiming, "GPIO10"},
		{"Pine64 Rock64", "spi_gpio", "/boot/cmdline.txt", "", problem.SPITiming, "hardware SPI"},
		{"Pine64 Rock64", "rockchip-spi", "/sys/module/spidev/parameters/bufsiz", "256\n", problem.SPITransfer, "spidev.bufsiz=4096"},

		{pi4, "spi-bcm2835", bootConfig, "core_freq_fixed=1", nil, ""},
		{"", "spi-bcm2835", bootConfig, "core_freq_fixed=1", nil, ""},
		{"Raspberry Pi 5 Model B Rev 1.0", "dw_spi_mmio", bootConfig, "", nil, ""},
		{"Raspberry Pi 2 Model B Rev 1.1", "spi-bcm2835", "/boot/cmdline.txt", "", nil, ""},
		{"Pine64 Rock64", "rockchip-spi", "/sys/module/spidev/parameters/bufsiz", "4096\n", nil, ""},
	} {
		for _, config := range []string{neoPixels, "{driver: sk6812, count: 12}"} {
			onPi(t, func(t *testing.T, pi *fakePi) {
				pi.boot(c.model, c.spiDriver)
				pi.write(c.file, c.text)
				assert.ErrorIs(t, pi.off(parse(t, config)), c.want, c)
				assert.ErrorIs(t, pi.test(t.Context(), parse(t, config), io.Discard), c.want, c)
				assert.Contains(t, pi.problem(config).Fix, c.fix)
				display := pi.start(config)
				display.Show(scene(state.Listening))
				pass(time.Second)
				assert.Equal(t, c.want != nil, len(codes(pi.board)) == 1, c)
				display.stop()
				assert.Equal(t, c.want != nil, len(pi.spi.Ops) == 0, c)
			})
		}
	}
}

func TestAFixWaitsForTheReboot(t *testing.T) {
	onPi(t, func(t *testing.T, pi *fakePi) {
		pi.boot(pi4, "spi-bcm2835")
		pi.write(bootConfig, "")
		display := pi.start(neoPixels)
		pass(time.Hour)
		pi.editBootConfig("core_freq_fixed=1", time.Now())
		pass(time.Minute)
		display.stop()
		assert.Equal(t, "sudo reboot", pi.problem(neoPixels).Fix)
		assert.Empty(t, pi.spi.Ops)

		// Without a real-time clock, the boot can seem to come before the edit.
		pi.boot(pi4, "spi-bcm2835")
		pi.editBootConfig("core_freq_fixed=1", time.Now().Add(10*time.Second))
		pass(time.Minute)
		assert.NoError(t, pi.off(parse(t, neoPixels)))
	})
}

func TestTheVerdictOnABootOutlastsEdits(t *testing.T) {
	onPi(t, func(t *testing.T, pi *fakePi) {
		pi.write("/run/agentd/other", "")
		off := func() error { return pi.off(parse(t, neoPixels)) }
		pi.boot(pi4, "spi-bcm2835")
		pi.write(bootConfig, "")
		require.ErrorIs(t, off(), problem.CoreClock)
		pi.editBootConfig("core_freq_fixed=1", time.Now())
		require.ErrorIs(t, off(), problem.CoreClockReboot, "too soon after the boot for the file's time to tell")

		pass(time.Minute)
		pi.boot(pi4, "spi-bcm2835")
		require.NoError(t, off())
		pass(time.Hour)
		pi.editBootConfig("dtparam=i2c_arm=on", time.Now())
		require.NoError(t, off())

		pi.boot(pi4, "spi-bcm2835")
		require.ErrorIs(t, off(), problem.CoreClock)
	})
}
