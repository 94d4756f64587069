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
	// earlyStart is how long before the server's true a reply's sound, stream or player may begin.
	earlyStart = 400 * time.Millisecond
)

// stream is one of a monitor's open streams.
type stream struct {
	monitor  Monitor
	id       uint32
	openedAt time.Duration
	// history ends at levelsAt, with a batch of frames that was burst long.
	history  levels
	levelsAt time.Duration
	burst    time.Duration
	// repliedUntil is when the last reply on this stream ended. Sound before then is accounted for.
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
	return s.track.fresh && s.repliedUntil > max(s.openedAt, now-plainPause)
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
			s.track.hear(s.history, now-peaks[i+1:].length())
		}
	}
}

// quiet is how long the stream has been silent. That is counted in frames seen, since they come in bursts.
// Levels that have stopped are silence too.
func (s *stream) quiet(now time.Duration, r *reply) time.Duration {
	if s.queue.timed {
		return s.track.quiet // its silence comes as frames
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
