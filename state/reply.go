package state

import (
	"slices"
	"time"
)

const (
	// LostFalseLimit ends a reply whose false was lost, once nothing has been heard of it for this long.
	LostFalseLimit = 3 * time.Minute
	// AudibleLimit is longer than any reply. It ends one whose false was lost while some voice goes on and on.
	AudibleLimit = time.Hour
	// PauseLimit is how long a reply that falls silent in mid-turn shows as thinking.
	PauseLimit = 30 * time.Second
	// nextTurnAfter is how long after a false a rising flag is a new turn, and not the other half of that false.
	nextTurnAfter = time.Second
	// shortestReplyMS is the least that a reply lasts. Stamps closer together are a counter, not a clock.
	shortestReplyMS = 50
)

// reply joins the sources' account of the open reply with the speaker's, and decides when it ends.
// There is one speaker, so sources that talk at the same time share one reply, which lasts until all are done.
type reply struct {
	Reply
	speaker Speaker
	maxTail time.Duration

	open       bool
	parts      []part
	beganStamp int64
	words      *wordTimes
	// verdict is the speaker's last, and spokeAt is when speaking last showed.
	verdict Verdict
	spokeAt time.Duration
	// nextQuestion is set once the agent thinks about a new question. No tail outlasts that.
	nextQuestion bool
}

// part is one source's share of the open or the last reply.
type part struct {
	source *source
	// doneAt is when the source's false takes effect, or Never until that has come.
	doneAt time.Duration
}

// outcome is what the reply shows as and, if that is not speaking, how speaking ended.
type outcome struct {
	speaking, thinking bool
	endedBy            EndedBy
	reason             Reason
	tail               time.Duration
	heard              bool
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

// forgetGone drops the parts of sources that left before s, since apps may come and go for as long as a reply lasts.
func (r *reply) forgetGone(s *source) {
	if r.isFrom(s) {
		r.parts = slices.DeleteFunc(r.parts, func(p part) bool { return p.source.gone })
	}
}

// doneDue is when the last source's false takes effect.
func (r *reply) doneDue() (due time.Duration) {
	for _, p := range r.parts {
		due = max(due, p.doneAt)
	}
	return due
}

func (r *reply) begin(now time.Duration, s *source, stamp int64) {
	if r.open && !r.verdict.Speaking() {
		r.close(now) // Its sound has stopped, so this is a new reply even if the last one's false was lost.
	}
	if doneAt, _ := r.doneAtOf(s); r.open && doneAt == Never && (stamp == 0 || stamp == r.beganStamp) {
		return // a repeat of the true that opened it
	}
	others := slices.DeleteFunc(r.parts, func(p part) bool { return p.source == s || !r.open })
	*r = reply{
		Reply: Reply{Source: s.name, BeganAt: now}, speaker: r.speaker, maxTail: r.maxTail,
		open: true, parts: append(others, part{s, Never}), beganStamp: stamp,
	}
	r.takeWords(now, s)
	r.speaker.Begin(now, r.Reply)
}

// serverFalse takes a source's word that its reply is complete, once its remaining audio could have played.
func (r *reply) serverFalse(now time.Duration, s *source, in Input) {
	if r.Done || !r.isFrom(s) {
		return
	}
	if in.Audio > 0 && len(r.parts) == 1 {
		r.Audio = min(in.Audio, AudibleLimit)
	}
	due := max(now+min(in.Remaining, AudibleLimit), r.BeganAt+min(in.Audio, AudibleLimit))
	switch ms := in.Stamp - r.beganStamp; {
	case r.setDoneAt(s, due) > now:
	case in.Unmeasured, len(r.parts) > 1:
		r.finish(now, 0)
	case in.Stamp != 0 && r.beganStamp != 0 && ms >= shortestReplyMS && ms <= AudibleLimit.Milliseconds():
		r.finish(now, time.Duration(ms)*time.Millisecond) // the source's own stamps are free of delivery jitter
	default:
		r.finish(now, now-r.BeganAt)
	}
}

func (r *reply) finish(now, length time.Duration) {
	if r.open && !r.Done {
		r.Done, r.DoneAt, r.Length = true, now, length
	}
}

// interrupt cuts the reply short, unless another source is still talking.
func (r *reply) interrupt(now time.Duration, s *source) {
	if r.setDoneAt(s, now) <= now && !r.Interrupted {
		r.finish(now, 0)
		r.Interrupted, r.InterruptedAt = true, now
	}
}

// flagRose notes that a source has begun to listen or to think.
func (r *reply) flagRose(now time.Duration, s *source, in Input) {
	if !r.isFrom(s) || behind(in.Stamp, s.speech.trueStamp, maxLatenessMS) {
		return
	}
	listened := r.ListenedAt != 0
	movedOn := r.Done && now-r.DoneAt > nextTurnAfter || !r.Done && listened && now-r.ListenedAt > nextTurnAfter
	r.NextTurn = movedOn && !in.PlaysOn
	r.nextQuestion = r.NextTurn && listened && in.Kind == SetThinking
	if in.Kind == SetListening {
		r.ListenedAt = now
	}
}

// judge closes the reply if it has ended for good.
func (r *reply) judge(now time.Duration) outcome {
	if !r.open {
		return outcome{deadline: Never}
	}
	doneDue := r.doneDue()
	if now >= doneDue {
		r.finish(now, doneDue-r.BeganAt)
	}
	if r.words != nil {
		r.Words = r.words.Words
	}
	if r.verdict.Speaking() {
		r.spokeAt = now
	}
	r.verdict = r.speaker.Judge(now, r.Reply)
	r.NextTurn = false

	v := &r.verdict
	limit, reason := r.limit(now)
	if now >= limit {
		if v.Speaking() {
			v.EndedBy, v.Reason = ByTimeout, reason
		}
		v.Hearing = Over
	}
	out := outcome{speaking: v.Speaking(), endedBy: v.EndedBy, reason: v.Reason, heard: v.LastSound > 0, deadline: min(limit, v.Recheck)}
	if r.Done {
		out.doneAt, out.tail = r.DoneAt, max(0, v.LastSound-r.DoneAt)
	} else {
		out.deadline = min(out.deadline, doneDue)
	}
	switch {
	case v.Hearing == Over:
		r.close(now)
		out.deadline = Never
	case v.Hearing == Paused && now < r.spokeAt+PauseLimit:
		out.thinking, out.deadline = true, min(out.deadline, r.spokeAt+PauseLimit)
	}
	return out
}

func (r *reply) close(now time.Duration) {
	r.open = false
	r.speaker.End(now, r.verdict.EndedBy)
}

// limit is when the reply ends whatever the speaker says, and why.
func (r *reply) limit(now time.Duration) (time.Duration, Reason) {
	switch {
	case r.nextQuestion:
		return now, NextTurn
	case r.Done:
		return r.DoneAt + r.maxTail, MaxTail
	case r.doneDue() != Never:
		return Never, ""
	case r.verdict.Hearing == Audible:
		return r.BeganAt + AudibleLimit, LostFalse
	}
	return max(r.BeganAt, r.verdict.LastSound) + LostFalseLimit, LostFalse
}
