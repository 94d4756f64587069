package alsa

import (
	"errors"
	"path/filepath"
	"strconv"
	"strings"

	"agentd/internal/setting"
	"agentd/playback"
	"agentd/protocol/problem"
)

// Config chooses the devices to watch.
type Config struct {
	// Device is a card and an optional device number, as aplay takes them: hw:1,0. Empty watches every output.
	Device string `yaml:"device"`
	// Proc is where procfs is mounted.
	Proc string `yaml:"proc"`
}

// DefaultConfig watches every output.
func DefaultConfig() Config { return Config{Proc: "/proc"} }

// Validate refuses a device that does not name a card.
func (c *Config) Validate() error {
	c.Device = strings.TrimSpace(c.Device)
	if _, ok := c.pattern(); !ok {
		return setting.Errorf("device", "%q does not name a card; write hw:CARD or hw:CARD,DEVICE as `aplay -l` lists them, or leave it empty", c.Device)
	}
	if !filepath.IsAbs(c.Proc) {
		return setting.Errorf("proc", "%q is not an absolute path; the default is /proc", c.Proc)
	}
	return nil
}

// Tolerates reports whether err only means that no player uses a card directly, where the config never asked for one.
func (c *Config) Tolerates(choice playback.Monitor, err error) bool {
	absent := errors.Is(err, problem.NoSoundCard) || errors.Is(err, problem.CardHeldBySoundServer)
	return absent && choice == playback.Auto && c.Device == ""
}

// pattern matches the status files of the device, from /proc/asound. There a card's name links to its number.
func (c *Config) pattern() (pattern string, ok bool) {
	if c.Device == "" {
		return "card[0-9]*/pcm*p/sub*/status", true
	}
	name := c.Device
	if _, rest, found := strings.Cut(name, ":"); found {
		name = rest // hw, plughw, dmix and the like all play through the same card.
	}
	card, device, hasDevice := strings.Cut(name, ",")
	card, device = strings.TrimPrefix(card, "CARD="), strings.TrimPrefix(strings.TrimSpace(device), "DEV=")
	if !hasDevice {
		device = "*"
	} else if !isNumber(device) {
		return "", false
	}
	if card == "" || name == "default" || strings.ContainsAny(card, `/\*?[. =`) {
		return "", false
	}
	if isNumber(card) {
		card = "card" + card
	}
	return card + "/pcm" + device + "p/sub*/status", true
}

func isNumber(text string) bool {
	_, err := strconv.ParseUint(text, 10, 8)
	return err == nil
}
