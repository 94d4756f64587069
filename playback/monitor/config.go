package monitor

import (
	"cmp"
	"context"
	"strings"
	"time"

	"agentd/internal/health"
	"agentd/internal/setting"
	"agentd/playback"
	"agentd/playback/alsa"
	"agentd/playback/pulse"
)

const maxBlindTail = 10 * time.Second

// Config is the playback section.
type Config struct {
	Monitor playback.Monitor `yaml:"monitor"`
	// MaxTail is how long sound may hold speaking after the server has finished.
	MaxTail time.Duration `yaml:"max_tail"`
	// BlindTail is how long a reply that nothing can hear is taken to outlast the server's false.
	BlindTail time.Duration `yaml:"blind_tail"`
	Pulse     pulse.Config  `yaml:"pulse"`
	ALSA      alsa.Config   `yaml:"alsa"`
}

// DefaultConfig takes the best evidence that the device offers.
func DefaultConfig() Config {
	return Config{Monitor: playback.Auto, MaxTail: time.Hour, BlindTail: playback.DefaultBlindTail, ALSA: alsa.DefaultConfig()}
}

// Validate refuses the first bad value.
func (c *Config) Validate() error {
	if c.MaxTail <= 0 {
		return setting.Errorf("max_tail", "%s leaves no time for a reply to finish; the default is 1h", c.MaxTail)
	}
	if c.MaxTail > time.Hour {
		return setting.Errorf("max_tail", "%s would let music pass for a reply; use at most 1h", c.MaxTail)
	}
	if c.BlindTail < 0 || c.BlindTail > maxBlindTail {
		return setting.Errorf("blind_tail", "%s is not from 0s to %s; the default is %s", c.BlindTail, maxBlindTail, playback.DefaultBlindTail)
	}
	return cmp.Or(
		setting.OneOf("monitor", &c.Monitor, playback.Auto, playback.Pulse, playback.ALSA, playback.Tap, playback.Player, playback.None),
		setting.Under("pulse", c.Pulse.Validate()),
		setting.Under("alsa", c.ALSA.Validate()),
	)
}

// Check tries each monitor that cfg calls for, and says what would be heard. It records nothing.
func Check(ctx context.Context, cfg Config) (summary string, err error) {
	switch cfg.Monitor {
	case playback.Tap:
		return "levels come from the ALSA device agentd, a client or agentd tap", nil
	case playback.Player:
		return "the app reports its own playback", nil
	case playback.None:
		return "off, so the server's estimate ends speaking", nil
	}
	var found []string
	if playback.Selects(cfg.Monitor, playback.Pulse) {
		if summary, err = pulse.Check(ctx, cfg.Pulse); cfg.Pulse.Tolerates(cfg.Monitor, err) {
			summary = health.AsProblem(err).Message
		} else if err != nil {
			return "", err
		}
		found = append(found, "pulse: "+summary)
	}
	if playback.Selects(cfg.Monitor, playback.ALSA) {
		if summary, err = alsa.Check(cfg.ALSA); cfg.ALSA.Tolerates(cfg.Monitor, err) {
			summary = health.AsProblem(err).Message
		} else if err != nil {
			return "", err
		}
		found = append(found, "alsa: "+summary)
	}
	return strings.Join(found, "; "), nil
}
