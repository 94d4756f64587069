package config

import (
	"agentd/internal/yamlfile"
)

// hints hold for the config, its drop-ins, and board and theme files alike.
var hints = yamlfile.Hints{
	Keys: keyHints, Text: meant,
	OffKeys:  []string{"broker", "board", "monitor", "pattern"},
	HashKeys: []string{"color", "color2", "colors", "channel", "name", "id"},
}

// keyHints are the keys that people bring from Home Assistant, ESPHome, Zigbee2MQTT and LED libraries.
var keyHints = []yamlfile.KeyHint{
	{Key: "broker", Alias: "host", Mistaken: []string{"server", "hostname", "url", "address", "ip"}},
	{Key: "broker", Mistaken: []string{"enabled", "enable", "disabled"}, Advice: "write one address, as in `broker: 192.168.1.10`, or `broker: off`"},
	{Key: "username", Mistaken: []string{"user", "login"}},
	{
		Key: "password_file", Mistaken: []string{"password", "pass", "passwd"},
		Advice: "every user can read a config, so put the password alone in a file and write `password_file: /etc/agentd/mqtt-password`; " +
			"or remove this line and run `sudo agentd setup`, which does that for you",
	},
	{Key: "topic_prefix", Mistaken: []string{"topic", "base_topic", "prefix"}},
	{Key: "discovery", Mistaken: []string{"homeassistant", "ha_discovery"}},
	{
		Key: "tls", Mistaken: []string{"ssl", "use_tls", "ca", "certificate", "certificate_authority"},
		Advice: "for TLS, write `broker: mqtts://HOST`, and a private CA's file as `tls: {ca_file: PATH}`; for none, remove this line",
	},
	{Key: "discovery_prefix", Mistaken: []string{"client_id", "keepalive", "protocol", "qos", "retain"}, Advice: "agentd chooses this itself; remove this line"},
	{
		Key: "token_file", Mistaken: []string{"token"},
		Advice: "every user can read a config, so put the token alone in a file and write `token_file: /etc/agentd/rtm-token`",
	},
	{Key: "url", Mistaken: []string{"host", "port", "uri"}, Advice: "write the host and the port together, as in `url: ws://127.0.0.1:6055`"},
	{Key: "listen", Mistaken: []string{"host", "port", "uri", "url", "event_uri"}, Advice: "write the satellite's --event-uri, as in `listen: tcp://127.0.0.1:10500`"},
	{Key: "mqtt", Advice: "write `mqtt: {broker: 192.168.1.10}`, or `mqtt: off`"},
	{Key: "leds", Advice: "write `leds: {board: respeaker-2mic}`, or `leds: off`"},
	{Key: "monitor", Advice: "write one monitor, or auto, which runs them all"},
	{Key: "controls", Advice: "write each control with its pin or none, as in `controls: {mute_switch: GPIO26}`"},
	{Key: "sources", Advice: "write each source with its keys or off, as in `sources: {lva: {url: \"ws://127.0.0.1:6055\"}}`"},
	{Key: "rtm", Mistaken: []string{"agora"}},
	{Key: "wyoming", Advice: "write `wyoming: {listen: \"tcp://127.0.0.1:10500\"}`"},
	{Key: "lva", Advice: "write `lva: {url: \"ws://127.0.0.1:6055\"}`"},
	{Key: "host", Mistaken: []string{"port"}, Advice: "write it after the host, as in `host: wled.local:21324`"},
	{Key: "active_low", Mistaken: []string{"inverted", "invert"}},
	{Key: "name", Mistaken: []string{"friendly_name"}},
	{Key: "leds", Mistaken: []string{"light", "lights", "led"}},
	{Key: "driver", Mistaken: []string{"type", "platform", "chipset"}},
	{Key: "count", Mistaken: []string{"num_leds", "led_count", "leds", "num_pixels", "pixels", "length"}},
	{Key: "max_current_ma", Advice: "give milliamperes, such as 1500, or 0 for no limit"},
	{Key: "order", Mistaken: []string{"rgb_order", "color_order", "pixel_order"}},
	{
		Key: "data_pin", Mistaken: []string{"pin", "gpio", "led_pin"},
		Advice: "a ws2812 or sk6812 strip is driven by SPI, so its data wire must be on GPIO10 (header pin 19), and this line can go; " +
			"for a plain LED write `pins: {led: GPIO17}`, and for a button `button: GPIO17`",
	},
	{Key: "color", Alias: "colour", Mistaken: []string{"rgb", "rgb_color"}, Advice: "write `color: \"#00c0ff\"`, in quotes, or a name such as blue"},
	{Key: "color2", Alias: "colour2"},
	{Key: "colors", Alias: "colours"},
	{Key: "pattern", Mistaken: []string{"effect", "animation"}},
	{Key: "period", Mistaken: []string{"speed", "duration"}},
}
