package problem_test

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// find returns the pattern's first group for each match in the files.
func find(t *testing.T, glob, pattern string) (found []string) {
	t.Helper()
	names, err := filepath.Glob(glob)
	require.NoError(t, err)
	for _, name := range names {
		text, err := os.ReadFile(name)
		require.NoError(t, err)
		for _, match := range regexp.MustCompile(pattern).FindAllSubmatch(text, -1) {
			found = append(found, string(match[1]))
		}
	}
	require.NotEmpty(t, found)
	return found
}

func TestTheDocsExplainEveryCodeAndNoOther(t *testing.T) {
	declared, documented := map[string]bool{}, map[string]bool{}
	for _, code := range find(t, "*.go", `(?:Code: +|ofBroker\()"(\w+)"`) {
		declared[code] = true
	}
	tables := find(t, "../../docs/*.md", `(?m)^\| Code \| Cause \|\n((?:\|.*\n)+)`)
	for row := range strings.Lines(strings.Join(tables, "")) {
		for _, code := range regexp.MustCompile("`(\\w+)`").FindAllStringSubmatch(strings.Split(row, "|")[1], -1) {
			documented[code[1]] = true
		}
	}
	assert.Equal(t, declared, documented)
}
