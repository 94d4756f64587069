package config

import (
	"errors"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"agentd/internal/yamlfile"
)

// slips are what a hand does to one line.
var slips = []struct {
	name        string
	pattern     *regexp.Regexp
	replacement string
}{
	{"one space more", regexp.MustCompile(`^`), " "},
	{"two spaces more", regexp.MustCompile(`^`), "  "},
	{"one space less", regexp.MustCompile(`^ `), ""},
	{"two spaces less", regexp.MustCompile(`^  `), ""},
	{"a tab for the spaces", regexp.MustCompile(`^ *`), "\t"},
	{"a tab after the spaces", regexp.MustCompile(`^( +)`), "$1\t"},
	{"no colon", regexp.MustCompile(`^( *\w+):`), "$1"},
	{"no space after the colon", regexp.MustCompile(`^( *\w+): ([^ #])`), "$1:$2"},
	{"an equals sign", regexp.MustCompile(`^( *\w+):`), "$1 ="},
	{"no closing quote", regexp.MustCompile(`^( *\w+: )"?([^ "{\[]\S*?|)"?( {2,}#.*)?$`), `$1"$2$3`},
	{"no opening quote", regexp.MustCompile(`^( *\w+: )"([^"])`), "$1$2"},
	{"no closing bracket", regexp.MustCompile(`^([^#]*)[\]}]`), "$1"},
}

var keyLine = regexp.MustCompile(`^( *)\w+:`)

// edits gives the shipped config with one of its keys switched on: alone, with the key after it, and among all the others.
func edits(off, on []string, line int) [][]string {
	with := func(base []string, line int) []string {
		lines := slices.Clone(base)
		for indent := len(on[line]); line >= 0; line-- {
			if key := keyLine.FindStringSubmatch(on[line]); key != nil && len(key[1]) < indent {
				lines[line], indent = on[line], len(key[1])
			}
		}
		return lines
	}
	alone := with(off, line)
	next := line + 1 + slices.IndexFunc(on[line+1:], keyLine.MatchString)
	return [][]string{alone, with(alone, next), slices.Clone(on)}
}

func decode(lines []string) (cfg Config, err error) {
	file, err := yamlfile.Parse[Config]("a.yaml", []byte(strings.Join(lines, "\n")), hints)
	if err == nil {
		err = yamlfile.Decode(&cfg, file)
	}
	return cfg, err
}

// With -v, this prints the figures of docs/commands.md.
func TestASlipIsReportedAtItsLine(t *testing.T) {
	off, on := strings.Split(shipped(t), "\n"), strings.Split(commentedKey.ReplaceAllString(shipped(t), "$1$2"), "\n")
	var placed, misplaced, harmless, misread int
	for line := range on {
		if !keyLine.MatchString(on[line]) {
			continue
		}
		for _, lines := range edits(off, on, line) {
			want, err := decode(lines)
			require.NoError(t, err)
			for _, slip := range slips {
				if lines[line] = slip.pattern.ReplaceAllString(on[line], slip.replacement); lines[line] == on[line] {
					continue
				}
				got, err := decode(lines)
				switch bad, refused := errors.AsType[*Error](err); {
				case refused && bad.Line == line+1:
					placed++
				case refused:
					misplaced++
					t.Logf("%s on line %d, %.24q: %v", slip.name, line+1, on[line], err)
				case assert.ObjectsAreEqual(want, got):
					harmless++
				default:
					misread++
					t.Logf("%s on line %d, %.24q: read as something else", slip.name, line+1, on[line])
				}
			}
		}
	}
	t.Logf("%d at their line, %d at another, %d harmless, %d read as something else", placed, misplaced, harmless, misread)
	// Some slips make another valid file, or leave two lines equally to blame.
	assert.Greater(t, placed, 2500)
	assert.LessOrEqual(t, misplaced, 2)
	assert.LessOrEqual(t, misread, 1)
}
