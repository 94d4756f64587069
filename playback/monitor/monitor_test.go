package monitor_test

import (
	"context"
	"fmt"
	"log/slog"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"agentd/internal/health"
	"agentd/internal/retry"
	"agentd/playback"
	"agentd/playback/alsa"
	"agentd/playback/monitor"
	"agentd/playback/pulse"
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
				server, card := board.Part("playback.pulse"), board.Part("playback.alsa")
				go retry.Supervise(ctx, pulse.New(cfg.Pulse, cfg.Monitor, seen.Observe, server), server)
				go retry.Supervise(ctx, alsa.New(cfg.ALSA, cfg.Monitor, seen.Observe, card), card)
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

func TestArmDoesNotWaitForABusyMonitor(t *testing.T) {
	cfg, cards := bare(t), testbed.NewSoundCards(t)
	cards.Set("card0/pcm0p", "RUNNING", 0)
	cfg.ALSA.Proc = cards.Proc
	synctest.Test(t, func(t *testing.T) {
		signs := make(chan playback.Sign)
		seen := testbed.NewObserver(t)
		card := alsa.New(cfg.ALSA, cfg.Monitor, func(o playback.Observation) { signs <- o.Sign }, seen.Part())
		seen.Supervise(card)
		synctest.Wait()
		for i := range 101 {
			card.Arm(i%2 == 0)
		}
		assert.Equal(t, playback.Ready, <-signs)
		assert.Equal(t, playback.Opened, <-signs)
	})
}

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
