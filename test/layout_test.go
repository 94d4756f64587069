// Package test holds the tests of the whole: this one of the layout, and below it those of the built programs.
package test

import (
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

var (
	inputs  = []string{"rtm", "source", "playback"}
	outputs = []string{"led", "mqtt", "light"}

	// rows lists the top-level folders from the top down. A folder may import its own row and those below it.
	rows = [][]string{
		{"test"},
		{"cmd"},
		{"daemon"},
		{"engine"},
		slices.Concat(inputs, outputs, []string{"button"}),
		{"protocol"},
		{"state"},
		{"internal", "configs", "systemd"},
	}
)

func folderOf(importPath string) string { return strings.Split(importPath, "/")[1] }

func rowOf(folder string) int {
	return slices.IndexFunc(rows, func(row []string) bool { return slices.Contains(row, folder) })
}

// sourceOf names the source that a package belongs to, if any.
func sourceOf(importPath string) string {
	parts := strings.Split(importPath, "/")
	switch {
	case parts[1] == "rtm":
		return "rtm"
	case parts[1] == "source" && len(parts) > 2:
		return parts[2]
	}
	return ""
}

func TestImportsGoDown(t *testing.T) {
	listing, err := exec.Command("go", "list", "-f", `{{.ImportPath}} {{join .Imports " "}}`, "agentd/...").Output()
	require.NoError(t, err)
	require.Contains(t, string(listing), "agentd/daemon ")
	for line := range strings.Lines(string(listing)) {
		fields := strings.Fields(line)
		pkg, from := fields[0], folderOf(fields[0])
		require.NotEqual(t, -1, rowOf(from), "%s is in no row", from)
		for _, imported := range fields[1:] {
			if from == "state" {
				assert.Contains(t, []string{"hash/maphash", "math", "slices", "strings", "time"}, imported, "state has no I/O")
			}
			if !strings.HasPrefix(imported, "agentd/") {
				continue
			}
			to := folderOf(imported)
			crosses := slices.Contains(inputs, from) && slices.Contains(outputs, to) || slices.Contains(outputs, from) && slices.Contains(inputs, to)
			mixes := sourceOf(imported) != "" && sourceOf(imported) != sourceOf(pkg) && rowOf(from) == rowOf(to)
			assert.GreaterOrEqual(t, rowOf(to), rowOf(from), "%s imports %s, from a row above", pkg, imported)
			assert.False(t, crosses, "%s imports %s: sources and outputs meet only in the daemon", pkg, imported)
			assert.False(t, mixes, "%s imports %s, which is another source", pkg, imported)
		}
	}
}
