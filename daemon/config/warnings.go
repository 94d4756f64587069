package config

import (
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"agentd/internal/setting"
)

// maxWarnings bounds what a daemon keeps of a long file.
const maxWarnings = 20

// warnings lists the values of a valid Config that are most likely slips, each with its line and what to write.
// They are not refused, since a device may be running with one, and an upgrade must not stop it. None quotes a text.
func (c *Config) warnings(files layers) (all []string) {
	for i, file := range files {
		for key, value := range file.All() {
			advice := ""
			switch {
			case value.Kind != yaml.ScalarNode || value.Value == "":
			case value.ShortTag() != "!!null":
				advice = c.valueWarning(key, value)
			case slices.Contains(onByDefault, key) && !files[:i].sets(key):
				advice = "null keeps the default, and switches nothing off; write off for that, or else remove the line"
			}
			if advice != "" && !files[i+1:].sets(key) && len(all) < maxWarnings {
				all = append(all, fmt.Sprintf("%s:%d: %s: %s", file.Name, value.Line, key, advice))
			}
		}
	}
	return all
}

var (
	// onByDefault are the keys that can be switched off, and are on if they are left out or a board sets them.
	onByDefault = []string{"mqtt", "mqtt.broker", "mqtt.discovery", "playback", "playback.monitor", "leds.driver", "leds.power_pin", "leds.timer_arc"}
	// freeNames are the keys that take any text as a name.
	freeNames = append([]string{
		"device.id", "device.name", "mqtt.username", "mqtt.topic_prefix", "mqtt.discovery_prefix",
		"sources.rtm.user_id", "sources.rtm.agent_id", "sources.rtm.channel",
	}, selectors...)

	namesPort     = regexp.MustCompile(`:\d+/*$`)
	numberComment = regexp.MustCompile(`^#\d`)
	placeholder   = regexp.MustCompile(`^<.*>$|^your[-_]|\{\{`)
	codeEnding    = regexp.MustCompile(`\s(//|;)|[,;]$`)
	// pastedSecret matches what has no folder, and has a password's punctuation or an Agora token's version.
	pastedSecret = regexp.MustCompile(`^[^/]*[^\w./-][^/]*$|^00[67]\S{40}`)
)

// valueWarning returns "" if the value looks right.
func (c *Config) valueWarning(key string, node *yaml.Node) string {
	switch value := strings.ToLower(node.Value); {
	case key == "mqtt.port", key == "mqtt.broker" && namesPort.MatchString(value):
		return c.MQTT.PortWarning()
	case key == "sources.lva.url" && strings.HasSuffix(strings.TrimRight(value, "/"), ":6053"):
		return "6053 is the port for Home Assistant; write that of the peripheral API, usually 6055"
	case key == "sources.wyoming.listen" && strings.HasSuffix(strings.TrimRight(value, "/"), ":10700"):
		return "10700 is usually the satellite's own --uri; write its --event-uri, such as tcp://127.0.0.1:10500"
	case key == "sources.rtm.library" && strings.HasSuffix(value, ".a"):
		return "a static library cannot be loaded; write the path of libagora-rtc-sdk.so"
	case key == "mqtt.topic_prefix" && strings.EqualFold(path.Base(value), c.Device.ID):
		return "the device's id is added to this, and so comes twice; leave it out here"
	case key == "playback.pulse.sink" && strings.Trim(value, "0123456789") == "":
		return "a sink's number can change; write the name that `pactl list short sinks` prints"
	case key == "playback.alsa.device" && slices.Contains([]string{"agentd", "pulse", "pipewire", "dmix", "sysdefault"}, value):
		return "this is taken as a card's name; remove the line and write `monitor: auto`, or give a card that `aplay -l` lists"
	case (key == "leds.brightness" || key == "leds.theme.name") && c.LEDs.Driver == "":
		return "no LEDs are named, so nothing lights; add a board or a driver"
	case key == "leds.count" && value == "0":
		return "0 keeps the usual number of LEDs; write `driver: none` for no LEDs, or else remove the line"
	case strings.HasPrefix(key, "leds.theme.") && strings.HasSuffix(key, ".period") && value == "0s":
		return "0 keeps the theme's period; write `pattern: solid` for a still look, or else remove the line"
	case key == "leds.rotation":
		return c.LEDs.RotationWarning()
	case key == "device.name" && node.Style == 0 && numberComment.MatchString(node.LineComment):
		return hashInName
	case placeholder.MatchString(value):
		return "this looks like a placeholder, and is taken as it stands; write the value itself"
	case codeEnding.MatchString(value):
		return "a comma, a semicolon or // is part of the value; remove it, and start a comment with #"
	case (key == "socket" || key == "state_dir") && !path.IsAbs(value):
		return "this starts from whichever folder agentd runs in; write a whole path, with / first"
	case (key == "mqtt.password_file" || key == "sources.rtm.token_file") && pastedSecret.MatchString(value):
		return "this looks like the secret itself; put that alone in a file, and write the file's path"
	case slices.Contains(freeNames, key) && (setting.IsOff(value) || value == "auto" || value == "hostname"):
		return "this word is taken as a name; remove the line to go without, or to keep the default"
	}
	return ""
}
