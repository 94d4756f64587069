package state

import (
	"slices"
	"time"
)

const (
	// UnheardLimit ends a reply that nothing can hear and whose false was lost.
	UnheardLimit = 3 * time.Minute
	// AudibleLimit ends a reply whose false was lost while some sound goes on and on.
	AudibleLimit = 15 * time.Minute
	// shortestReplyMS is the least that a reply lasts. Stamps closer together are a counter, not a clock.
	shortestReplyMS = 50
)

// reply joins the sources' account of the open reply with the speaker's, and decides when it ends.
// There is one speaker, so sources that talk at the same time share one reply, which lasts until all are done.
type reply struct {
	speaker Speaker
	maxTail time.Duration

	open       bool
	parts      []part
	beganAt    time.Duration
	beganStamp int64
	// suspended is set while the sound has long stopped, but some source is not done.
	suspended   bool
	done        bool
	doneAt      time.Duration
	interrupted bool
	// answered is set once the agent listens again, which shows that a missing false is lost, not late.
	answered bool
}

// part is one source's share of the open or the last reply.
type part struct {
	source *source
	// doneAt is when the source's false takes effect, or Never until that has come.
	doneAt time.Duration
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

func (r *reply) doneAtOf(s *source) (doneAt time.Duration, found bool) {
	if i := slices.IndexFunc(r.parts, func(p part) bool { return p.source == s }); i >= 0 {
		return r.parts[i].doneAt, true
	}
	return 0, false
}

func (r *reply) isFrom(s *source) bool {
	_, found := r.doneAtOf(s)
	return found
}

// setDoneAt records one source's false, and returns when all are done.
func (r *reply) setDoneAt(s *source, at time.Duration) time.Duration {
	for i := range r.parts {
		if r.parts[i].source == s {
			r.parts[i].doneAt = at
		}
	}
	return r.doneDue()
}

// doneDue is when the last source's false takes effect.
func (r *reply) doneDue() (due time.Duration) {
	for _, p := range r.parts {
		due = max(due, p.doneAt)
	}
	return due
}

func (r *reply) begin(now time.Duration, s *source, stamp int64) {
	if doneAt, _ := r.doneAtOf(s); r.open && doneAt == Never && (stamp == 0 || stamp == r.beganStamp) {
		return // a repeat of the true that opened it
	}
	// The other sources stay, unless their sound stopped long ago: then a false was lost.
	others := slices.DeleteFunc(r.parts, func(p part) bool { return p.source == s || !r.open || r.suspended })
	*r = reply{speaker: r.speaker, maxTail: r.maxTail, open: true, parts: append(others, part{s, Never}), beganAt: now, beganStamp: stamp}
	r.speaker.Begin(now)
}

// serverFalse takes a source's word that its reply is complete, once its remaining audio could have played.
func (r *reply) serverFalse(now time.Duration, s *source, in Input) {
	if r.done || !r.isFrom(s) {
		return
	}
	switch ms := in.Stamp - r.beganStamp; {
	case r.setDoneAt(s, now+min(in.Remaining, AudibleLimit)) > now:
	case in.Unmeasured, len(r.parts) > 1:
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

// interrupt cuts the reply short, unless another source is still talking.
func (r *reply) interrupt(now time.Duration, s *source) {
	if r.setDoneAt(s, now) > now || r.interrupted {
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
	doneDue := r.doneDue()
	if now >= doneDue {
		r.finish(now, doneDue-r.beganAt)
	}
	verdict := r.speaker.Judge(now)
	if verdict.Hearing == Suspended && r.answered {
		verdict.Hearing = Over
	}
	r.suspended = verdict.Hearing == Suspended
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
		out.speaking = !r.suspended
		out.deadline = min(limit, verdict.Recheck)
		if !r.done {
			out.deadline = min(out.deadline, doneDue)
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
	case r.doneDue() != Never:
		return Never
	case hearing == Audible:
		return r.beganAt + AudibleLimit
	default:
		return r.beganAt + UnheardLimit
	}
}
