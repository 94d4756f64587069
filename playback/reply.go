package playback

import (
	"time"

	"agentd/state"
)

// reply is what the server has said of the open reply.
type reply struct {
	open    bool
	beganAt time.Duration
	// continued is set if the reply began while the last one was still playing, which was due to end at tailUntil.
	continued bool
	tailUntil time.Duration

	// done is set by the server's speaking=false, which may give the reply's length.
	done   bool
	doneAt time.Duration
	length time.Duration

	interrupted   bool
	interruptedAt time.Duration

	endedBy state.EndedBy
}

// fits reports whether a sound that played for this long can have been the whole reply.
func (r *reply) fits(played time.Duration) bool { return r.done && played >= r.length-streamSlack }

// overruns reports whether the sound has gone on for longer than a short estimate and a stall can explain.
func (r *reply) overruns(t *track, end time.Duration) bool {
	return t.lastSound > end+r.length/8+longestStall
}

// isTones reports whether the tones so far fill the reply's length. They are then the reply itself, such as a timer's beeps.
func (r *reply) isTones(t *track) bool {
	return r.done && t.tonal() && t.firstOnset > r.beganAt && (t.lastSound-t.firstOnset-r.length).Abs() < shortestEndSilence
}

// stillToCome reports whether what has sounded so far was a chime or the last reply's tail, and not this reply.
func (r *reply) stillToCome(t *track) bool {
	if r.continued {
		return t.lastSound < r.tailUntil+max(shortestWord, r.length/4)
	}
	matchesLength := (t.lastSound - t.onset - r.length).Abs() < shortestEndSilence
	isReply := r.done && (t.onset > r.doneAt || matchesLength && t.onset >= r.beganAt)
	return t.couldBeChime() && !isReply
}

// playingWithoutLevels is the verdict on a reply that is known to be playing, with no levels to show it.
func (r *reply) playingWithoutLevels(now time.Duration) state.Verdict {
	limit := r.interruptedAt + interruptLimit
	switch {
	case !r.interrupted:
		return playing(now, state.Never)
	case now < limit:
		return playing(now, limit)
	}
	return r.over(state.ByInterrupt, r.interruptedAt)
}

// over is the verdict on a reply that has ended on this evidence, or else because it was cut short.
func (r *reply) over(by state.EndedBy, lastSound time.Duration) state.Verdict {
	if r.interrupted {
		by = state.ByInterrupt
	}
	return state.Verdict{Hearing: state.Over, EndedBy: by, LastSound: lastSound, Recheck: state.Never}
}
