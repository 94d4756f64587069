package config

import (
	"fmt"
	"os"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"agentd/daemon/parts"
)

func write(t *testing.T, name, text string) {
	t.Helper()
	require.NoError(t, os.WriteFile(name, []byte(text), 0o644))
}

// loadLayers writes a.yaml and the drop-ins 1.yaml, 2.yaml and so on, in a new working folder.
func loadLayers(t *testing.T, main string, dropIns ...string) (Config, error) {
	t.Helper()
	t.Chdir(t.TempDir())
	require.NoError(t, os.Mkdir("a.yaml.d", 0o755))
	write(t, "a.yaml", main)
	for i, text := range dropIns {
		write(t, fmt.Sprintf("a.yaml.d/%d.yaml", i+1), text)
	}
	return Load("a.yaml")
}

func TestDropInsMeanWhatOneFileWould(t *testing.T) {
	const (
		lva   = "sources: {lva: {url: ws://a:1}}"
		strip = "leds: {driver: ws2812, count: 9, spi: /dev/spidev1.0, brightness: 0.5}"
	)
	// The last text of each is the one file.
	for name, texts := range map[string][]string{
		"key by key, in order":    {"mqtt: {broker: a, username: me}", "mqtt: {broker: b, discovery: no}", "MQTT: {Broker: c}", "mqtt: {broker: c, username: me, discovery: no}"},
		"empty sections":          {"mqtt: {broker: a}\n" + lva, "", "mqtt:\nsources:\n  lva:", shipped(t), "mqtt: {broker: a}\n" + lva},
		"a key's default":         {"mqtt: {broker: a, username: me}", "mqtt: {broker: null}", "mqtt: {username: me}"},
		"a section's default":     {strip, "leds: ~", ""},
		"MQTT off":                {"mqtt: {broker: a}", `mqtt: {broker: ""}`, `mqtt: {broker: ""}`},
		"MQTT off in a word":      {"mqtt: {broker: a}", "mqtt: {broker: None}", `mqtt: {broker: ""}`},
		"MQTT off as a source is": {"mqtt: {broker: a}", "mqtt: {broker: off}", `mqtt: {broker: ""}`},
		"a host for a broker":     {"mqtt: {broker: a, port: 1884}", "mqtt: {host: b}", "mqtt: {broker: 'b:1884'}"},
		"a section off":           {"mqtt: {broker: a}\nleds: {board: blinkt, count: 4}", "mqtt: off\nleds: off", "mqtt: off\nleds: off"},
		"a driver off":            {strip, "leds: off", "leds: {driver: none, brightness: 0.5}"},
		"off with a limit and a mute LED": {
			"leds: {board: blinkt, max_current_ma: 400, pins: {muted: 6}}", "leds: off", "leds: {driver: none, max_current_ma: 400, pins: {muted: 6}}",
		},
		"the board's button again": {"leds: {board: aiy-v1, button: 5}", "leds: {button: null}", "leds: {board: aiy-v1}"},
		"no button":                {"leds: {board: aiy-v1}", "leds: {button: null}", "leds: {board: aiy-v1, button: none}"},
		"a board by its title":     {"leds: {board: blinkt, count: 4}", "leds: {board: Pimoroni Blinkt!}", "leds: {board: blinkt, count: 4}"},
		"a source off":             {lva, "sources: {lva: Off}", ""},
		"a source null":            {lva, "sources: {lva: null}", ""},
		"a source on again":        {lva, "sources: {lva: false}", "sources: {lva: {url: ws://b:1}}", "sources: {lva: {url: ws://b:1}}"},
		"a pin off":                {"controls: {mute_switch: {pin: 26}}", "controls: {mute_switch: none}", "controls: {mute_switch: none}"},
		"a word over a section": {
			"leds: {theme: {idle: {color: red}}}", "leds: {theme: calm}", "leds: {theme: {name: calm, idle: {color: red}}}",
		},
		"a section over a word": {
			"controls: {volume_up: 22}", "controls: {volume_up: {active_low: false}}", "controls: {volume_up: {pin: 22, active_low: false}}",
		},
		"a notice's look": {
			"leds: {theme: {notices: {a: {color: red}, b: {color: blue}}}}", "leds: {theme: {notices: {a: {pattern: blink}, b: null}}}",
			"leds: {theme: {notices: {a: {color: red, pattern: blink}}}}",
		},
		"an alias": {
			"leds: {theme: {idle: &x {color: red}, offline: *x}}", "leds: {theme: {idle: {color: blue}}}",
			"leds: {theme: {idle: {color: blue}, offline: {color: red}}}",
		},
		"a driver for a board":  {"leds: {board: blinkt, rotation: 2}", "leds: {board: none, driver: gpio, pins: {led: 5}}", "leds: {driver: gpio, pins: {led: 5}}"},
		"a board for a driver":  {strip, "leds: {board: blinkt}", "leds: {board: blinkt, brightness: 0.5}"},
		"no board":              {"leds: {board: blinkt, count: 4}", "leds: {board: none}", "leds: off"},
		"the same board":        {"leds: {board: blinkt, count: 4}", "leds: {board: Blinkt}", "leds: {board: blinkt, count: 4}"},
		"keys before the board": {"leds: {rotation: 2}", "leds: {board: blinkt}", "leds: {board: blinkt, rotation: 2}"},
		"another driver":        {strip, "leds: {driver: file, path: /f}", "leds: {driver: file, path: /f, count: 9, brightness: 0.5}"},
		"no more pins":          {"leds: {driver: gpio, pins: {led: 5}, active_low: true}", "leds: {board: aiy-v1}", "leds: {board: aiy-v1}"},
		"the mute LED stays": {
			"leds: {driver: gpio, pins: {listening: 5, muted: 6}, active_low: true}", "leds: {driver: terminal, count: 3}",
			"leds: {driver: terminal, count: 3, pins: {muted: 6}, active_low: true}",
		},
		"pins for SPI": {
			"leds: {driver: apa102, count: 3, spi: /dev/spidev0.1}", "leds: {data_pin: 5, clock_pin: 6}",
			"leds: {driver: apa102, count: 3, data_pin: 5, clock_pin: 6}",
		},
		"the current limit stays": {
			"leds: {driver: ws2812, count: 9, max_current_ma: 400}", "leds: {board: blinkt}", "leds: {board: blinkt, max_current_ma: 400}",
		},
		"a path is one driver's": {
			"leds: {driver: file, path: /f, count: 9}", "leds: {driver: ws2812-pio}", "leds: {driver: ws2812-pio, count: 9}",
		},
		"a key for a pin": {
			"controls: {volume_up: {pin: 22, active_low: false, pull: down}}", "controls: {volume_up: {device: gpio-keys, key: KEY_VOLUMEUP}}",
			"controls: {volume_up: {device: gpio-keys, key: KEY_VOLUMEUP}}",
		},
		"a unit's own id": {"device: {id_from: machine-id}", "device: {id: hall}", "device: {id: hall}"},
		"an id's source":  {"device: {id: image}", "device: {id_from: hostname}", ""},
	} {
		t.Run(name, func(t *testing.T) {
			settings := func(cfg Config, err error) parts.Config {
				require.NoError(t, err)
				cfg.Dir = ""
				return cfg.Config
			}
			last := len(texts) - 1
			assert.Equal(t, settings(loadLayers(t, texts[last])), settings(loadLayers(t, texts[0], texts[1:last]...)))
		})
	}
}

func TestAFaultIsTracedToTheFileThatCounts(t *testing.T) {
	for want, texts := range map[string][]string{
		`a.yaml.d/1.yaml:2: unknown key "mqtt.brokr"`: {"", "mqtt:\n  brokr: x", "mqtt: {}"},
		"a.yaml.d/2.yaml:1: not valid YAML":           {"", "", "a: b: c"},
		"a.yaml:3: playback.monitor":                  {"\nplayback:\n  monitor: jack", "playback: {max_tail: 1m}", "playback:"},
		"a.yaml.d/1.yaml:2: playback.monitor":         {"playback: {monitor: tap}", "\nplayback: {monitor: jack}", "socket: /s"},
		"a.yaml.d/1.yaml:1: leds.theme.name":          {"leds: {theme: {name: calm}}", "leds: {theme: loud}"},
		"a.yaml.d/1.yaml:1: sources.lva.url":          {"sources: {lva: {url: ws://a:1}}", "sources: {lva: {url: null}}"},
		"a.yaml.d/1.yaml:1: leds.count":               {"leds: {board: blinkt, count: 4}", "leds: {board: none, driver: ws2812}"},
		"a.yaml.d/1.yaml:1: leds.button.active_low":   {"leds: {button: {device: gpio-keys, key: KEY_MUTE}}", "leds: {button: {active_low: false}}"},
		"a.yaml.d/1.yaml:1: leds.path":                {"leds: {driver: ws2812-pio, path: /dev/leds1, count: 9}", "leds: {driver: file}"},
		"a.yaml.d/1.yaml:2: mqtt.username: it has no": {"mqtt: {username: me}", "mqtt:\n  username:"},
		"a.yaml.d/1.yaml:2: mqtt.broker: it has no":   {"", "mqtt:\n  broker:"},
		"a.yaml.d: too many drop-ins":                 make([]string, maxDropIns+2),
	} {
		_, err := loadLayers(t, texts[0], texts[1:]...)
		assert.ErrorContains(t, err, want)
		assert.ErrorAs(t, err, new(*Error))
	}
}

func TestOnlyYAMLFilesAreDropIns(t *testing.T) {
	_, err := loadLayers(t, "", "")
	require.NoError(t, err)
	for _, name := range []string{"1.yaml~", "1.yaml.dpkg-old", "1.yaml.dpkg-dist", "1.yaml.rpmnew", ".1.yaml.swp", "._1.yaml", "#1.yaml#", "README"} {
		write(t, "a.yaml.d/"+name, "not a config")
	}
	write(t, "a.yaml.d/2.YML", "")
	require.NoError(t, os.Mkdir("a.yaml.d/old.yaml", 0o755))
	require.NoError(t, syscall.Mkfifo("a.yaml.d/pipe.yaml", 0o644))
	require.NoError(t, os.Symlink("../unit", "a.yaml.d/9.yaml"))
	cfg, err := Load("a.yaml")
	require.NoError(t, err)
	assert.Equal(t, []string{"a.yaml", "a.yaml.d/1.yaml", "a.yaml.d/2.YML"}, cfg.Files)

	write(t, "unit", "device: {id: hall}")
	require.NoError(t, os.Remove("a.yaml"))
	provisioned, err := Load("a.yaml")
	require.NoError(t, err)
	assert.Equal(t, "hall", provisioned.Device.ID)
	assert.Equal(t, "a.yaml", provisioned.File)
	assert.NotEqual(t, cfg.Digest, provisioned.Digest)
}

func TestOverrideNamesTheDropInThatWins(t *testing.T) {
	_, err := loadLayers(t, "mqtt: {username: me}", "mqtt: {broker: a}\nsources: {lva: off}", "\nmqtt: {broker: b, tls: }")
	require.NoError(t, err)
	for key, want := range map[string]string{"mqtt.broker": "a.yaml.d/2.yaml:2", "sources.lva.url": "a.yaml.d/1.yaml:2", "mqtt.tls": "", "leds.board": ""} {
		got, err := Override("a.yaml", key)
		require.NoError(t, err)
		assert.Equal(t, want, got, key)
	}
}
