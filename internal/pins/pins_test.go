package pins_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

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
	open := func(pin pins.Pin) error {
		_, err := system.Open(pin)
		return err
	}
	create(t, system.Root+"/dev/gpiochip0", "not a chip")
	create(t, system.Root+"/sys/bus/platform/drivers/bcm2835-i2s/bind", "")
	assert.ErrorIs(t, open("GPIO18"), pins.ErrNoHeader)
	create(t, system.Root+"/sys/bus/platform/drivers/bcm2835-i2s/3f203000.i2s", "")
	for pin, want := range map[pins.Pin]error{"GPIO17": pins.ErrNoHeader, "GPIO18": pins.ErrI2S, "GPIO21": pins.ErrI2S, "GPIO22": pins.ErrNoHeader} {
		assert.ErrorIs(t, open(pin), want, pin)
	}
}

func TestRootIsToldOfADeviceThatTheServiceCannotUse(t *testing.T) {
	system := pins.System{Root: t.TempDir()}
	group := func(err error) string {
		var denied *pins.AccessError
		require.ErrorAs(t, err, &denied)
		return denied.Group
	}
	device := system.Root + "/dev/spidev0.0"
	create(t, device, "")
	require.NoError(t, system.CheckAccess(device))

	create(t, system.Root+"/etc/passwd", "root:x:0:0::/root:/bin/sh\nagentd:x:990:990::/:/usr/sbin/nologin\n")
	if os.Geteuid() != 0 {
		require.NoError(t, os.Chmod(device, 0o400))
		assert.NotEmpty(t, group(system.CheckAccess(device)))
		return
	}
	assert.Empty(t, group(system.CheckAccess(device)))
	require.NoError(t, os.Chown(device, 0, 54321))
	require.NoError(t, os.Chmod(device, 0o660))
	require.NoError(t, system.CheckAccess(device))
	assert.Equal(t, "54321", group(pins.Denied(device)))
}
