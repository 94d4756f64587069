package yamledit

import (
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

func TestSet(t *testing.T) {
	for name, c := range map[string]struct{ text, key, value, want string }{
		"an empty file":       {"", "leds.board", "act", "leds:\n  board: act\n"},
		"only comments":       {"# mine\n", "leds.board", "act", "# mine\nleds:\n  board: act\n"},
		"no last newline":     {"socket: /a", "leds.board", "act", "socket: /a\nleds:\n  board: act\n"},
		"a commented key":     {"leds:\n  # board: x   # why\n\n# next\n", "leds.board", "act", "leds:\n  board: act   # why\n\n# next\n"},
		"a commented section": {"a:\n  # b:     # one\n  #   c: x # two\n", "a.b.c", "z", "a:\n  b:       # one\n    c: z   # two\n"},
		"a comment of prose":  {"a:\n  # b: see: this\n", "a.b", "z", "a:\n  b: z\n  # b: see: this\n"},
		"a value":             {"a:\n  b: 'x # y' # why\n", "a.b", "z", "a:\n  b: z       # why\n"},
		"a key with no value": {"a:\n  b: # why\n  c: 1\n", "a.b", "z", "a:\n  b: z # why\n  c: 1\n"},
		"the same value":      {"a:\n  b:   'z'\n", "a.b", "z", "a:\n  b:   'z'\n"},
		"another indentation": {"a:\n     c: 1\n\nd: 2\n", "a.b", "z", "a:\n     c: 1\n     b: z\n\nd: 2\n"},
		"another letter case": {"LEDs:\n  Board: x\n", "leds.board", "act", "LEDs:\n  Board: act\n"},
		"CRLF and a BOM":      {"\ufeffa:\r\n  c: 1 # why\r\n", "a.b", "z", "\ufeffa:\r\n  c: 1 # why\r\n  b: z\r\n"},
		"CR":                  {"a:\r  b: 1\r", "a.b", "z", "a:\r  b: z\r"},
		"UTF-16":              {"\xff\xfea\x00:\x00 \x001\x00\n\x00", "a", "z", "a: z\n"},
		"a flow mapping":      {"a: {c: 1} # why\n", "a.b", "z", "a: {c: 1, b: z} # why\n"},
		"a URL in flow":       {"a: {}\n", "a.b.url", "ws://h:1", "a: {b: {url: 'ws://h:1'}}\n"},
		"null":                {"a: ~\n", "a.b", "z", "a: {b: z}\n"},
		"flow on many lines":  {"a: {\n  c: 1 # why\n}\nd: 2\n", "a.b", "z", "a: {c: 1, b: z}\n# a: {\n#   c: 1 # why\n# }\nd: 2\n"},
		"a folded value":      {"a: >-\n  x\nb: 1\n", "a", "z", "a: z\n# a: >-\n#   x\nb: 1\n"},
		"JSON":                {`{"a": {"c": 1}}`, "a.b", "z", "# {\"a\": {\"c\": 1}}\na: {\"c\": 1, b: z}\n"},
		"document markers":    {"---\na: 1\n...\n", "b", "z", "---\na: 1\nb: z\n...\n"},
		"an empty value":      {"a: x\n", "a", "", "a: \"\"\n"},
		"a value like YAML":   {"a: x\n", "a", "y\nb: #1", "a: \"y\\nb: #1\"\n"},
		"a value like a bool": {"a: x\n", "a", "true", "a: \"true\"\n"},
		"a commented section above another's keys": {
			"a:\n  c:\n  # b:\n    d: 1\n", "a.b.e", "z", "a:\n  c:\n  # b:\n    d: 1\n  b:\n    e: z\n",
		},
	} {
		t.Run(name, func(t *testing.T) {
			got, err := Set([]byte(c.text), c.key, c.value)
			require.NoError(t, err)
			assert.Equal(t, c.want, string(got))
		})
	}
}

func TestUnset(t *testing.T) {
	for name, c := range map[string]struct{ text, key, want string }{
		"a key":             {"a:\n  b: x     # why\n  c: 1\n", "a.b", "a:\n  # b: x   # why\n  c: 1\n"},
		"a missing key":     {"a:\n", "a.b", "a:\n"},
		"a section's last":  {"a:\n  b:\n    c: x\n", "a.b.c", "a:\n  # b:\n  #   c: x\n"},
		"in flow":           {"a: {b: {c: x}, d: 1}\n", "a.b.c", "a: {d: 1}\n"},
		"the last, in flow": {"a:\n  b: {c: x}\n", "a.b.c", "a:\n  # b: {c: x}\n"},
	} {
		t.Run(name, func(t *testing.T) {
			got, err := Unset([]byte(c.text), c.key)
			require.NoError(t, err)
			assert.Equal(t, c.want, string(got))
		})
	}
}

func TestRefusesAnEditThatWouldChangeAnotherKey(t *testing.T) {
	_, err := Set([]byte("a: &shared\n  b: x\nc: *shared\n"), "a.b", "z")
	assert.ErrorContains(t, err, "a.b cannot be changed without changing other keys")
}

func TestAnyEditsKeepTheShippedFilesComments(t *testing.T) {
	shipped, err := os.ReadFile("../../../../configs/agentd.yaml")
	require.NoError(t, err)
	keys := []string{"leds.board", "leds.pins.led", "leds.pins.speaking", "mqtt.broker", "mqtt.username", "sources.lva.url", "sources.wyoming.listen", "sources.rtm.library", "sources.rtm.channel"}
	lines := splitLines(string(shipped))
	rapid.Check(t, func(t *rapid.T) {
		text, want := shipped, map[string]string{}
		for range rapid.IntRange(1, 6).Draw(t, "edits") {
			if key := rapid.SampledFrom(keys).Draw(t, "key"); rapid.Bool().Draw(t, "set") {
				want[key] = rapid.String().Draw(t, "value")
				text, err = Set(text, key, want[key])
			} else {
				delete(want, key)
				text, err = Unset(text, key)
			}
			require.NoError(t, err)
		}
		got, err := Values(text)
		require.NoError(t, err)
		assert.Equal(t, want, got)
		edited := splitLines(string(text))
		for _, line := range lines {
			if _, comment, ok := strings.Cut(line, "  # e.g."); ok && !slices.Contains(edited, line) {
				assert.Contains(t, string(text), " # e.g."+comment)
			}
		}
		assert.Len(t, edited, len(lines), "each key has its commented line to use")
	})
}
