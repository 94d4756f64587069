package monitor_test

import (
	"context"
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"agentd/playback"
	"agentd/playback/monitor"
)

func TestValidate(t *testing.T) {
	for key, edit := range map[string]func(*monitor.Config){
		"monitor":      func(c *monitor.Config) { c.Monitor = "jack" },
		"max_tail":     func(c *monitor.Config) { c.MaxTail = 0 },
		"pulse.server": func(c *monitor.Config) { c.Pulse.Server = "unix:" },
		"pulse.sink":   func(c *monitor.Config) { c.Pulse.Sink = "Built-in Audio" },
		"alsa.device":  func(c *monitor.Config) { c.ALSA.Device = "default" },
		"alsa.proc":    func(c *monitor.Config) { c.ALSA.Proc = "" },
	} {
		cfg := monitor.DefaultConfig()
		edit(&cfg)
		assert.ErrorContains(t, cfg.Validate(), key+": ")
	}
	cfg := monitor.DefaultConfig()
	cfg.Monitor = "ALSA"
	require.NoError(t, cfg.Validate())
	assert.Equal(t, playback.ALSA, cfg.Monitor)
}

func Example() {
	cfg := monitor.DefaultConfig()
	cfg.Monitor = playback.Player
	fmt.Println(monitor.Check(context.Background(), cfg))
	// Output: the app reports its own playback <nil>
}
