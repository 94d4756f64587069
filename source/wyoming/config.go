package wyoming

import (
	"net/url"
	"path/filepath"
	"strings"

	"agentd/internal/setting"
	"agentd/internal/socketfile"
)

// Config is the sources.wyoming section.
type Config struct {
	// Listen is what the satellite has as its --event-uri: tcp://HOST:PORT or unix:///PATH.
	Listen string `yaml:"listen"`
}

// Validate refuses an address that could never be listened on.
func (c *Config) Validate() error {
	c.Listen = strings.TrimSpace(c.Listen)
	network, address := c.endpoint()
	switch network {
	case "unix":
		if !filepath.IsAbs(address) || len(address) > socketfile.MaxPath {
			return setting.Errorf("listen", "the socket needs a full path of at most %d bytes; write it as unix:///run/agentd/wyoming.sock", socketfile.MaxPath)
		}
	case "tcp":
		if u, err := url.Parse("tcp://" + address); err != nil || u.Host != address || u.Hostname() == "" || !setting.IsPort(u.Port()) {
			return setting.Errorf("listen", "want a host and a port from 1 to 65535; write it as tcp://127.0.0.1:10500")
		}
	default:
		return setting.Errorf("listen", "want the satellite's --event-uri; write it as tcp://127.0.0.1:10500 or unix:///run/agentd/wyoming.sock")
	}
	c.Listen = network + "://" + address
	return nil
}

// Describe says where a valid Config listens.
func (c *Config) Describe() string { return "listens on " + c.Listen }

func (c *Config) endpoint() (network, address string) {
	network, address, _ = strings.Cut(c.Listen, "://")
	return strings.ToLower(network), strings.TrimSuffix(address, "/")
}
