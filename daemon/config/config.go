// Package config loads agentd.yaml strictly: a fault is refused with its file, its line and a fix.
package config

import (
	"cmp"
	"os"
	"strings"

	"agentd/engine"
	"agentd/internal/setting"
	"agentd/internal/socketfile"
	"agentd/led"
	"agentd/mqtt"
	"agentd/playback/monitor"
	"agentd/rtm/login"
	"agentd/source/lva"
	"agentd/source/wyoming"
)

// Config is the whole file. Each part owns its section.
type Config struct {
	// File is where the config came from, or "" for the defaults.
	File string `yaml:"-"`
	// Digest is a checksum of that file, which tells whether it was edited after a daemon read it.
	Digest uint32 `yaml:"-"`
	Device Device `yaml:"device"`
	// Socket is "" for the one that systemd passes, or else the default path.
	Socket   string         `yaml:"socket"`
	StateDir string         `yaml:"state_dir"`
	LEDs     led.Config     `yaml:"leds"`
	Playback monitor.Config `yaml:"playback"`
	MQTT     mqtt.Config    `yaml:"mqtt"`
	Sources  Sources        `yaml:"sources"`
}

// Device names this device to home automation.
type Device struct {
	ID   string `yaml:"id"`
	Name string `yaml:"name"`
}

// Sources are the optional sources. The socket is always on.
type Sources struct {
	RTM     *login.Config   `yaml:"rtm"`
	Wyoming *wyoming.Config `yaml:"wyoming"`
	LVA     *lva.Config     `yaml:"lva"`
}

const maxDeviceID = 64

// Default is the config of an empty file.
func Default() Config {
	return Config{
		Device:   Device{ID: hostID()},
		StateDir: defaultStateDir(),
		Playback: monitor.DefaultConfig(),
		MQTT:     mqtt.DefaultConfig(),
	}
}

// Title is the name that people see.
func (d Device) Title() string { return cmp.Or(d.Name, d.ID) }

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
	return cmp.Or(
		setting.Under("leds", c.LEDs.Validate()),
		setting.Under("playback", c.Playback.Validate()),
		setting.Under("mqtt", c.MQTT.Validate()),
		setting.Under("sources", c.Sources.validate()),
	)
}

func (s Sources) validate() error {
	var err error
	if s.RTM != nil {
		err = setting.Under("rtm", s.RTM.Validate())
	}
	if s.Wyoming != nil {
		err = cmp.Or(err, setting.Under("wyoming", s.Wyoming.Validate()))
	}
	if s.LVA != nil {
		err = cmp.Or(err, setting.Under("lva", s.LVA.Validate()))
	}
	return err
}

// Engine picks out the settings that decide the state.
func (c Config) Engine() engine.Settings {
	settings := engine.Settings{Monitor: c.Playback.Monitor, MaxTail: c.Playback.MaxTail, BlindTail: c.Playback.BlindTail, Transcripts: c.MQTT.Transcripts}
	if c.Sources.RTM != nil {
		settings.AgentID = c.Sources.RTM.AgentID
	}
	return settings
}

// RTMLogin is the rtm section if agentd logs in itself, and nil if the section only filters socket lines.
func (s Sources) RTMLogin() *login.Config {
	if s.RTM == nil || !s.RTM.LogsIn() {
		return nil
	}
	return s.RTM
}
