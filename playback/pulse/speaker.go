package pulse

import (
	"slices"
	"time"

	"agentd/playback"
)

// speaker holds each observation until its sound is heard.
type speaker struct {
	observe func(playback.Observation)
	waiting []waiting // by time
	timer   *time.Timer
}

type waiting struct {
	at time.Time
	playback.Observation
}

// due fires when release has work.
func (s *speaker) due() <-chan time.Time {
	if len(s.waiting) == 0 {
		return nil
	}
	return s.timer.C
}

// play reports o after delay, but never before an earlier observation of the same stream.
func (s *speaker) play(o playback.Observation, delay time.Duration) {
	o.Monitor = playback.Pulse
	at, place := time.Now().Add(delay), 0
	for i, w := range s.waiting {
		if w.Stream == o.Stream && w.at.After(at) {
			at = w.at
		}
		if !w.at.After(at) {
			place = i + 1
		}
	}
	s.waiting = slices.Insert(s.waiting, place, waiting{at, o})
	s.release()
}

func (s *speaker) release() {
	for len(s.waiting) > 0 {
		next := s.waiting[0]
		if wait := time.Until(next.at); wait > 0 {
			if s.timer == nil {
				s.timer = time.NewTimer(wait)
			}
			s.timer.Reset(wait)
			return
		}
		s.waiting = slices.Delete(s.waiting, 0, 1)
		s.observe(next.Observation)
	}
}

// announce reports Ready or Lost at once, and forgets whatever was waiting.
func (s *speaker) announce(sign playback.Sign) {
	s.waiting = nil
	s.observe(playback.Observation{Monitor: playback.Pulse, Sign: sign})
}
