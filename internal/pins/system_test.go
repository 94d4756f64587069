package pins

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func create(t *testing.T, path, text string) {
	require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o755))
	require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
}

func TestRootIsToldOfADeviceThatTheServiceCannotUse(t *testing.T) {
	system := System{Root: t.TempDir()}
	group := func(err error) string {
		var denied *AccessError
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
	assert.Equal(t, "54321", group(Denied(device)))
}
