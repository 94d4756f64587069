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

func TestTargetsOnUnseenVoices(t *testing.T) {
	voices, err := bench.Synthesize(bench.UnseenSpeakers())
	require.NoError(t, err)
	for _, scenario := range bench.Scenarios() {
		t.Run(scenario.Name, func(t *testing.T) {
			result, err := bench.Run(scenario, voices, 450, 1)
			require.NoError(t, err)
			assert.True(t, scenario.Target.MetBy(result.Agentd), "%+v misses %+v", result.Agentd, scenario.Target)
			assert.LessOrEqual(t, result.Agentd.Early, result.Timer500.Early, "less safe than a 500 ms timer")
			assert.Less(t, result.Agentd.Median, result.Timer500.Median, "slower than a 500 ms timer")
			assert.Greater(t, result.Server.Early, 0.4, "the model is too easy")
		})
	}
}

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
	for _, scenario := range bench.Scenarios() {
		first, err := bench.Run(scenario, voices, 5, 9)
		require.NoError(t, err)
		second, err := bench.Run(scenario, voices, 5, 9)
		require.NoError(t, err)
		assert.Equal(t, first, second, "one seed must give one result")
	}

	require.NoError(t, os.WriteFile(filepath.Join(dir, "notes.wav"), []byte("not audio"), 0o600))
	_, err = bench.Load(dir)
	assert.ErrorContains(t, err, "notes.wav: not a WAV file")
}
