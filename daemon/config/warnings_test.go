package config

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestALikelySlipOpensWithAWarningAtItsLine(t *testing.T) {
	const ring = "leds:\n  board: respeaker-4mic\n  "
	for _, c := range [][2]string{
		{"mqtt:\n  broker: ha:8123", ":2: mqtt.broker: 8123 is the port of Home Assistant's web page"},
		{"mqtt:\n  host: ha\n  port: 8123", ":3: mqtt.port: 8123 is the port"},
		{"mqtt:\n  broker: tcp://me:hunter2@ha:9001/", ":2: mqtt.broker: this port is usually for WebSockets"},
		{"mqtt:\n  broker: mqtt://ha\n  port: 8883", ":3: mqtt.port: 8883 is the port for TLS"},
		{"mqtt:\n  broker: mqtts://ha:1883", ":2: mqtt.broker: 1883 is the port without TLS"},
		{"sources:\n  lva: {url: 'ws://a:6053/'}", ":2: sources.lva.url: 6053 is the port for Home Assistant"},
		{"sources:\n  wyoming: {listen: 'tcp://a:10700'}", ":2: sources.wyoming.listen: 10700 is usually the satellite's own"},
		{"sources:\n  rtm: {library: /l.a, app_id: a}", ":2: sources.rtm.library: a static library"},
		{"device: {id: Hall}\nmqtt: {topic_prefix: agentd/Hall/}", ":2: mqtt.topic_prefix: the device's id is added"},
		{"playback:\n  pulse: {sink: 1}", ":2: playback.pulse.sink: a sink's number can change"},
		{"playback:\n  alsa: {device: agentd}", ":2: playback.alsa.device: this is taken as a card's name"},
		{"leds:\n  theme: calm", ":2: leds.theme.name: no LEDs are named"},
		{ring + "count: 0", ":3: leds.count: 0 keeps the usual number of LEDs; write `driver: none`"},
		{ring + "theme: {thinking: {period: 0}}", ":3: leds.theme.thinking.period: 0 keeps the theme's period"},
		{ring + "rotation: -90", ":3: leds.rotation: this counts LEDs, not degrees; write 0 to 11"},
		{ring + "power_pin: null", ":3: leds.power_pin: null keeps the default"},
		{"\nmqtt: ~", ":2: mqtt: null keeps the default"},
		{"playback:\n  monitor: null", ":2: playback.monitor: null keeps the default"},
		{"sources:\n  rtm: {library: /l, app_id: <hunter2>}", ":2: sources.rtm.app_id: this looks like a placeholder"},
		{"mqtt:\n  username: YOUR_USER", ":2: mqtt.username: this looks like a placeholder"},
		{"device:\n  name: '{{ room }}'", ":2: device.name: this looks like a placeholder"},
		{"mqtt:\n  username: hunter2 // mine", ":2: mqtt.username: a comma, a semicolon or // is part of the value"},
		{"mqtt:\n  username: hunter2,", ":2: mqtt.username: a comma"},
		{"socket: unix:///run/a.sock", ":1: socket: this starts from whichever folder"},
		{"mqtt:\n  username: me\n  password_file: hunter2!", ":3: mqtt.password_file: this looks like the secret itself"},
		{"sources:\n  rtm: {library: /l, app_id: a, token_file: 007" + strings.Repeat("hunter2/", 9) + "}", ":2: sources.rtm.token_file: this looks like the secret"},
		{"mqtt:\n  username: None", ":2: mqtt.username: this word is taken as a name"},
		{"device:\n  name: Kitchen #1 speaker", ":2: device.name: YAML takes # as the start of a comment"},
		{"device:\n  id: hostname", ":2: device.id: this word is taken as a name"},
	} {
		cfg, err := parse([]byte(c[0]))
		require.NoError(t, err, c[0])
		require.Len(t, cfg.Warnings, 1, c[0])
		assert.Contains(t, cfg.Warnings[0], "agentd.yaml"+c[1])
		assert.NotContains(t, cfg.Warnings[0], "hunter2")
	}
}

func TestWhatIsRightOrOverriddenHasNoWarning(t *testing.T) {
	for _, texts := range [][]string{
		{shipped(t)},
		{"mqtt: {broker: 'ha:8883', username: me, password_file: mqtt-password, tls: null}\nsocket: /run/a\ndevice: {name: 'Hall, left', id: }"},
		{"leds: {board: respeaker-4mic, rotation: -3, count: 10}"},
		{"leds: {driver: none, rotation: 90, theme: calm}"},
		{"mqtt: {broker: 'ha:8123'}", "mqtt: {broker: ha}"},
		{"mqtt: {broker: 'ha:8123', username: none}", "mqtt: null"},
		{"playback: {monitor: tap}", "playback: {monitor: null}"},
	} {
		cfg, err := loadLayers(t, texts[0], texts[1:]...)
		require.NoError(t, err)
		assert.Empty(t, cfg.Warnings, texts)
	}
}

func TestWarningsNameTheirDropInAndAreBounded(t *testing.T) {
	text := "leds:\n theme:\n  notices:\n"
	for i := range 2 * maxWarnings {
		text += fmt.Sprintf("   n%d: {period: 0}\n", i)
	}
	cfg, err := loadLayers(t, "", text)
	require.NoError(t, err)
	require.Len(t, cfg.Warnings, maxWarnings)
	assert.Contains(t, cfg.Warnings[0], "a.yaml.d/1.yaml:4: leds.theme.notices.n0.period: ")
}
