package mqtt

import (
	"encoding/json"
	"net/url"
	"strings"

	"agentd/mqtt/homeassistant"
)

// The payloads of the availability topic, and of Home Assistant's own.
const (
	online  = "online"
	offline = "offline"
)

// topics are the names that belong to one device.
type topics struct {
	homeassistant.Topics
	base, hello, discovery string
	noticeSet, noticeClear string
}

func newTopics(cfg Config, deviceID string) topics {
	base := cfg.TopicPrefix + "/" + deviceID + "/"
	return topics{
		Topics: homeassistant.Topics{
			Availability: base + "availability", State: base + "state", Event: base + "event", Diagnostics: base + "diagnostics",
			Timer: base + "timer", TimerNames: base + "timer/names",
			Light: base + "light", LightSet: base + "light/set",
			LEDs: base + "leds", BrightnessSet: base + "brightness/set", ThemeSet: base + "theme/set",
			InterruptSet: base + "interrupt/set", ListenSet: base + "listen/set", MuteSet: base + "mute/set",
		},
		noticeSet: base + "notice/set", noticeClear: base + "notice/clear",
		base: base, hello: base + "hello", discovery: cfg.DiscoveryPrefix + "/device/" + deviceID + "/config",
	}
}

// retained lists the topics that a daemon may leave on the broker. Discovery comes first, so that no entity reads a cleared one.
func (t topics) retained() []string {
	return []string{t.discovery, t.State, t.Diagnostics, t.Timer, t.Light, t.LEDs, t.Availability}
}

// source keeps messageType to one level with no wildcard, whatever it holds.
func (t topics) source(messageType string) string {
	return t.base + "source/" + strings.ReplaceAll(url.QueryEscape(messageType), "+", "%20")
}

// hello is how the users of one device id find each other. Its echo shows that the access list passes their messages.
type hello struct {
	// Client is a daemon's client id. A probe gives none.
	Client string `json:"client,omitempty"`
	Host   string `json:"host,omitempty"`
	// Ask wants a hello from every other daemon with this id.
	Ask bool `json:"ask,omitempty"`
}

func decodeHello(m message) (h hello, ok bool) {
	ok = !m.retained && json.Unmarshal(m.payload, &h) == nil
	return h, ok
}
