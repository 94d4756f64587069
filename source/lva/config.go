package lva

import (
	"net/url"
	"strings"

	"agentd/internal/setting"
)

// Config is the sources.lva section.
type Config struct {
	// URL is linux-voice-assistant's peripheral API.
	URL string `yaml:"url"`
}

// Validate refuses a URL that could never be dialled.
func (c *Config) Validate() error {
	u, err := url.Parse(strings.TrimSpace(c.URL))
	switch {
	case err != nil || u.Scheme != "ws" && u.Scheme != "wss" || u.Hostname() == "" || u.Port() != "" && !setting.IsPort(u.Port()):
		return setting.Errorf("url", "want the WebSocket address of the peripheral API; write it as ws://127.0.0.1:6055")
	case u.User != nil || u.RawQuery != "":
		return setting.Errorf("url", "the peripheral API takes no login or query; write it as ws://127.0.0.1:6055")
	}
	c.URL = u.String()
	return nil
}

// Describe says what a valid Config connects to.
func (c *Config) Describe() string { return "connects to linux-voice-assistant at " + c.Address() }
