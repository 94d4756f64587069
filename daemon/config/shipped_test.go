package config

import (
	"os"
	"reflect"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"agentd/internal/yamlfile"
)

// commentedKey matches the mark that a user removes to set a key.
var commentedKey = regexp.MustCompile(`(?m)^( *)# ( *[a-z0-9_]+:)`)

func shipped(t *testing.T) string {
	t.Helper()
	text, err := os.ReadFile("../../configs/agentd.yaml")
	require.NoError(t, err)
	return string(text)
}

func requireDefaults(t *testing.T, text string) {
	t.Helper()
	want, err := parse(nil)
	require.NoError(t, err)
	got, err := parse([]byte(text))
	require.NoError(t, err)
	assert.Equal(t, want, got)
}

func TestTheShippedConfigChangesNothing(t *testing.T) { requireDefaults(t, shipped(t)) }

func TestTheShippedConfigShowsTheTrueDefaults(t *testing.T) {
	t.Setenv("STATE_DIRECTORY", "")
	text, _, _ := strings.Cut(commentedKey.ReplaceAllString(shipped(t), "$1$2"), "\nsources:")
	requireDefaults(t, regexp.MustCompile(`(?m)^.*# e\.g\..*$`).ReplaceAllString(text, ""))
}

// The examples of the LEDs' wiring exclude each other, so the board stands for them, and the button's pin for its key.
func TestTheShippedExamplesAreValid(t *testing.T) {
	text := commentedKey.ReplaceAllString(shipped(t), "$1$2")
	text = regexp.MustCompile(`(?s)\n  driver:.*?\n  brightness:`).ReplaceAllString(text, "\n  brightness:")
	text = regexp.MustCompile(`\n    device:.*\n    key:.*`).ReplaceAllString(text, "")
	cfg, err := parse([]byte(text))
	require.NoError(t, err)
	assert.Contains(t, cfg.LEDs.Theme.Notices, "doorbell")
}

func TestTheShippedConfigShowsEveryKey(t *testing.T) {
	file, err := yamlfile.Parse[Config]("agentd.yaml", []byte(commentedKey.ReplaceAllString(shipped(t), "$1$2")), hints)
	require.NoError(t, err)

	// Sections that have the same keys, such as each state's look, are spelled out once.
	shown := map[string]bool{}
	var walk func(path string, section reflect.Type)
	walk = func(path string, section reflect.Type) {
		if section.Kind() == reflect.Pointer {
			section = section.Elem()
		}
		if section.Kind() != reflect.Struct {
			return
		}
		keys, types := yamlfile.Keys(section)
		for i, key := range keys {
			name := key + " among " + strings.Join(keys, ", ")
			value := file.Value(path + key)
			shown[name] = shown[name] || value != nil
			if value != nil {
				walk(path+key+".", types[i])
			}
		}
	}
	walk("", reflect.TypeFor[Config]())
	for name, found := range shown {
		assert.True(t, found, "configs/agentd.yaml lacks %s", name)
	}
}
