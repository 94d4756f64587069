package playback

import "time"

// backdrop is what a stream was playing when a reply began.
type backdrop uint8

const (
	// silent is silence or steady noise, so the next sound is the reply.
	silent backdrop = iota
	// unsure is a sound that could be music, a long chime, or a reply whose true came late.
	// It is believed once it has paused as speech does.
	unsure
	// music has gone on too long to be the reply, which can be heard only if it is much louder.
	music
	// hushed is music that has stopped since. It may come back.
	hushed
)

const (
	// musicLength is how long a sound must have gone on before the reply to be taken for music.
	musicLength = 1500 * time.Millisecond
	// musicRest is the longest gap inside one piece of music.
	musicRest = time.Second
	// hushLength is how long music must stay 20 dB down to have stopped.
	hushLength = 300 * time.Millisecond
	// assumedNoise is the noise allowed for in a stream that has yet to show its own: -40 dBFS.
	assumedNoise = 0.01
)

// listen starts the stream's track for a reply that began at from, and catches up on the levels since.
func (s *stream) listen(now, from time.Duration) {
	s.track = track{from: from, openedAt: s.openedAt, fresh: s.openedAt >= from-earlyStart}
	t := &s.track
	past := s.past(now)
	earlier := past.before(s.levelsAt - from)
	lookBack := earlyStart

	switch {
	case t.fresh: // there was silence before it opened
	case earlier.length() < earlyStart:
		t.noise = assumedNoise
		// A tap hears all the time, so it has only just started. Other monitors have only just looked.
		t.blind = s.monitor != Tap || earlier.length() > earlyStart/4
	default:
		t.noise = min(earlier.noiseCeiling(), loudestNoise)
		own := earlier.last(min(from, s.levelsAt) - s.repliedUntil)
		age, rest := own.soundSpan(max(t.noise, faintest))
		switch {
		case age-rest > musicLength, age >= earlier.length():
			t.backdrop = music
			t.noise = 1.25 * earlier.before(earlyStart-FrameLength).last(2*time.Second).peak()
		case age > earlyStart && rest < shortestPause:
			t.backdrop, lookBack = unsure, age
		case rest >= shortestPause:
			lookBack = 0 // whatever came before is over
		}
		lookBack = min(lookBack, own.length())
	}

	for i := len(earlier.before(lookBack)); i < len(past); i++ {
		t.hear(past[:i+1], s.levelsAt-past[i+1:].length())
	}
}

// soundSpan is how long ago the sound at the end of l began, and how long it has rested since.
// If l ends in more silence than music has, the age is zero.
func (l levels) soundSpan(limit float32) (age, rest time.Duration) {
	rest = l.trailing(false, limit)
	for left := l; ; {
		gap := left.trailing(false, limit)
		if gap >= musicRest || gap == left.length() {
			if age > 0 && gap < shortestPause {
				age += gap // it was under way before l began
			}
			return age, rest
		}
		left = left.before(gap)
		left = left.before(left.trailing(true, limit))
		age = l.length() - left.length()
	}
}

// noticeHush starts the track afresh once its music has stopped, as it does when an app pauses it for the reply.
func (t *track) noticeHush(past levels) {
	if peak := past.last(hushLength).peak(); t.backdrop == music && !t.heard() && peak < t.noise/10 {
		*t = track{from: t.from, openedAt: t.openedAt, seen: t.seen, backdrop: hushed, noise: 2 * peak}
	}
}
