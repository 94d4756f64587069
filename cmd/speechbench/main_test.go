package main

import (
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"agentd/cmd/speechbench/bench"
)

func TestPrintsARowForEachScenario(t *testing.T) {
	dir := t.TempDir()
	require.NoError(t, exec.Command("flite", "-t", "The lights are off.", "-o", filepath.Join(dir, "clip.wav")).Run())

	var out strings.Builder
	require.NoError(t, command{dir: dir, turns: 10}.run(&out))
	for _, scenario := range bench.Scenarios() {
		assert.Contains(t, out.String(), "\n"+scenario.Name+" ")
	}
	assert.Regexp(t, `Player report +0.0% +0 +0 +0 +met`, out.String())

	assert.ErrorContains(t, command{dir: dir}.run(&out), "--turns")
}
