package satellite_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"agentd/satellite"
)

func TestWyomingConfig(t *testing.T) {
	for typed, want := range map[string]string{
		"TCP://127.0.0.1:10500/": "tcp://127.0.0.1:10500",
		"tcp://[::1]:1":          "tcp://[::1]:1",
		"Unix:///run/Agentd/w":   "unix:///run/Agentd/w",
	} {
		cfg := satellite.WyomingConfig{Listen: " " + typed + " "}
		require.NoError(t, cfg.Validate())
		assert.Equal(t, want, cfg.Listen)
	}
	for _, bad := range []string{
		"", "127.0.0.1:10500", "tcp://:10500", "tcp://localhost", "tcp://localhost:0", "tcp://localhost:70000",
		"tcp://localhost:1/path", "tcp://me@localhost:1", "stdio://", "unix://run/w", "unix:///" + strings.Repeat("a", 107),
	} {
		assert.ErrorContains(t, (&satellite.WyomingConfig{Listen: bad}).Validate(), "write it as", bad)
	}
}

func TestLVAConfig(t *testing.T) {
	cfg := satellite.LVAConfig{URL: " WS://127.0.0.1:6055"}
	require.NoError(t, cfg.Validate())
	assert.Equal(t, "ws://127.0.0.1:6055", cfg.URL)

	for _, bad := range []string{"", "127.0.0.1:6055", "http://localhost", "ws://", "ws://localhost:99999", "ws://me:SECRET@localhost", "ws://localhost?t=SECRET"} {
		err := (&satellite.LVAConfig{URL: bad}).Validate()
		require.ErrorContains(t, err, "write it as", bad)
		assert.NotContains(t, err.Error(), "SECRET")
	}
}
