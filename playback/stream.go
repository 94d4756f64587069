package playback

import "time"

const (
	// historyFrames is how much of each stream's levels is kept: six seconds.
	historyFrames = 600
	// historyBreak is the gap in a stream's levels after which the older ones say nothing of the present.
	historyBreak = 2500 * time.Millisecond
	// drainGap is how long a tap may get nothing while its player drains. Other monitors' levels are at most levelsGap late.
	drainGap  = 1100 * time.Millisecond
	levelsGap = 250 * time.Millisecond
	// earlyStart is how long before speaking=true a reply's sound, stream or player may begin.
	earlyStart = 400 * time.Millisecond
)

// stream is one of a monitor's open streams.
type stream struct {
	monitor  Monitor
	id       uint32
	openedAt time.Duration
	// history ends at levelsAt, and burst is the length of its last batch of frames.
	history  levels
	levelsAt time.Duration
	burst    time.Duration
	// repliedUntil is when the last reply on this stream ended. Earlier sound is not background.
	repliedUntil time.Duration
	// queue holds the levels of a timed stream until they are played.
	queue queue
	// loudest is the highest level since Detector.Level last looked, if hasLoudest.
	loudest    float32
	hasLoudest bool
	// track is the open reply's view of this stream.
	track track
}

// past is the stream's levels, unless they are too old to describe now.
func (s *stream) past(now time.Duration) levels {
	if now-s.levelsAt > historyBreak+s.burst {
		return nil
	}
	return s.history
}

// justReplied reports whether the stream was opened for a reply that has only just ended.
func (s *stream) justReplied(now time.Duration) bool {
	return s.track.fresh && s.repliedUntil > max(s.openedAt, now-defaultEndSilence)
}

// add takes frames of which the last was played at now, and shows each to the track while a reply is open.
func (s *stream) add(now time.Duration, peaks levels, r *reply) {
	s.burst = peaks.length()
	if s.past(now) == nil {
		s.history = s.history[:0]
	}
	s.levelsAt = now
	for i, peak := range peaks {
		if len(s.history) == 2*historyFrames {
			s.history = append(s.history[:0], s.history[historyFrames:]...)
		}
		if !(peak > 0) { // or NaN
			peak = 0
		}
		s.history = append(s.history, min(peak, 1))
		if r.open {
			s.loudest, s.hasLoudest = max(s.loudest, min(peak, 1)), true
			s.track.addFrame(s.history, now-peaks[i+1:].length())
		}
	}
}

// quiet is how long the stream has been silent. That is counted in frames seen, since they come in bursts.
// Levels that have stopped are silence too.
func (s *stream) quiet(now time.Duration, r *reply) time.Duration {
	if s.queue.timed {
		return s.track.quiet // A timed stream's silence comes as frames.
	}
	return s.track.quiet + max(0, now-s.stoppedAt(r))
}

// stoppedAt is when the levels will have stopped, if no more come. After a barge-in they are expected to.
func (s *stream) stoppedAt(r *reply) time.Duration {
	due := s.levelsAt + min(s.burst, levelsGap)
	switch {
	case r.interrupted:
		return due
	case s.monitor == Tap:
		return due + drainGap
	}
	return due + levelsGap
}

// confidence is how strongly a stream's sound is believed to be the reply.
type confidence uint8

const (
	notReply       confidence = iota
	overBackground            // The sound came out of, or over, something that was already playing.
	maybeChime
	justOpened // The stream has no levels to judge by.
	anySound
	speech
)

func (s *stream) confidence() confidence {
	t := &s.track
	switch {
	case t.excluded:
		return notReply
	case t.seen == 0 && t.fresh:
		return justOpened
	case !t.heard(), t.background == unknownSound && !t.dipped:
		return notReply
	case t.background != noBackground:
		return overBackground
	case t.couldBeChime():
		return maybeChime
	case !t.dipped || t.tonal():
		return anySound
	}
	return speech
}

// startedAt is when the stream's share of the reply began.
func (s *stream) startedAt() time.Duration {
	if s.track.fresh {
		return s.openedAt
	}
	return s.track.onset
}

// startTrack starts the stream's track for a reply that began at from, and catches up on the levels since.
func (s *stream) startTrack(now, from time.Duration) {
	s.track = track{from: from, openedAt: s.openedAt, fresh: s.openedAt >= from-earlyStart}
	t := &s.track
	past := s.past(now)
	earlier := past.before(s.levelsAt - from)
	lookBack := earlyStart

	switch {
	case t.fresh: // There was silence before the stream opened.
	case earlier.length() < earlyStart:
		t.noise = assumedNoise
		// A tap reports all the time, so a very short history means that its sound has just begun.
		// Other monitors record only during a turn, so theirs says nothing of what came before.
		t.noHistory = s.monitor != Tap || earlier.length() > earlyStart/4
	default:
		t.noise = min(earlier.noiseCeiling(), loudestNoise)
		own := earlier.last(min(from, s.levelsAt) - s.repliedUntil)
		age, rest := own.soundSpan(max(t.noise, faintest))
		switch {
		case age-rest > musicLength, age >= earlier.length():
			t.background = music
			t.noise = 1.25 * earlier.before(earlyStart-FrameLength).last(2*time.Second).peak()
		case age > earlyStart && rest < shortestPause:
			t.background, lookBack = unknownSound, age
		case rest >= shortestPause:
			lookBack = 0 // The earlier sound has ended.
		}
		lookBack = min(lookBack, own.length())
	}

	for i := len(earlier.before(lookBack)); i < len(past); i++ {
		t.addFrame(past[:i+1], s.levelsAt-past[i+1:].length())
	}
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
		s.startTrack(now, s.track.from) // What came before the reply has only now become known.
	}
}

// retract takes assumed silence off the history, since the real levels have come.
func (s *stream) retract(count int) {
	span := time.Duration(count) * FrameLength
	s.history, s.levelsAt = s.history.before(span), s.levelsAt-span
	s.track.forgetSilence(span)
}

// play takes in the levels whose time has come, and then silence if there are no more.
func (s *stream) play(now time.Duration, r *reply) {
	q := &s.queue
	if r.open && now-q.checkedAt > stallTime && q.checkedAt >= q.heldUntil {
		q.heldUntil = now + deliveryTime // Levels that came meanwhile may still be unread.
	}
	q.checkedAt = now

	if due := q.peaks.before(q.endsAt - now + FrameLength - 1); len(due) > 0 {
		q.peaks = q.peaks[len(due):]
		s.add(q.endsAt-q.peaks.length(), due, r)
	}
	overdue := q.assumed > 0 || now-s.levelsAt > deliveryTime
	if dry := (now - s.levelsAt) / FrameLength; dry > 0 && overdue && len(q.peaks) == 0 && now >= q.heldUntil {
		silence := make(levels, min(dry, historyFrames))
		q.assumed = min(q.assumed+len(silence), 2*historyFrames)
		s.add(s.levelsAt+dry*FrameLength, silence, r)
	}
}
