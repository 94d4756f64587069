package recording

import (
	"slices"
	"time"

	"agentd/playback"
)

const (
	// exactFrames is how many of a turn's newest frames are always kept one by one. A level comes at most 5 minutes early or late.
	exactFrames = int64(11 * time.Minute / playback.FrameLength)
	// maxBlocks is how many blocks the older frames are merged into, which is far finer than the drawing.
	maxBlocks = 4096
)

// loudness is a turn's level over time, in memory that does not grow with the turn's length. Frames count from the turn's start.
type loudness struct {
	// blocks has the peak of each 2^shift frames before start.
	blocks []float32
	shift  int
	start  int64
	exact  []float32
}

func (l *loudness) empty() bool { return l.start == 0 && len(l.exact) == 0 }

// raise makes a frame at least this loud.
func (l *loudness) raise(frame int64, peak float32) {
	if frame >= l.start+2*exactFrames {
		l.mergeUntil(frame - exactFrames)
	}
	if i := int(frame - l.start); frame >= l.start {
		l.exact = raised(l.exact, i, peak)
	}
}

func raised(peaks []float32, i int, peak float32) []float32 {
	peaks = append(peaks, make([]float32, max(0, i+1-len(peaks)))...)
	peaks[i] = max(peaks[i], peak)
	return peaks
}

// cut forgets this frame and all after it.
func (l *loudness) cut(frame int64) { l.exact = l.exact[:l.countBefore(frame)] }

func (l *loudness) countBefore(frame int64) int {
	return int(min(int64(len(l.exact)), max(0, frame-l.start)))
}

func (l *loudness) mergeUntil(start int64) {
	for ; start>>l.shift >= maxBlocks; l.shift++ {
		var wider []float32
		for i, peak := range l.blocks {
			wider = raised(wider, i/2, peak)
		}
		l.blocks = wider
	}
	merged := l.countBefore(start)
	for i, peak := range l.exact[:merged] {
		l.blocks = raised(l.blocks, int((l.start+int64(i))>>l.shift), peak)
	}
	l.start, l.exact = start, slices.Delete(l.exact, 0, merged)
}

// threshold is the level above which a frame is audible.
func (l *loudness) threshold() float32 {
	var noise, loudest float32
	if sorted := slices.Sorted(slices.Values(l.exact)); len(sorted) > 0 {
		noise, loudest = sorted[len(sorted)/20], sorted[len(sorted)-1]
	}
	for _, peak := range l.blocks {
		loudest = max(loudest, peak)
	}
	return max(loudest/audibleRatio, min(2*noise, loudest/2))
}

// above lists when the level is above the threshold, for a turn that began at the given time.
func (l *loudness) above(threshold float32, began time.Duration) (spans []span) {
	add := func(peak float32, first, next int64) {
		from, to := began+time.Duration(first)*playback.FrameLength, began+time.Duration(next)*playback.FrameLength
		switch {
		case peak <= threshold:
		case len(spans) > 0 && end(spans) == from:
			spans[len(spans)-1].to = to
		default:
			spans = append(spans, span{from, to})
		}
	}
	for i, peak := range l.blocks {
		add(peak, int64(i)<<l.shift, min(int64(i+1)<<l.shift, l.start))
	}
	for i, peak := range l.exact {
		add(peak, l.start+int64(i), l.start+int64(i)+1)
	}
	return spans
}
