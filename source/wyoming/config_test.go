package wyoming_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"agentd/source/wyoming"
)

func TestWyomingConfig(t *testing.T) {
	for typed, want := range map[string]string{
		"TCP://127.0.0.1:10500/": "tcp://127.0.0.1:10500",
		"tcp://[::1]:1":          "tcp://[::1]:1",
		"Unix:///run/Agentd/w":   "unix:///run/Agentd/w",
	} {
		cfg := wyoming.Config{Listen: " " + typed + " "}
		require.NoError(t, cfg.Validate())
		assert.Equal(t, want, cfg.Listen)
	}
	for _, bad := range []string{
		"", "127.0.0.1:10500", "tcp://:10500", "tcp://localhost", "tcp://localhost:0", "tcp://localhost:70000",
		"tcp://localhost:1/path", "tcp://me@localhost:1", "stdio://", "unix://run/w", "unix:///" + strings.Repeat("a", 107),
	} {
		assert.ErrorContains(t, (&wyoming.Config{Listen: bad}).Validate(), "write it as", bad)
	}
}
