// Package config loads agentd.yaml and its drop-ins strictly: a fault is refused with its file, its line and a fix.
package config

import (
	"cmp"
	"os"

	"agentd/daemon/parts"
	"agentd/engine"
	"agentd/internal/deviceid"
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
	Digest uint32 `yaml:"-"`
	// Warnings name the values that are most likely slips, each with its file and line.
	Warnings     []string `yaml:"-"`
	parts.Config `yaml:",inline"`
	// Socket is "" for the one that systemd passes, or else the default path.
	Socket   string `yaml:"socket"`
	StateDir string `yaml:"state_dir"`
}

// Default is the config of an empty file.
func Default() Config {
	return Config{
		Config:   parts.Config{Device: parts.Device{ID: deviceid.OfHost()}, Playback: monitor.DefaultConfig(), MQTT: mqtt.DefaultConfig()},
		StateDir: defaultStateDir(),
	}
}

func defaultStateDir() string { return cmp.Or(os.Getenv("STATE_DIRECTORY"), "/var/lib/agentd") }

func (c *Config) validate() error {
	c.StateDir = cmp.Or(c.StateDir, defaultStateDir())
	if len(c.Socket) > socketfile.MaxPath {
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
