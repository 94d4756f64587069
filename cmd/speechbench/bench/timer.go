package bench

import "time"

const (
	// maxTimerWait is the longest fixed timer that is tried.
	maxTimerWait = 4 * time.Second
	// timerEarly is the share of replies that the best timer may end early.
	timerEarly = 0.01
)

// timerEnds has when each fixed timer ends a reply, by its wait in frames.
type timerEnds []time.Duration

// timerEnds runs all the fixed timers at once. Each ends the reply when the false has come, the reply has begun,
// and the levels that have arrived end in its wait of silence. It hears only the reply's own stream.
func (s *session) timerEnds(t turn) timerEnds {
	m := s.Monitor
	if m.Kind == Timed {
		m.Batch = 1 // these levels come ahead, so each is heard as it plays
	}
	ends := make(timerEnds, 0, frames(maxTimerWait)+1)
	begun, quiet := false, 0
	for i := frames(t.trueAt); i < frames(t.over) && len(ends) < cap(ends); i++ {
		if quiet++; s.speaker[i] > s.threshold {
			begun, quiet = true, 0
		}
		// What a batch shows holds until the next one arrives.
		if begun && m.batchEnd(i) == i+1 && m.heard(i+1+m.Batch) > t.falseAt {
			for len(ends) <= quiet && len(ends) < cap(ends) {
				ends = append(ends, max(m.heard(i+1), t.falseAt))
			}
		}
	}
	for len(ends) < cap(ends) {
		ends = append(ends, t.over)
	}
	return ends
}

// bestTimer is the shortest wait that ends few enough replies early, or else the longest that was tried.
func bestTimer(replies []Reply) (wait time.Duration, score Score) {
	for ; wait < maxTimerWait; wait += frame {
		if share(replies, func(r Reply) bool { return r.turn.isEarly(r.timers[frames(wait)]) }) <= timerEarly {
			break
		}
	}
	return wait, scoreEnds(replies, func(r Reply) time.Duration { return r.timers[frames(wait)] })
}
