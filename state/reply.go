package state

import "time"

const (
	// UnheardLimit ends a reply that nothing can hear and whose false was lost.
	UnheardLimit = 3 * time.Minute
	// AudibleLimit ends a reply whose false was lost while some sound goes on and on.
	AudibleLimit = 15 * time.Minute
	// shortestReplyMS is the least that a reply lasts. Stamps closer together are a counter, not a clock.
	shortestReplyMS = 50
)

// reply joins the server's account of the open reply with the speaker's, and decides when it ends.
type reply struct {
	speaker Speaker
	maxTail time.Duration

	open        bool
	beganAt     time.Duration
	beganStamp  int64
	doneDue     time.Duration // when a postponed false takes effect
	done        bool
	doneAt      time.Duration
	interrupted bool
	// answered is set once the agent listens again, which shows that a missing false is lost, not late.
	answered bool
}

// outcome is whether speaking shows and, if it does not, how it ended.
type outcome struct {
	speaking bool
	endedBy  EndedBy
	tail     time.Duration
	heard    bool
	// doneAt is when the server's false came, if it has.
	doneAt   time.Duration
	deadline time.Duration
}

func (r *reply) begin(now time.Duration, stamp int64) {
	if r.open && !r.done && r.doneDue == Never && (stamp == 0 || stamp == r.beganStamp) {
		return // a repeat of the true that opened it
	}
	*r = reply{speaker: r.speaker, maxTail: r.maxTail, open: true, beganAt: now, beganStamp: stamp, doneDue: Never}
	r.speaker.Begin(now)
}

// serverFalse takes the server's word that the reply is complete, once its remaining audio could have played.
func (r *reply) serverFalse(now time.Duration, in Input) {
	switch ms := in.Stamp - r.beganStamp; {
	case in.Remaining > 0:
		r.doneDue = now + min(in.Remaining, AudibleLimit)
	case in.Unmeasured:
		r.finish(now, 0)
	case in.Stamp != 0 && r.beganStamp != 0 && ms >= shortestReplyMS && ms <= AudibleLimit.Milliseconds():
		r.finish(now, time.Duration(ms)*time.Millisecond) // the source's own stamps are free of delivery jitter
	default:
		r.finish(now, now-r.beganAt)
	}
}

func (r *reply) finish(now, length time.Duration) {
	if r.open && !r.done {
		r.done, r.doneAt = true, now
		r.speaker.Done(now, length)
	}
}

func (r *reply) interrupt(now time.Duration) {
	if !r.open || r.interrupted {
		return
	}
	if !r.done {
		r.done, r.doneAt = true, now
	}
	r.interrupted = true
	r.speaker.Interrupt(now)
}

// judge closes the reply if it has ended.
func (r *reply) judge(now time.Duration) outcome {
	if !r.open {
		return outcome{deadline: Never}
	}
	if now >= r.doneDue {
		r.finish(now, r.doneDue-r.beganAt)
	}
	verdict := r.speaker.Judge(now)
	if verdict.Hearing == Suspended && r.answered {
		verdict.Hearing = Over
	}
	limit := r.limit(verdict.Hearing)

	out := outcome{endedBy: verdict.EndedBy, heard: verdict.LastSound > 0, deadline: Never}
	if r.done {
		out.doneAt, out.tail = r.doneAt, max(0, verdict.LastSound-r.doneAt)
	}
	switch {
	case verdict.Hearing == Over:
	case verdict.Hearing == Deaf && r.interrupted:
		out.endedBy = ByInterrupt
	case verdict.Hearing == Deaf && r.done:
		out.endedBy = ByServer
	case now >= limit:
		out.endedBy = ByTimeout
	default:
		out.speaking = verdict.Hearing != Suspended
		out.deadline = min(limit, verdict.Recheck)
		if !r.done {
			out.deadline = min(out.deadline, r.doneDue)
		}
		return out
	}
	r.open = false
	r.speaker.End(now, out.endedBy)
	return out
}

func (r *reply) limit(hearing Hearing) time.Duration {
	switch {
	case r.done:
		return r.doneAt + r.maxTail
	case r.doneDue != Never:
		return Never
	case hearing == Audible:
		return r.beganAt + AudibleLimit
	default:
		return r.beganAt + UnheardLimit
	}
}
