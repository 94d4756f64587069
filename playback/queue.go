package playback

import "time"

const (
	// deliveryTime is how late a level may arrive. Only after that is a queue that ran dry heard as silence.
	deliveryTime = 40 * time.Millisecond
	// stallTime is the gap between two verdicts which shows that agentd itself was held up.
	stallTime = 3 * recheckEvery
)

// queue is the sound that a player has written and the speaker has yet to play.
type queue struct {
	timed bool
	peaks levels
	// endsAt is when the last of peaks has been played.
	endsAt time.Duration
	// assumed counts the frames at the end of the stream's history that are silence only because no levels came.
	assumed int
	// checkedAt is when the queue was last played, and no silence is assumed before heldUntil.
	checkedAt, heldUntil time.Duration
}

// enqueue takes levels of which the last is played at now+ahead. The newest report sets the time of the whole queue.
func (s *stream) enqueue(now time.Duration, peaks levels, ahead time.Duration, r *reply) {
	q, start := &s.queue, now+ahead-peaks.length()
	rewrites := len(q.peaks) == 0 && start < s.track.from
	s.retract(min(q.assumed, frames(s.levelsAt-start)))
	q.peaks = append(q.peaks, peaks...).last(maxAhead)
	q.timed, q.endsAt, q.assumed = true, now+ahead, 0
	s.play(now, r)
	if rewrites && r.open && len(s.history) > 0 {
		s.listen(now, s.track.from) // what came before the reply has only now become known
	}
}

// retract takes assumed silence off the history, since the real levels have come.
func (s *stream) retract(count int) {
	span := time.Duration(count) * FrameLength
	s.history, s.levelsAt = s.history.before(span), s.levelsAt-span
	s.track.forgetSilence(span)
}

// play hears the levels whose time has come, and then silence if there are no more.
func (s *stream) play(now time.Duration, r *reply) {
	q := &s.queue
	if r.open && now-q.checkedAt > stallTime && q.checkedAt >= q.heldUntil {
		q.heldUntil = now + deliveryTime // levels that came meanwhile may still be unread
	}
	q.checkedAt = now

	if due := q.peaks.before(q.endsAt - now + FrameLength - 1); len(due) > 0 {
		q.peaks = q.peaks[len(due):]
		s.add(q.endsAt-q.peaks.length(), due, r)
	}
	if dry := (now - deliveryTime - s.levelsAt) / FrameLength; dry > 0 && len(q.peaks) == 0 && now >= q.heldUntil {
		silence := make(levels, min(dry, historyFrames))
		q.assumed = min(q.assumed+len(silence), 2*historyFrames)
		s.add(s.levelsAt+dry*FrameLength, silence, r)
	}
}

// truncate throws away the levels that would have been played after at.
func (q *queue) truncate(at time.Duration) {
	kept := q.peaks.before(q.endsAt - at)
	q.peaks, q.endsAt = kept, q.endsAt-q.peaks[len(kept):].length()
}

// holdsSound reports whether something audible is queued, further off than a player's timing can be wrong by.
func (q *queue) holdsSound() bool {
	return q.peaks[min(len(q.peaks), frames(deliveryTime)):].peak() > audible
}
