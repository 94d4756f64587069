package bench

import (
	"math"
	"slices"
	"time"

	"agentd/playback"
)

const (
	frame = playback.FrameLength
	// audible is the level above which a frame counts as speech: -50 dBFS.
	audible = 0.00316
)

// clip is the peak of each 10 ms of a sound.
type clip []float32

// interval is the frames from start up to end.
type interval struct{ start, end int }

func frames(d time.Duration) int { return int(d / frame) }

func length(frames int) time.Duration { return time.Duration(frames) * frame }

func silence(d time.Duration) clip { return make(clip, frames(d)) }

func amplitude(db float64) float32 { return float32(math.Pow(10, db/20)) }

// speech is the first audible frame and the one after the last. They are equal if there is none.
func (c clip) speech() (start, end int) {
	for end = len(c); end > 0 && c[end-1] <= audible; {
		end--
	}
	return max(0, slices.IndexFunc(c, func(peak float32) bool { return peak > audible })), end
}

// above lists the stretches that are above the threshold, joining those that are less than pause apart.
func (c clip) above(threshold float32, pause time.Duration) (found []interval) {
	for i, peak := range c {
		switch last := len(found) - 1; {
		case peak <= threshold:
		case last >= 0 && length(i-found[last].end) < pause:
			found[last].end = i + 1
		default:
			found = append(found, interval{i, i + 1})
		}
	}
	return found
}

// quietest is the lowest frame from start up to end.
func (c clip) quietest(start, end int) int {
	return start + slices.Index(c[start:end], slices.Min(c[start:end]))
}

// lastWords shortens the speech to a length within the span. It keeps the voice's own leading and trailing silence.
func (c clip) lastWords(keep span) clip {
	start, end := c.speech()
	if length(end-start) <= keep.high {
		return c
	}
	return slices.Concat(c[:start], c[c.quietest(end-frames(keep.high), end-frames(keep.low)):])
}

// words guesses where the words are. It leaves out what is 36 dB under the peak, such as breath, and splits at dips.
func (c clip) words() (words []interval) {
	const shortest, longest = 15, 50 // frames
	for _, run := range c.above(slices.Max(c)*amplitude(-36), 60*time.Millisecond) {
		for run.end-run.start > longest+shortest {
			dip := c.quietest(run.start+shortest, run.start+longest)
			words, run.start = append(words, interval{run.start, dip}), dip
		}
		words = append(words, run)
	}
	return words
}

// mix adds an unrelated sound, as far as both go.
func (c clip) mix(other clip, gain float32) {
	for i := range min(len(c), len(other)) {
		added := other[i] * gain
		c[i] = min(1, float32(math.Sqrt(float64(c[i]*c[i]+added*added))))
	}
}
