package main

import (
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"agentd/cmd/speechbench/bench"
)

func TestPrintsTheChosenWorlds(t *testing.T) {
	dir := t.TempDir()
	require.NoError(t, exec.Command("flite", "-t", "The lights are off.", "-o", filepath.Join(dir, "clip.wav")).Run())

	var out strings.Builder
	c := command{Options: bench.Options{Devices: 2, Replies: 2}, dir: dir, worlds: "^steady", list: true, late: -time.Hour}
	require.NoError(t, c.run(&out))
	assert.Regexp(t, `\nsteady: padded .* 0\.5% +200  (met|MISSED by \d)`, out.String())
	assert.Regexp(t, `\n  device 2: .*Offset:.*\n    reply 1 .*: onset \d+, .*true end \d+`, out.String())
	assert.Contains(t, out.String(), " of 3 targets met.")
	assert.NotContains(t, out.String(), "barge-in")
}

func TestRefusesBadFlags(t *testing.T) {
	one := bench.Options{Devices: 1, Replies: 1}
	for cause, c := range map[string]command{
		"--devices and --replies":    {},
		"--worlds: error parsing":    {Options: one, worlds: "("},
		`no world's name matches "z`: {Options: one, worlds: "zebra"},
		`--monitor: "alsa"`:          {Options: bench.Options{Devices: 1, Replies: 1, Monitor: "alsa"}},
	} {
		assert.ErrorContains(t, c.run(new(strings.Builder)), cause)
	}
}
