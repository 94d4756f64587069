package playback

import (
	"time"

	"agentd/state"
)

// stream is one of a monitor's streams. It gives each level its time, and passes it to the segmenter.
type stream struct {
	segmenter
	id                 uint32
	openedAt, closedAt time.Duration
	// timed is set if its levels say when they play. They then come ahead of time, and none come for silence.
	timed bool
	// levelsAt is when the last batch of levels came, and batch is its length.
	levelsAt, batch time.Duration
	// dropped is set if it closed with sound still queued.
	dropped bool
	// repliedUntil is when the last reply on this stream was last heard. Sound before that is accounted for.
	repliedUntil time.Duration
	// unshown counts the newest frames that the LEDs have yet to show.
	unshown int
	// emptied is set until its reporter has been told that its levels gave way.
	emptied bool
}

func (s *stream) closed() bool { return s.closedAt != state.Never }

// hasLevels is false for a stream of which only the opening and closing are known.
func (s *stream) hasLevels() bool { return s.timed || s.count > 0 }

// take adds a batch of levels. Continuous says that the monitor has been reporting, so that a break was silence.
func (s *stream) take(now time.Duration, o Observation, continuous bool) {
	peaks := levels(o.Peaks)
	s.timed = o.Timed
	end := now + o.Ahead
	switch gap := end - peaks.length() - s.clock; {
	case s.count == 0:
		s.clock = end - peaks.length()
		if o.Monitor == Tap || s.openedAt > now-UnknownAge && s.openedAt > s.clock-earlyStart {
			s.recent = append(s.recent, 0) // Nothing was playing before.
		}
	case gap <= s.slack() || s.clock > now:
	case continuous:
		s.ranDry = true
		s.quiet += max(0, gap-steadyLength)
		for range frames(min(gap, steadyLength)) {
			s.add(0, s.clock+FrameLength)
		}
	case gap > steadyLength:
		s.recent, s.quiet, s.floor = s.recent[:0], s.quiet+gap, 0
	}
	if kept := steadyLength + max(0, s.clock-now); s.recent.length() > 2*kept {
		s.recent = append(s.recent[:0], s.recent.last(min(kept, maxAhead)+shortestPause)...)
	}
	for i, peak := range peaks {
		if !(peak > 0) { // or NaN
			peak = 0
		}
		s.add(min(peak, 1), end-peaks[i+1:].length())
	}
	s.levelsAt, s.batch, s.unshown = now, peaks.length(), min(s.unshown+len(peaks), len(s.recent))
}

// slack is how long after the last level's time the next may come.
func (s *stream) slack() time.Duration {
	if s.timed {
		return jitter
	}
	return min(s.batch, levelDelay) + levelDelay
}

// silence is how long the stream is known to be silent after its last segment, counting what is queued.
// Levels that have stopped are silence too, once they are overdue, or at once if they were expected to stop.
func (s *stream) silence(now time.Duration, expected bool) time.Duration {
	overdue := now - s.clock
	switch {
	case s.closed(), s.timed && overdue >= jitter:
	case expected:
		overdue -= min(s.batch, levelDelay)
	default:
		overdue -= s.slack()
	}
	return s.quiet + max(0, overdue)
}

// drained reports whether the player has stopped writing, so that what is queued is all that there is.
func (s *stream) drained(now time.Duration) bool {
	return s.timed && now-s.levelsAt > min(s.batch, levelDelay)+jitter
}

func (s *stream) close(now time.Duration) {
	s.closedAt, s.dropped = now, s.last() != nil && s.last().to > now+jitter
	s.rewind(now)
}

// level is the highest of the frames that are played by the given time, and have not been shown.
func (s *stream) level(at time.Duration) (peak float32, played bool) {
	unshown := s.recent[max(0, len(s.recent)-s.unshown):]
	due := unshown.before(s.clock - at + FrameLength - 1)
	s.unshown = len(unshown) - len(due)
	return due.last(levelDelay).peak(), len(due) > 0
}
