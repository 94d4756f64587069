package playback

import (
	"math"
	"time"
)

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

// quietest is the lowest peak of any stretch of l that is span long.
func (l levels) quietest(span time.Duration) float32 {
	lowest := l.peak()
	for ; l.length() >= span; l = l.before(blockFrames * FrameLength) {
		lowest = min(lowest, l.last(span).peak())
	}
	return lowest
}

// smooth reports whether the newest frames lie on one line in decibels, as a tone's do when held or dying away.
func (l levels) smooth() bool {
	if len(l) < 3 {
		return false
	}
	a, b, c := l[len(l)-3], l[len(l)-2], l[len(l)-1]
	slack := toneRipple*b*b + b*max(0, b-c)/2 // A decaying wave may peak anywhere in its frame.
	return a*c > b*b-slack && a*c < b*b+slack
}

func frames(span time.Duration) int { return int(max(0, span) / FrameLength) }

func decibels(level float32) float64 { return 20 * math.Log10(float64(max(level, 1e-5))) }
