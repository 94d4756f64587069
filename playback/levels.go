package playback

import (
	"math"
	"slices"
	"time"
)

// Levels, as fractions of full scale.
const (
	// dither is what a 16-bit stream may carry and still be empty: two steps, or -82 dBFS.
	dither = 2.5 / (1 << 15)
	// faintest is the least that a reply must reach to be noticed at all: -66 dBFS.
	faintest = 0.0005
	// audible is the level above which anything but noise counts as sound: -50 dBFS.
	audible = 0.00316
	// loudestNoise is the level above which even a steady sound is no noise floor: -30 dBFS.
	loudestNoise = 0.0316
)

// blockFrames is the 100 ms over which peaks are pooled to judge noise.
const blockFrames = 10

// levels is a run of frames, oldest first.
type levels []float32

// last is the newest span of l, or all of it if it is shorter.
func (l levels) last(span time.Duration) levels { return l[max(0, len(l)-frames(span)):] }

// before is l without its newest span.
func (l levels) before(span time.Duration) levels { return l[:len(l)-len(l.last(span))] }

func (l levels) length() time.Duration { return time.Duration(len(l)) * FrameLength }

func (l levels) peak() float32 {
	var peak float32
	for _, level := range l {
		if level > peak {
			peak = level
		}
	}
	return peak
}

// trailing is how long l has stayed on one side of limit: above it, or else at or below it.
func (l levels) trailing(above bool, limit float32) time.Duration {
	n := len(l)
	for n > 0 && (l[n-1] > limit) == above {
		n--
	}
	return l[n:].length()
}

// noiseCeiling is a level that the noise in l stays under, or 1 if l is too short to tell.
// A quiet second includes the noise's highest peaks. A quiet 200 ms may not, so it gets a wider margin.
func (l levels) noiseCeiling() float32 {
	var buffer [historyFrames / blockFrames]float32
	blocks := levels(buffer[:0])
	for ; len(l) >= blockFrames && len(blocks) < len(buffer); l = l[:len(l)-blockFrames] {
		blocks = append(blocks, l[len(l)-blockFrames:].peak())
	}
	return min(1, 1.25*blocks.quietest(10), 2.5*blocks.quietest(2))
}

// quietest is the lowest peak of any n values in a row.
func (l levels) quietest(n int) float32 {
	lowest := float32(1)
	for ; len(l) >= n; l = l[1:] {
		lowest = min(lowest, l[:n].peak())
	}
	return lowest
}

// steady reports whether l is as even as noise is, and speech is not.
func (l levels) steady() bool { return l.peak() < 3*slices.Min(l) }

// smooth reports whether the newest frames lie on one line in decibels, as a tone's do when held or dying away.
func (l levels) smooth() bool {
	if len(l) < 3 {
		return false
	}
	a, b, c := l[len(l)-3], l[len(l)-2], l[len(l)-1]
	slack := 0.03*b*b + 0.5*b*max(0, b-c) // A decaying wave may peak anywhere in its frame, which needs more slack.
	return a*c > b*b-slack && a*c < b*b+slack
}

func frames(span time.Duration) int { return int(max(0, span) / FrameLength) }

func decibels(level float32) float64 { return 20 * math.Log10(float64(max(level, 1e-5))) }

// soundSpan is how long ago the sound at the end of l began, and how long it has rested since.
// If l ends in more silence than music has, the age is zero.
func (l levels) soundSpan(limit float32) (age, rest time.Duration) {
	rest = l.trailing(false, limit)
	for left := l; ; {
		gap := left.trailing(false, limit)
		if gap >= musicRest || gap == left.length() {
			if age > 0 && gap < shortestPause {
				age += gap // it was under way before l began
			}
			return age, rest
		}
		left = left.before(gap)
		left = left.before(left.trailing(true, limit))
		age = l.length() - left.length()
	}
}
