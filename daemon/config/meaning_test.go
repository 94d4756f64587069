package config

import (
	"fmt"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"agentd/daemon/parts"
)

func described(t *testing.T, text string) string {
	t.Helper()
	cfg, err := parse([]byte(text))
	require.NoError(t, err, text)
	return strings.Join(parts.Describe(cfg.Config), "\n") + "\n"
}

func TestValuesMeanWhatTheirWriterMeant(t *testing.T) {
	const ring, look = "leds:\n  driver: ws2812\n  ", "leds:\n  board: blinkt\n  theme:\n    thinking:\n      "
	for _, c := range []struct {
		start string
		typed []string
		want  string
	}{
		{"mqtt:\n  broker: ", []string{"off", "OFF", "no", "false", "none", "disabled", `""`}, "mqtt: off\n"},
		{"mqtt: ", []string{"off", "False", "{broker: off, port: 1883}"}, "mqtt: off\n"},
		{"mqtt: ", []string{"{host: ha, port: 1884}", "{port: '01884', broker: mqtt://ha/}", "{Host: 'ha:1884', port: 1884}"}, "mqtt: tcp://ha:1884,"},
		{"mqtt: ", []string{"{host: ha, port: 8883}"}, "mqtt: mqtts://ha:8883,"},
		{"mqtt: ", []string{"{host: '[::1]', port: 1884}"}, "mqtt: tcp://[::1]:1884,"},
		{"mqtt:\n  broker: ", []string{"tcp://me:pa${x@ha"}, "mqtt: tcp://ha:1883,"},
		{"mqtt:\n  broker: ", []string{"tcp://auto", "mqtt://Auto:1883"}, "mqtt: tcp://auto:1883,"},
		{"mqtt: ", []string{"{port: 1884}"}, "mqtt: tcp://localhost:1884,"},
		{"mqtt:\n  ", []string{"username:", "username: # none yet", "username: #not needed here", "username: #optional", "password_file: #later", "Topic-Prefix: agentd"}, "mqtt: tcp://localhost:1883,"},
		{"mqtt:\n  discovery: ", []string{"off", "nO", "0", "disabled", "'false'"}, "no discovery"},
		{"mqtt:\n  transcripts: ", []string{"on", "yES", "1", "enabled"}, "publishes what people say"},
		{ring + "count: ", []string{"012", "0012", "'012'", "+012", "12.0", "0x0c", "!!int 12", "12 #12 LEDs"}, "leds: 12 ws2812"},
		{ring + "count: ", []string{"08"}, "leds: 8 ws2812"},
		{ring + "count: 9\n  max_current_ma: ", []string{"500", "0500", "500mA", "500 mA"}, "at most 500 mA"},
		{ring + "count: 9\n  brightness: ", []string{"50%", "50 %", "'50%'", "0,5", ".5", "50.0%"}, "brightness 50%"},
		{ring + "count: 9\n  brightness: ", []string{"1", "100%", "01"}, "brightness 100%"},
		{"leds:\n  count: 3\n  driver: ", []string{"WS2812B", "NeoPixel", "ws-2812"}, "leds: 3 ws2812 LEDs"},
		{"leds:\n  count: 3\n  driver: ", []string{"DotStar", "APA102C"}, "leds: 3 apa102 LEDs"},
		{"leds:\n  board: ", []string{"ReSpeaker 2-Mic", "respeaker_2mic", "Seeed ReSpeaker 2-Mics Pi HAT", "2mic"}, "leds: respeaker-2mic,"},
		{"leds:\n  board: ", []string{"ReSpeaker 4-Mic Array for Raspberry Pi"}, "leds: respeaker-4mic,"},
		{"leds:\n  board: ", []string{"ReSpeaker 6-Mic Circular Array Kit"}, "leds: respeaker-6mic,"},
		{"leds:\n  board: ", []string{"ReSpeaker USB Mic Array", "ReSpeaker Mic Array v2.0"}, "leds: respeaker-usb,"},
		{"leds:\n  board: ", []string{"ReSpeaker XVF3800 USB 4-Mic Array", "XVF3800"}, "leds: respeaker-xvf3800,"},
		{"leds:\n  board: ", []string{"Adafruit Voice Bonnet"}, "leds: adafruit-voice-bonnet,"},
		{"leds:\n  board: ", []string{"Google AIY Voice HAT v1"}, "leds: aiy-v1,"},
		{"leds:\n  board: ", []string{"Mycroft Mark II"}, "leds: mycroft-mark2,"},
		{"leds:\n  board: ", []string{"Raspiaudio MIC+"}, "leds: raspiaudio,"},
		{"leds: ", []string{"off", "{board: off}", "{board: blinkt, driver: false}"}, "leds: off\n"},
		{"leds:\n  board: act\n  theme: ", []string{"High Contrast", "{name: high-contrast}"}, "theme contrast\n"},
		{"leds:\n  board: act\n  theme:\n    thinking: ", []string{"off", "{pattern: none}"}, "thinking: off\n"},
		{look, []string{"{pattern: Flashing, color: '#0f8', period: 1.5 s}", "{pattern: blink, colour: 0x00ff88, period: 1500 MS}"}, "thinking: blink #00ff88 every 1.5s"},
		{look + "pattern: solid\n      color: ", []string{"001100"}, "solid 001100"},
		{"playback:\n  monitor: ", []string{"pipewire", "PulseAudio", "pipewire-pulse", "Pulse Audio"}, "playback: monitor pulse,"},
		{"playback: ", []string{"off", "{monitor: off}"}, "playback: off\n"},
		{"playback:\n  max_tail: ", []string{"90 s", "90 seconds", "1,5 min", "1m 30s", "1 minute 30 secs", "00:01:30"}, "max_tail 1m30s,"},
		{"playback:\n  blind_tail: ", []string{"0"}, "blind_tail 0s\n"},
		{"controls:\n  volume_up: ", []string{"{pin: 022, pull: pull-up}"}, "volume_up: GPIO22, active low, pull up\n"},
		{"leds:\n  board: aiy-v1\n  button: ", []string{"null", "~", "{pin: null}", "None", "no", "disabled"}, "button: off\n"},
		{"leds:\n  board: aiy-v1\n  button: ", []string{"", "{pin: }", "{long: null}", "{long: disabled}", "{long: no}"}, "button: GPIO23, active low, single press: auto\n"},
		{"leds: {board: mycroft-mark2}\ncontrols:\n  mute_switch: ", []string{"null", "{pin: ~}"}, "mute_switch: off\n"},
		{"leds:\n  board: act\n  names:\n    muted: ", []string{"off", "None"}, "mute_led: off\n"},
		{"sources:\n  lva: ", []string{"null", "off"}, "lva: off\n"},
		{"playback:\n  pulse: ", []string{"{sink: Default, server: auto, application: all}"}, "every application on every sink of the user's"},
		{"playback:\n  pulse: ", []string{"{sink: '@DEFAULT_SINK@'}"}, "every application on @DEFAULT_SINK@ of"},
		{"playback:\n  alsa:\n    device: ", []string{"default", "auto"}, "every sound card"},
		{"controls:\n  volume_up: ", []string{"PG12", "PI12", "GPIO0_A2", "gpiochip1:D22"}, ", active low\nvolume_down"},
		{"device:\n  name: ", []string{`"Room #2"`, "'Room #2' # upstairs"}, `name "Room #2"`},
		{"device:\n  name: ", []string{`"Room #2: left"`}, `name "Room #2: left"`},
		{"device:\n  name: ", []string{"Room # 2", "Room #the one upstairs", "Room   #2"}, `name "Room"`},
		{"device:\n  name: ", []string{"The big\n    room", ">-\n    The big\n    room"}, `name "The big room"`},
	} {
		for _, typed := range c.typed {
			assert.Contains(t, described(t, c.start+typed), c.want, c.start+typed)
		}
	}
}

func TestTextThatLooksLikeANumberStaysAsTyped(t *testing.T) {
	for _, typed := range []string{"012", "0x1F", "1e3", "1_000", "0o7", "007", "true", "off", "2024-01-02", "12345678901234567890123"} {
		cfg, err := parse(fmt.Appendf(nil, "device: {id: %s, name: %[1]s}\nmqtt: {username: %[1]s}\nsources: {rtm: {agent_id: %[1]s}}", typed))
		require.NoError(t, err)
		for _, got := range []string{cfg.Device.ID, cfg.Device.Name, cfg.MQTT.Username, cfg.Sources.RTM.AgentID} {
			assert.Equal(t, typed, got)
		}
	}
}

func TestWhatCannotBeMeantIsRefusedWithWhatToWrite(t *testing.T) {
	const look = "leds:\n  theme:\n    idle:\n      "
	for _, c := range [][2]string{
		{"mqtt:\n  broker:", ":2: mqtt.broker: it has no value; write `broker: off`"},
		{"mqtt:\n  host: ~", ":2: mqtt.broker: it has no value"},
		{"mqtt:\n  broker: true", ":2: mqtt.broker: this is not a host"},
		{"mqtt:\n  broker: 1883", ":2: mqtt.broker: this is not a host"},
		{"mqtt:\n  broker: <your-broker>", ":2: mqtt.broker: this is not a host"},
		{"mqtt:\n  broker: ${MQTT_HOST}", ":2: mqtt.broker: variables are not expanded"},
		{"mqtt:\n  broker: a\n  host: b", ":3: mqtt.broker is already set on line 2"},
		{"mqtt:\n  broker: a:1883\n  port: 8883", ":3: mqtt.port: the broker's address has another port"},
		{"mqtt:\n  port: 0", ":2: mqtt.port: out of range"},
		{"mqtt:\n  server: a", `:2: unknown key "mqtt.server"; did you mean "broker"?`},
		{"mqtt:\n  password: a", "write `password_file: /etc/agentd/mqtt-password`"},
		{"mqtt:\n  password_file: none", ":2: mqtt.password_file: this takes a path"},
		{"mqtt:\n  password_file: ~/password", ":2: mqtt.password_file: ~ is not expanded"},
		{"mqtt:\n  tls: true", "write `broker: mqtts://HOST`"},
		{"mqtt:\n  broker: !secret mqtt_host", ":2: mqtt.broker: !secret is Home Assistant's"},
		{"mqtt: !include mqtt.yaml", ":1: mqtt: !include is not supported"},
		{"mqtt: !other\n  broker: a", ":1: mqtt: YAML takes what starts with ! as a tag"},
		{"leds:\n  count: !env_var 12", ":2: leds.count: YAML takes what starts with !"},
		{"mqtt:\n  username: &me", ":2: mqtt.username: YAML takes what starts with &"},
		{"mqtt:\n  username: @me", ":2: not valid YAML; put the whole value in quotes"},
		{"mqtt:\n  username: “me”", ":2: mqtt.username: these quotes are curly"},
		{"mqtt:\n  username: me\"", ":2: mqtt.username: this value has only its closing quote"},
		{"mqtt:\n  username: me\n    password_file /p", ":3: this line runs on from the one above"},
		{"mqtt:\n  username: \"me\n  topic_prefix: a\"", ":2: this value runs on into the lines below"},
		{"mqtt:\n  broker:a", ":2: mqtt: want a section with the keys broker, port,"},
		{"mqtt:\n  broker:a\n  port: 1", "; put a space after the colon"},
		{"mqtt:\n\u00a0\u00a0broker: a", ":2: this is not a key; a space or a colon here is not a plain one"},
		{"```yaml\nsocket: /s\n```", ":1: not valid YAML; remove the lines of ```"},
		{"mqtt:\n  broker: 192.168.1.020", ":2: mqtt.broker: this is not an IP address"},
		{"mqtt: 192.168.1.10", "write `mqtt: {broker: 192.168.1.10}`"},
		{"playback:\n  device: hw:1,0", "it belongs under playback.alsa"},
		{"playback:\n  max_tail:\n    seconds: 30", ":3: playback.max_tail: want a time with its unit"},
		{"mqtt:\n  username:\n    port: 1", ":3: this line is indented under mqtt.username"},
		{"leds:\n  port: 21324", "as in `host: wled.local:21324`"},
		{"mqtt.broker: a", ":1: a key cannot have dots"},
		{"mqtt:\n  broker: a\n# K\xfcche\n", ":3: not valid YAML; save the file as UTF-8"},
		{"device:\n  name: Room #2", ":2: device.name: YAML takes # as the start of a comment"},
		{"device:\n  name: Hall: left", ":2: not valid YAML; put the whole value in quotes"},
		{"sources:\n  rtm:\n    channel: #kitchen", ":3: sources.rtm.channel: YAML takes # as the start of a comment"},
		{look + "color: #00c0ff  # sky", `:4: leds.theme.idle.color: YAML takes # as the start of a comment; write the colour in quotes, as "#00c0ff"`},
		{look + "color: #0cf", ":4: leds.theme.idle.color: YAML takes #"},
		{look + "color: [0, 192, 255]", "write `color: \"#00c0ff\"`"},
		{look + "{color: #00c0ff}\nsocket: /s", ":4: not valid YAML; YAML takes # as the start of a comment"},
		{look + "keyframes:\n        - colors:\n            - #00c0ff", `:6: leds.theme.idle.keyframes.colors: YAML takes #`},
		{look + "keyframes: [{colors: [green, ~]}]", ":4: leds.theme.idle.keyframes.colors: this item is empty"},
		{look + "period: 1,500 ms", ":4: leds.theme.idle.period: want a time"},
		{look + "<<: {color: green}", ":4: << is not supported"},
		{"leds:\n  theme:\n    idle: #00c0ff", `:3: leds.theme.idle: YAML takes #`},
		{look + "keyframes:\n        - {colors: [green], hold: 1s}\n        - hold: 1s\n          colors: [gren]", ":7: leds.theme.idle.keyframes.2.colors:"},
		{look + "keyframes:\n        - {colors: [green], hold: 1s}\n        - {colors: [green]}", ":6: leds.theme.idle.keyframes.2: a hold of 0s"},
		{"playback:\n  alsa: {device: hw:1,0}", ":2: this is not a key; between braces a comma ends the value"},
		{"leds: {brightness: 0,5, board: act}", ":1: this is not a key; between braces a comma ends the value"},
		{"sources:\n  - lva", "got a list; write each source with its keys or off"},
		{"sources:\n  agora: {}", `:2: unknown key "sources.agora"; did you mean "rtm"?`},
		{"leds:\n  board: Raspberry Pi Zero 2 W", ":2: leds.board: this takes the HAT"},
		{"leds:\n  board: rpi4", ":2: leds.board: this takes the HAT"},
		{"playback:\n  monitor: [pulse, alsa]", "got a list; write one monitor, or auto"},
		{"leds:\n  board: aiy-v1\n  button:\n    pull: down", ":4: leds.button.pull: a pin counts as pressed while it is low; add `active_low: false`"},
		{"controls: off", "write each control with its pin or none"},
		{"device:\n  id_from: mac", "/sys/class/net/eth0/address for the MAC address"},
		{"leds:\n  max_current_ma: 1.5A", ":2: leds.max_current_ma: want a whole number; give milliamperes"},
		{"leds:\n  driver: wled\n  host: wled:80", ":3: leds.host: 80 is the port of WLED's web page"},
		{"leds:\n  driver: wled\n  host: 192.168.1.300", ":3: leds.host: this is not an IP address"},
		{"leds:\n  driver: wled\n  host: none", ":3: leds.host: this is not a name"},
		{"leds:\n  brightness: 50", ":2: leds.brightness: 50 is out of range; use 0 to 1, such as 0.5 for half, or a percentage such as 50%"},
		{"leds:\n  board: neopixel", ":2: leds.board: this is a driver; write `driver: ws2812`"},
		{"leds:\n  driver: ReSpeaker 2-Mic", ":2: leds.driver: this is a board; write `board: respeaker-2mic`"},
		{"leds:\n  board: ReSpeaker 4-Mic Linear Array", ":2: leds.board: \"respeaker 4-mic linear array\" is not known"},
		{"leds:\n  board: respeker-2mic", `did you mean "respeaker-2mic"?`},
		{"leds:\n  driver: ws2812\n  pin: 18", `:3: unknown key "leds.pin"; a ws2812 or sk6812 strip is driven by SPI, so its data wire must be on GPIO10`},
		{"leds:\n  driver: ws2812\n  data_pin: GPIO18", ":3: leds.data_pin: a ws2812 strip is driven by SPI"},
	} {
		_, err := parse([]byte(c[0]))
		assert.ErrorContains(t, err, c[1], c[0])
	}
}

func TestNeitherErrorsNorTheDescriptionQuoteASecret(t *testing.T) {
	for _, text := range []string{
		"hunter2", "hunter2: x", "mqtt: hunter2", "mqtt: {password:hunter2}", "mqtt:\n  password: hunter2", "mqtt:\n  password hunter2",
		"mqtt: {tls: hunter2}", "mqtt: {port: hunter2}", "mqtt: {password_file: *hunter2}", "mqtt: {password_file: !hunter2 }",
		"mqtt: {broker: 'me:hunter2'}", "sources: {rtm: hunter2}", "sources: {rtm: {token: hunter2}}",
		"leds: {driver: wled, count: 1, host: 'http://me:hunter2@wled'}", "leds: {board: 'https://me:hunter2@host/b.yaml'}",
		"playback: {monitor: 'me:hunter2@host'}", "mqtt: {username: !!int hunter2}",
	} {
		_, err := parse([]byte(text))
		require.Error(t, err, text)
		assert.NotContains(t, err.Error(), "hunter2")
	}
	for _, text := range []string{
		"mqtt: {broker: 'mqtts://hunter2:hunter2@ha', tls: {ca_file: hunter2, cert_file: hunter2, key_file: hunter2}}",
		"mqtt: {username: hunter2, password_file: hunter2}", "sources: {lva: {url: 'ws://a:1/hunter2'}}",
		"sources: {rtm: {library: /l, app_id: hunter2, token_file: hunter2, license_file: hunter2}}",
		"sources: {rtm: {library: /l, app_id: a, token_url: 'https://a/hunter2'}}",
	} {
		assert.NotContains(t, described(t, text), "hunter2")
	}
}

func TestEveryPartIsDescribed(t *testing.T) {
	text := described(t, "")
	for _, part := range parts.Table {
		if part.Name != "view" { // The demo's terminal has no config.
			assert.Contains(t, text, "\n"+part.Name+": ")
		}
	}
}

func TestCostlyFilesAreRefusedCheaply(t *testing.T) {
	list := func(item string, n int) string { return strings.Repeat(item+",", n) }
	var notices, doubling string
	for i := range 200 {
		notices += fmt.Sprintf("n%d: *look,", i)
		doubling += fmt.Sprintf("a%d: &a%[1]d {<<: [*a%d, *a%[2]d]}\n", i+1, i)
	}
	aliases := "leds: {theme: {idle: &look {keyframes: [&k {colors: [" + list("red", 200) + "]}," + list("*k", 200) + "]}, notices: {" + notices + "}}}"
	for _, c := range []struct {
		want  string
		texts []string
	}{
		{"too many keys in one section", []string{"socket: {" + list("a", 8000) + "}"}},
		{"want a single value", []string{"socket: {" + list("a", 250) + "}"}},
		{"too many keys and values", []string{"socket: {" + list("a", 130_000) + "}"}},
		{"too many keys and values", []string{"socket:\n" + strings.Repeat("-\n", 130_000)}},
		{"too many keys and values", []string{aliases}},
		{"nested too deeply", []string{"a0: &a0 {}\n" + doubling}},
		{"nested too deeply", []string{"leds: &a {theme: *a}"}},
		{"nested too deeply", []string{"socket: " + strings.Repeat("[", 9000) + strings.Repeat("]", 9000)}},
		{"the drop-ins are too large", slices.Repeat([]string{strings.Repeat("# a\n", 50_000)}, maxDropIns)},
		{"in all files together", slices.Repeat([]string{"leds: {theme: {idle: {keyframes: [{colors: [" + list("a", 1500) + "]}]}}}"}, maxDropIns)},
	} {
		var before, after runtime.MemStats
		_, err := loadLayers(t, c.texts[0], c.texts[1:]...)
		assert.ErrorContains(t, err, c.want)
		runtime.ReadMemStats(&before)
		_, _ = Load("a.yaml")
		runtime.ReadMemStats(&after)
		assert.Less(t, after.TotalAlloc-before.TotalAlloc, uint64(24<<20), c.want)
	}
}
