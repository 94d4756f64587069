package playback

import (
	"time"

	"agentd/state"
)

// reply is the open reply: what the sources have said of it, and what the Detector has made of that so far.
type reply struct {
	state.Reply
	open bool
	// from is when its sound may have begun.
	from time.Duration
	// continued is set if it began while the last one was still playing, which was due to end at tailUntil.
	continued bool
	tailUntil time.Duration

	verdict state.Verdict
	// stream is the one on which it was last heard, and heardAt is when.
	stream  *stream
	heardAt time.Duration
	// delay is from its true to its first sound. It is kept here because the monitor that heard it may be lost.
	delay time.Duration
	// stoppedAt is when speaking last ended. Resumed is set if that end was taken back.
	stoppedAt time.Duration
	resumed   bool
	// counted is set once the monitors have been told whether they heard it.
	counted bool
}

// underWay reports whether the reply is open and its turn goes on, so that the player's sounds are its own.
func (r *reply) underWay() bool { return r.open && r.verdict.Hearing <= state.Paused }

// complete reports whether the source has sent all of the audio.
func (r *reply) complete() bool { return r.Done || r.Audio > 0 }

// length is the audio's exact length, or else the source's estimate of it, or zero.
func (r *reply) length() time.Duration {
	if r.Audio > 0 {
		return r.Audio
	}
	return r.Length
}

// delayOf is the time from the reply's true to the start of this sound.
func (r *reply) delayOf(h *heard) time.Duration { return h.onset() - r.BeganAt }

// fits reports whether a sound that played for this long can have been the whole reply.
func (r *reply) fits(played time.Duration) bool {
	return r.complete() && played >= r.length()-trailingSilence
}

// latestEnd is the latest end that the source's messages allow for audio that began at onset.
func (r *reply) latestEnd(onset time.Duration) time.Duration {
	switch {
	case r.complete():
		return max(max(onset, r.tailUntil)+r.length(), r.DoneAt)
	case r.ListenedAt > onset+longestChime: // The false was lost.
		return r.ListenedAt
	}
	return r.BeganAt + state.AudibleLimit
}

// outlasted reports whether a sound that may not be the reply has gone on for too long to be it.
func (r *reply) outlasted(now time.Duration, h *heard) bool {
	limit := r.latestEnd(max(h.onset(), r.BeganAt)) + holdLimit
	return h.rank != voice && now >= limit && h.lastSound() > limit-longPause && !h.stream.closed()
}

// end is the verdict on a reply that has ended on this evidence, or else because it was cut short.
func (r *reply) end(hearing state.Hearing, by state.EndedBy, reason state.Reason, lastSound time.Duration) state.Verdict {
	if r.Interrupted {
		by, reason = state.ByInterrupt, state.BargeIn
	}
	return state.Verdict{Hearing: hearing, EndedBy: by, Reason: reason, LastSound: lastSound, Recheck: state.Never}
}

// stillToCome reports whether what has sounded so far was a chime or the last reply's tail, and not this reply.
func (r *reply) stillToCome(h *heard) bool {
	if r.continued {
		return h.lastSound() < r.tailUntil+max(2*shortestPause, r.length()/4)
	}
	played := h.lastSound() - h.onset()
	matches := (played - r.length()).Abs() < trailingSilence/2
	return h.rank != voice && played < longestChime && (!r.complete() || !matches && h.onset() < r.DoneAt)
}
