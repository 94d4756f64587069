package parts

import (
	"context"
	"log/slog"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"agentd/internal/health"
	"agentd/internal/retry"
	"agentd/playback"
	"agentd/playback/monitor"
	"agentd/source"
	"agentd/test/testbed"
)

// bare is the default config on a device with no sound server and no card.
func bare(t *testing.T) monitor.Config {
	t.Setenv("PULSE_SERVER", "unix:"+t.TempDir()+"/none")
	cfg := monitor.DefaultConfig()
	cfg.ALSA.Proc = t.TempDir()
	return cfg
}

func TestOnlyWhatIsNamedMustBeThere(t *testing.T) {
	for name, test := range map[string]struct {
		edit func(*monitor.Config)
		code string
	}{
		"auto":   {func(*monitor.Config) {}, ""},
		"tap":    {func(c *monitor.Config) { c.Monitor, c.Pulse.Sink = playback.Tap, "a" }, ""},
		"pulse":  {func(c *monitor.Config) { c.Monitor = playback.Pulse }, "no_sound_server"},
		"sink":   {func(c *monitor.Config) { c.Pulse.Sink = "a" }, "no_sound_server"},
		"alsa":   {func(c *monitor.Config) { c.Monitor = playback.ALSA }, "no_sound_card"},
		"device": {func(c *monitor.Config) { c.ALSA.Device = "hw:0" }, "no_sound_card"},
	} {
		t.Run(name, func(t *testing.T) {
			cfg := bare(t)
			test.edit(&cfg)
			synctest.Test(t, func(t *testing.T) {
				board, seen := health.NewBoard(slog.New(slog.DiscardHandler)), testbed.NewObserver(t)
				ctx, stop := context.WithCancel(t.Context())
				for _, part := range []Part{pulsePart, alsaPart} {
					host := Host{Host: source.Host{Health: board.Part(part.Name)}, Observe: seen.Observe}
					if task := part.Open(Config{Playback: cfg}, host); task != nil {
						go retry.Supervise(ctx, task, host.Health)
					}
				}
				time.Sleep(time.Minute)
				problems := board.Problems()
				stop()
				synctest.Wait()
				assert.Empty(t, board.Problems())
				assert.Empty(t, seen.All(playback.Ready))

				summary, err := monitor.Check(t.Context(), cfg)
				if test.code == "" {
					assert.Empty(t, problems)
					assert.NoError(t, err)
					assert.NotEmpty(t, summary)
					return
				}
				require.Len(t, problems, 1)
				assert.Equal(t, test.code, problems[0].Code)
				assert.Equal(t, test.code, health.AsProblem(err).Code)
			})
		})
	}
}
