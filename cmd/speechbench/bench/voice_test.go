package bench_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"agentd/cmd/speechbench/bench"
)

func TestAFolderOfClips(t *testing.T) {
	dir := t.TempDir()
	_, err := bench.Load(dir)
	require.ErrorContains(t, err, "no .wav files")

	for _, voice := range []string{"fr", "it"} {
		require.NoError(t, os.Mkdir(filepath.Join(dir, voice), 0o700))
		path := filepath.Join(dir, voice, "clip.WAV")
		require.NoError(t, exec.Command("espeak-ng", "-v", voice, "-w", path, "1, 22, 333, 4444").Run())
	}
	voices, err := bench.Load(dir)
	require.NoError(t, err)
	require.Len(t, voices, 2)

	require.NoError(t, os.WriteFile(filepath.Join(dir, "notes.wav"), []byte("not audio"), 0o600))
	_, err = bench.Load(dir)
	assert.ErrorContains(t, err, "notes.wav: not a WAV file")
}
