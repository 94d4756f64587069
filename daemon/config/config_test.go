package config

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
	"unicode/utf16"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"agentd/internal/deviceid"
	"agentd/playback"
)

func load(t *testing.T, text string) (Config, error) {
	t.Helper()
	t.Chdir(t.TempDir())
	require.NoError(t, os.WriteFile("a.yaml", []byte(text), 0o644))
	return Load("a.yaml")
}

// parse loads a config that has no file, and so no digest.
func parse(text []byte) (Config, error) {
	cfg, err := build("agentd.yaml", []content{{"agentd.yaml", text}})
	cfg.Digest = 0
	return cfg, err
}

func TestTheFirstReleasesConfigLoads(t *testing.T) {
	cfg, err := Load("testdata/v1.yaml")
	require.NoError(t, err)
	assert.Equal(t, "Kitchen speaker", cfg.Device.Name)
	assert.Equal(t, 3, cfg.LEDs.Count)
	assert.Equal(t, playback.Pulse, cfg.Engine().Monitor)
	assert.Equal(t, 20*time.Second, cfg.Engine().MaxTail)
	assert.True(t, cfg.Engine().Transcripts)
	assert.Equal(t, "kitchen-leds", cfg.Sources.RTMLogin().UserID)
	assert.Equal(t, "ws://127.0.0.1:6055", cfg.Sources.LVA.URL)
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	const clean = "device:\n  id: kitchen\nplayback:\n  monitor: tap\nmqtt:\n  transcripts: true\n"
	want, err := parse([]byte(clean))
	require.NoError(t, err)
	wide := []byte{0xff, 0xfe}
	for _, unit := range utf16.Encode([]rune(clean)) {
		wide = append(wide, byte(unit), byte(unit>>8))
	}
	for _, text := range []string{
		strings.ReplaceAll(clean, "\n", "\r\n"),
		"\ufeff" + clean,
		string(wide),
		strings.ReplaceAll(clean, "true", `"true"`),
		"---\n\n" + strings.ReplaceAll(clean, "\n", "  \n\n") + "---\n",
		"Device:\n  ID: kitchen\nPLAYBACK:\n  Monitor: Tap\nMQTT:\n  Transcripts: Yes",
	} {
		got, err := parse([]byte(text))
		require.NoError(t, err, text)
		assert.Equal(t, want, got, text)
	}
}

func TestFaultsAreRefusedWithFileLineAndFix(t *testing.T) {
	for text, want := range map[string]string{
		"mqtt:\n  brokr: x":                                `a.yaml:2: unknown key "mqtt.brokr"; did you mean "broker"?`,
		"mqtt:\nbroker: x":                                 `a.yaml:2: unknown key "broker"; it belongs under mqtt: indent it further than line 1`,
		"socket: a\n\nSocket: b":                           `a.yaml:3: socket is already set on line 1; keep one of them`,
		"playback:\n  max_tail: 30":                        `a.yaml:2: playback.max_tail: want a time with its unit, such as 500ms or 30s, got "30"`,
		"\nplayback:\n  monitor: jack":                     `a.yaml:3: playback.monitor: "jack" is not known; use one of auto, pulse,`,
		"mqtt: {transcripts: maybe}":                       `a.yaml:1: mqtt.transcripts: want true or false`,
		"mqtt: tcp://me:secret@host":                       `a.yaml:1: mqtt: want a section with the keys broker, port, username,`,
		"leds:\n  driver: file\n  count: 2.5":              `a.yaml:3: leds.count: want a whole number, got "2.5"`,
		"device:\n  id: my/kitchen":                        `a.yaml:2: device.id: "my/kitchen" cannot be part of an MQTT topic; use only letters, digits, _ and -, as in "my-kitchen"`,
		"socket: /" + strings.Repeat("x", 200):             `a.yaml:1: socket: too long for a Unix socket`,
		"device:\n\tid: kitchen":                           `a.yaml:2: not valid YAML; indent with spaces`,
		"just some words":                                  `a.yaml:1: want keys and values`,
		"socket: a\n---\nsocket: b":                        `a.yaml:2: a second YAML document starts here`,
		"sources:\n  lva:":                                 `a.yaml:2: sources.lva.url: want the WebSocket address`,
		"leds:\n  driver: gpio\n  pins: {led: pin7}":       `a.yaml:3: leds.pins.led: `,
		"leds:\n theme:\n  notices:\n   Bell: {colr: red}": `a.yaml:4: unknown key "leds.theme.notices.Bell.colr"; did you mean "color"?`,
		"leds:\n theme:\n  notices:\n   a: {}\n   a: {}":   `a.yaml:5: leds.theme.notices.a is already set on line 4`,
		"leds: {theme: {notices: bell}}":                   `a.yaml:1: leds.theme.notices: want a section`,
		strings.Repeat("# padding\n", 30_000):              `a.yaml: too large for a config`,
	} {
		_, err := load(t, text)
		assert.ErrorContains(t, err, want)
		assert.ErrorAs(t, err, new(*Error))
	}
}

func TestOnlyTheDefaultFileMayBeMissing(t *testing.T) {
	missing := filepath.Join(t.TempDir(), "none.yaml")
	t.Setenv("AGENTD_CONFIG", missing)
	cfg, err := Load("")
	require.NoError(t, err)
	assert.Equal(t, Default(), cfg)

	_, err = Load(missing)
	assert.EqualError(t, err, missing+": no such file or directory")
}

func FuzzParse(f *testing.F) {
	sample, err := os.ReadFile("testdata/v1.yaml")
	require.NoError(f, err)
	f.Add(sample)
	f.Add([]byte("a: &a {id: x}\ndevice: *a"))
	f.Fuzz(func(t *testing.T, text []byte) {
		if cfg, err := parse(text); err == nil {
			assert.Equal(t, deviceid.Safe(cfg.Device.ID), cfg.Device.ID)
		}
	})
}
