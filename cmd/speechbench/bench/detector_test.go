package bench_test

import (
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"agentd/cmd/speechbench/bench"
)

// This is too small a sample to hold the targets. It catches a change that breaks a whole world.
func TestTheDetectorStaysRightOnSynthesisedVoices(t *testing.T) {
	voices, err := bench.Synthesize(bench.Speakers())
	require.NoError(t, err)
	for _, want := range []struct {
		world  string
		median time.Duration
	}{
		{"close estimate", 250 * time.Millisecond},
		{"generation end", 1300 * time.Millisecond},
		{"tool call", 350 * time.Millisecond},
		{"-30 dB, noise at -60 dBFS", 450 * time.Millisecond},
		{"exact length", 200 * time.Millisecond},
		{"word times", 150 * time.Millisecond},
	} {
		t.Run(want.world, func(t *testing.T) {
			worlds := bench.Worlds()
			world := worlds[slices.IndexFunc(worlds, func(w bench.World) bool { return w.Name == want.world })]
			result, err := bench.Run(world, bench.Options{Voices: voices, Devices: len(voices), Replies: 25, Seed: 1})
			require.NoError(t, err)
			assert.Less(t, result.Agentd.Early, 0.03)
			assert.Less(t, result.Agentd.Median, want.median)
		})
	}
}
