package mqtt

import (
	"net/url"
	"strings"
)

// The payloads of the availability topic, and of Home Assistant's own.
const (
	online  = "online"
	offline = "offline"
)

// topics are the names that belong to one device.
type topics struct {
	base                                    string
	availability, state, event, diagnostics string
	light, lightSet, interruptSet, hello    string
	discovery                               string
}

func newTopics(discoveryPrefix, deviceID string) topics {
	base := "agentd/" + deviceID + "/"
	return topics{
		base:         base,
		availability: base + "availability",
		state:        base + "state",
		event:        base + "event",
		diagnostics:  base + "diagnostics",
		light:        base + "light",
		lightSet:     base + "light/set",
		interruptSet: base + "interrupt/set",
		hello:        base + "hello",
		discovery:    discoveryPrefix + "/device/" + deviceID + "/config",
	}
}

// source keeps messageType to one level with no wildcard, whatever it holds.
func (t *topics) source(messageType string) string {
	return t.base + "source/" + strings.ReplaceAll(url.QueryEscape(messageType), "+", "%20")
}
