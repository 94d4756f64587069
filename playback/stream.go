package playback

import "time"

const (
	// historyFrames is how much of each stream's levels is kept: six seconds.
	historyFrames = 600
	// historyBreak is the gap in a stream's levels after which the older ones say nothing of the present.
	historyBreak = time.Second
	// earlyStart is how long before the server's true a reply's sound, stream or player may begin.
	earlyStart = 400 * time.Millisecond
)

// stream is one of a monitor's open streams.
type stream struct {
	id       uint32
	openedAt time.Duration
	// history ends at levelsAt, with a batch of frames that was burst long.
	history  levels
	levelsAt time.Duration
	burst    time.Duration
	// repliedUntil is when the last reply on this stream ended. Sound before then is accounted for.
	repliedUntil time.Duration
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
			s.track.hear(s.history, now-peaks[i+1:].length())
		}
	}
}

// quiet is how long the stream has been silent. That is counted in frames seen, since they come in bursts.
// Levels that are overdue by more than patience have stopped, which is silence too.
func (s *stream) quiet(now, patience time.Duration) time.Duration {
	return s.track.quiet + max(0, now-s.levelsAt-s.burst-patience)
}
