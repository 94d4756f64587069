// Package config loads agentd.yaml and its drop-ins strictly: a fault is refused with its file, its line and a fix.
package config

import (
	"cmp"
	"os"
	"strings"

	"agentd/daemon/parts"
	"agentd/engine"
	"agentd/internal/setting"
	"agentd/internal/socketfile"
	"agentd/mqtt"
	"agentd/playback/monitor"
)

// Config is the whole file. Each part owns its section.
type Config struct {
	// File is the main file, which may be missing if it has drop-ins. It is "" for the defaults.
	File string `yaml:"-"`
	// Files are those that were read, in order.
	Files []string `yaml:"-"`
	// Digest is a checksum of those files, which tells whether one was edited after a daemon read it.
	Digest       uint32 `yaml:"-"`
	parts.Config `yaml:",inline"`
	// Socket is "" for the one that systemd passes, or else the default path.
	Socket   string `yaml:"socket"`
	StateDir string `yaml:"state_dir"`
}

const maxDeviceID = 64

// Default is the config of an empty file.
func Default() Config {
	return Config{
		Config:   parts.Config{Device: parts.Device{ID: hostID()}, Playback: monitor.DefaultConfig(), MQTT: mqtt.DefaultConfig()},
		StateDir: defaultStateDir(),
	}
}

func defaultStateDir() string { return cmp.Or(os.Getenv("STATE_DIRECTORY"), "/var/lib/agentd") }

func hostID() string {
	host, _ := os.Hostname() // without one, the device is simply "agentd"
	host, _, _ = strings.Cut(host, ".")
	return cmp.Or(topicSafe(host), "agentd")
}

// topicSafe keeps what both MQTT topics and Home Assistant's discovery allow in an id.
func topicSafe(id string) string {
	return strings.Map(func(r rune) rune {
		if 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' || '0' <= r && r <= '9' || r == '_' {
			return r
		}
		return '-'
	}, id)
}

func (c *Config) validate() error {
	c.Device.ID = cmp.Or(c.Device.ID, hostID())
	c.StateDir = cmp.Or(c.StateDir, defaultStateDir())
	switch id := c.Device.ID; {
	case len(id) > maxDeviceID:
		return setting.Errorf("device.id", "too long; use at most %d characters", maxDeviceID)
	case id != topicSafe(id):
		return setting.Errorf("device.id", "%q cannot be part of an MQTT topic; use only letters, digits, _ and -, as in %q", id, topicSafe(id))
	case len(c.Socket) > socketfile.MaxPath:
		return setting.Errorf("socket", "too long for a Unix socket; use a path of at most %d bytes", socketfile.MaxPath)
	}
	return parts.Validate(&c.Config)
}

// Engine picks out the settings that decide the state.
func (c Config) Engine() engine.Settings {
	settings := engine.Settings{Monitor: c.Playback.Monitor, MaxTail: c.Playback.MaxTail, BlindTail: c.Playback.BlindTail, Transcripts: c.MQTT.Transcripts}
	settings.Controls = engine.Controls{Button: c.LEDs.Button.Actions, MuteSwitch: c.Controls.MuteSwitch.Enabled()}
	if c.Sources.RTM != nil {
		settings.AgentID = c.Sources.RTM.AgentID
	}
	return settings
}
