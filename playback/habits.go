package playback

import (
	"math"
	"slices"
	"time"
)

const (
	// rememberedReplies is how many replies the detector learns from.
	rememberedReplies = 24
	// lateFalses is how many replies in a row must end before their false to show that the source waits for the sound.
	lateFalses = 4
)

// recent holds one figure from each of the last replies.
type recent[T time.Duration | float32] []T

func (r *recent[T]) add(value T) {
	if len(*r) == rememberedReplies {
		*r = slices.Delete(*r, 0, 1)
	}
	*r = append(*r, value)
}

// median is zero while there are no values.
func (r recent[T]) median() T {
	if len(r) == 0 {
		return 0
	}
	return slices.Sorted(slices.Values(r))[(len(r)-1)/2]
}

// habits is what recent replies have shown of this device, server and voice.
type habits struct {
	// offsets are how long after its nominal end each reply really ended.
	offsets recent[time.Duration]
	delays  recent[time.Duration]
	pauses  recent[time.Duration] // the longest of each reply
	edges   recent[float32]       // the level from which each fell silent, as a share of its loudness

	// The medians of the above.
	bias, delay, pause time.Duration
	edge               float32

	endedBeforeFalse int // replies in a row
	// reopenGap is the last reply's longest gap between streams, or zero if it had only one.
	reopenGap time.Duration
	// lingers is set if the last stream that was opened for a reply stayed open after it.
	lingers         bool
	floor, loudness float32
}

// falseIsLate reports whether the source says that a reply is done only when it has been played.
func (h *habits) falseIsLate() bool { return h.endedBeforeFalse >= lateFalses }

// learn takes a reply that was heard to its end, on an open stream or else on those that drained.
func (h *habits) learn(r *reply, lead *stream, d drained) {
	h.reopenGap = d.gap
	lastSound := d.at
	if lead != nil {
		t := &lead.track
		lastSound = t.lastSound
		h.lingers = h.lingers || t.fresh
		h.floor, h.loudness = max(t.noise, t.hiss), t.loudness
		h.pauses.add(t.longest)
		h.edges.add(t.edge / t.loudness)
		if end, known := r.nominalEnd(t, d); known {
			h.offsets.add(lastSound - end)
			h.delays.add(t.onset - r.beganAt)
		}
		h.bias, h.delay, h.pause, h.edge = h.offsets.median(), h.delays.median(), h.pauses.median(), h.edges.median()
	} else {
		h.lingers = false
	}
	if h.endedBeforeFalse++; lastSound > r.doneAt+shortestPause/2 {
		h.endedBeforeFalse = 0
	}
}

// The model of where replies end, in seconds from their nominal end.
var (
	// scatter is the logistic scale of a server's error.
	scatter = 0.030
	// shortShare is the share of replies that outlast the server's length by more than scatter explains,
	// and shortBy is the most that they do so by, as a share of that length.
	shortShare, shortBy = 0.15, 0.1
	// guessWeight is how many replies firstGuesses count for.
	guessWeight = 1.5
)

// firstGuesses stand in for offsets not yet learned: voices end from nothing to half a second before their audio does.
var firstGuesses = [...]float64{0, -0.04, -0.08, -0.16, -0.26, -0.32, -0.4, -0.48}

// ending says how usual it is for a reply of this length to end at one offset, as a density for each second,
// and the chance that it ends later than another.
func (h *habits) ending(at, laterThan, length time.Duration) (density, chance float64) {
	overrun := shortBy*length.Seconds() + 0.2
	var total float64
	weigh := func(offset, weight float64) {
		here := logistic((at.Seconds() - offset) / scatter)
		density += weight * (1 - shortShare) * here * (1 - here) / scatter
		if at.Seconds()-offset < overrun {
			density += weight * shortShare * here / overrun
		}
		ahead := laterThan.Seconds() - offset
		chance += weight * ((1-shortShare)*logistic(-ahead/scatter) + shortShare*min(1, max(0, 1-ahead/overrun)))
		total += weight
	}
	for _, guess := range firstGuesses {
		weigh(guess, guessWeight/float64(len(firstGuesses)))
	}
	for _, offset := range h.offsets {
		weigh(offset.Seconds(), 1)
	}
	return density / total, chance / total
}

func logistic(x float64) float64 { return 1 / (1 + math.Exp(-x)) }
