package playback

import (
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
type recent[T time.Duration | int] []T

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
	offsets   recent[time.Duration]
	delays    recent[time.Duration]
	pauses    recent[time.Duration] // the longest of each reply
	deadStops recent[int]           // 1 for each that stopped dead at its end, or often

	// The medians of the above.
	bias, delay, pause time.Duration
	stopsDead          bool

	endedBeforeFalse int  // replies in a row
	seenLateFalse    bool // some reply has ended before its false
	// reopenGap is the last reply's longest gap between streams, or zero if it had only one.
	reopenGap time.Duration
	// streamsClose is set if the last reply ended with its stream, and streamsLinger once one has outlasted
	// the reply that it was opened for.
	streamsClose, streamsLinger bool
	floor, loudness             float32
}

// falseIsLate reports whether the source says that a reply is done only when it has been played.
func (h *habits) falseIsLate() bool { return h.endedBeforeFalse >= lateFalses }

// learn takes a reply that was heard to its end, on an open stream or else on those that drained.
func (h *habits) learn(r *reply, lead *stream, d drained) {
	h.reopenGap, h.streamsClose = d.gap, lead == nil
	lastSound := d.at
	if lead != nil {
		t := &lead.track
		lastSound = t.lastSound
		h.streamsLinger = h.streamsLinger || t.fresh
		h.floor, h.loudness = max(t.noise, t.hiss), t.loudness
		h.pauses.add(t.longest)
		var deadStop int
		if t.cutOff() || t.drops > 2 {
			deadStop = 1
		}
		h.deadStops.add(deadStop)
		if end, known := h.nominalEnd(r, t, d); known {
			h.offsets.add(lastSound - end)
			h.delays.add(t.onset - r.beganAt)
		}
		h.bias, h.delay, h.pause, h.stopsDead = h.offsets.median(), h.delays.median(), h.pauses.median(), h.deadStops.median() == 1
	}
	if h.endedBeforeFalse++; lastSound > r.doneAt+shortestPause/2 {
		h.endedBeforeFalse = 0
	}
	h.seenLateFalse = h.seenLateFalse || h.endedBeforeFalse > 0
}
