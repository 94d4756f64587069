package pins_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"agentd/internal/health"
	"agentd/internal/pins"
)

func TestNormalize(t *testing.T) {
	for pin, want := range map[pins.Pin]pins.Pin{
		"GPIO17": "GPIO17", "gpio17": "GPIO17", "17": "GPIO17", "BCM 4": "GPIO4", "GPIO05": "GPIO5", "0": "GPIO0",
		"": "", "None": pins.None, "false": pins.None,
	} {
		require.NoError(t, pin.Normalize("pin"))
		assert.Equal(t, want, pin)
	}
	for _, pin := range []pins.Pin{"GPIO", "-1", "58", "1.5", "P1_11", "gpio17x"} {
		assert.ErrorContains(t, pin.Normalize("pin"), "is not a pin")
	}
}

func create(t *testing.T, path, text string) {
	require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o755))
	require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
}

func TestI2SPinsAreRefusedOnlyWhileTheKernelUsesThem(t *testing.T) {
	system := pins.System{Root: t.TempDir()}
	code := func(pin pins.Pin) string {
		_, err := system.Open(pin)
		return health.AsProblem(err).Code
	}
	create(t, system.Root+"/dev/gpiochip0", "not a chip")
	create(t, system.Root+"/sys/bus/platform/drivers/bcm2835-i2s/bind", "")
	assert.Equal(t, "no_gpio", code("GPIO18"))
	create(t, system.Root+"/sys/bus/platform/drivers/bcm2835-i2s/3f203000.i2s", "")
	for pin, want := range map[pins.Pin]string{"GPIO17": "no_gpio", "GPIO18": "pin_i2s", "GPIO21": "pin_i2s", "GPIO22": "no_gpio"} {
		assert.Equal(t, want, code(pin), pin)
	}
}

func TestRootIsToldOfADeviceThatTheServiceCannotUse(t *testing.T) {
	system := pins.System{Root: t.TempDir()}
	device := system.Root + "/dev/spidev0.0"
	create(t, device, "")
	require.NoError(t, system.CheckAccess(device))

	create(t, system.Root+"/etc/passwd", "root:x:0:0::/root:/bin/sh\nagentd:x:990:990::/:/usr/sbin/nologin\n")
	if os.Geteuid() != 0 {
		require.NoError(t, os.Chmod(device, 0o400))
		assert.Contains(t, health.AsProblem(system.CheckAccess(device)).Fix, "usermod -aG")
		return
	}
	assert.Contains(t, health.AsProblem(system.CheckAccess(device)).Fix, "udevadm trigger")
	require.NoError(t, os.Chown(device, 0, 54321))
	require.NoError(t, os.Chmod(device, 0o660))
	require.NoError(t, system.CheckAccess(device))
	assert.Contains(t, health.AsProblem(pins.Denied(device)).Fix, "usermod -aG 54321")
}
