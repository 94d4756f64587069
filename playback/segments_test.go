package playback

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
)

// held is a sound of so many milliseconds that wavers by a tenth around a level.
func held(ms int, level float32) levels {
	random, l := rand.New(rand.NewPCG(uint64(ms), 1)), make(levels, ms/10)
	for i := range l {
		l[i] = level * (0.9 + 0.2*random.Float32())
	}
	return l
}

func flat(ms int, level float32) levels { return slices.Repeat(levels{level}, ms/10) }

// syllables are 200 ms each, and fall to a level for their last 40.
func syllables(count int, dip float32) levels {
	return slices.Repeat(slices.Concat(held(160, 0.3), held(40, dip)), count)
}

func describe(segments []segment) string {
	var parts []string
	for _, s := range segments {
		name := [...]string{unclear: "unclear", speech: "speech", tone: "tone", steady: "steady"}[s.kind()]
		if s.stall {
			name = "stalled " + name
		}
		parts = append(parts, fmt.Sprintf("%s %d-%d", name, s.from.Milliseconds(), s.to.Milliseconds()))
	}
	return strings.Join(parts, ", ")
}

func TestLevelsBecomeSegments(t *testing.T) {
	const noise = 0.003
	rest := flat(500, 0)
	for name, c := range map[string]struct {
		levels []levels
		want   string
	}{
		"shallow dips are syllables":    {[]levels{rest, syllables(20, 0.07)}, "speech 500-4500"},
		"a sound without them is music": {[]levels{rest, held(4000, 0.3)}, "steady 500-4500"},
		"and ends the speech that it follows": {
			[]levels{rest, syllables(20, 0.01), held(3000, 0.3)}, "speech 500-4500, steady 4500-7500"},
		"a level that holds exactly is a tone":    {[]levels{rest, flat(300, 0.3)}, "tone 500-800"},
		"a bell is too, though it starts roughly": {[]levels{rest, held(100, 0.3), flat(300, 0.3)}, "tone 500-900"},
		"sounds with rests between them are not steady": {
			[]levels{rest, held(2000, 0.3), rest, held(2000, 0.3), rest}, "unclear 500-2500, unclear 3000-5000"},
		"a sound's own past is no second segment": {[]levels{rest, syllables(1, 0.01), held(4000, 0.3)}, "steady 500-4700"},
		"so are beeps": {[]levels{rest, flat(400, 0.3), flat(50, 0), flat(400, 0.3)}, "tone 500-1350"},
		"but not a voice with smooth vowels": {
			[]levels{rest, slices.Repeat(slices.Concat(flat(160, 0.3), held(30, 0.02)), 5)}, "speech 500-1450"},
		"dither is nothing":                 {[]levels{rest, held(200, 0.0001)}, ""},
		"nor is a small swell of the music": {[]levels{rest, held(4000, 0.03), held(200, 0.07)}, "steady 500-4700"},
		"a voice stands out once music is turned down": {
			[]levels{rest, held(4000, 0.3), held(2000, 0.04), syllables(3, 0.04)}, "steady 500-6500, speech 6500-7060"},
		"and once noise has fallen":             {[]levels{held(2000, noise), held(2000, noise/4), held(200, noise*0.8), held(500, noise/4)}, "speech 4000-4200"},
		"in noise, a faint sound may be a word": {[]levels{held(2000, noise), held(200, 3*noise), held(500, noise)}, "speech 2000-2200"},
		"a word that stops dead and goes on has stalled": {
			[]levels{rest, syllables(2, 0.01), held(100, 0.3), rest, held(100, 0.3)}, "speech 500-1000, stalled speech 1500-1600"},
		"not so one that falls into its room tone": {
			[]levels{rest, syllables(2, 0.01), held(100, 0.1), held(100, 0.0008), rest, held(100, 0.3)}, "speech 500-1000, unclear 1600-1700"},
	} {
		t.Run(name, func(t *testing.T) {
			var g segmenter
			for i, level := range slices.Concat(c.levels...) {
				g.add(level, time.Duration(i+1)*FrameLength)
			}
			assert.Equal(t, c.want, describe(slices.DeleteFunc(g.segments, func(s segment) bool { return s.to-s.from < jitter })))
		})
	}
}

func TestAStreamsLevelsGetTheirTimes(t *testing.T) {
	const ms = time.Millisecond
	type batch struct {
		now, ahead time.Duration
		peaks      levels
	}
	word := held(200, 0.3)
	for name, c := range map[string]struct {
		timed, continuous bool
		batches           []batch
		pause             time.Duration
		underway          bool
	}{
		"a break is silence":                       {false, true, []batch{{time.Second, 0, word}, {2 * time.Second, 0, word}}, 800 * ms, false},
		"a short one is only a late batch":         {false, true, []batch{{time.Second, 0, word}, {1400 * ms, 0, word}}, 0, true},
		"unless the levels are timed":              {true, true, []batch{{time.Second, 0, word}, {1400 * ms, 0, word}}, 200 * ms, false},
		"a queue that is put off has no break":     {true, true, []batch{{time.Second, 200 * ms, word}, {1100 * ms, 700 * ms, word}}, 0, true},
		"between turns, nothing is known of a gap": {false, false, []batch{{time.Second, 0, word}, {9 * time.Second, 0, word}}, 7800 * ms, true},
		"a level that is no number is silence":     {false, true, []batch{{time.Second, 0, slices.Concat(word, flat(200, float32(math.NaN())), word)}}, 200 * ms, false},
	} {
		t.Run(name, func(t *testing.T) {
			s := stream{openedAt: -UnknownAge}
			for _, b := range c.batches {
				s.take(b.now, Observation{Monitor: Pulse, Peaks: b.peaks, Ahead: b.ahead, Timed: c.timed}, c.continuous)
			}
			assert.Equal(t, c.pause, s.last().pause)
			assert.Equal(t, c.underway, s.last().underway)
		})
	}
}

func TestWhatIsKeptOfAStreamIsBounded(t *testing.T) {
	var s stream
	peaks := slices.Concat(held(100, 0.3), flat(100, 0))
	for i := range 3 * maxSegments {
		s.take(time.Duration(i+1)*peaks.length(), Observation{Peaks: peaks}, true)
	}
	assert.LessOrEqual(t, len(s.segments), maxSegments)
	assert.Less(t, s.recent.length(), 3*steadyLength)
}
