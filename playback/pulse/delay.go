package pulse

import (
	"slices"
	"time"

	"agentd/playback"
)

// delayQueue holds each observation until its sound has left the sink.
type delayQueue struct {
	observe func(playback.Observation)
	waiting []waiting // in order of time
}

type waiting struct {
	at time.Time
	playback.Observation
}

// due fires when release has work.
func (q *delayQueue) due() <-chan time.Time {
	if len(q.waiting) == 0 {
		return nil
	}
	return time.After(time.Until(q.waiting[0].at))
}

// add reports o after delay, but never before an earlier observation of the same stream.
func (q *delayQueue) add(o playback.Observation, delay time.Duration) {
	o.Monitor = playback.Pulse
	at, place := time.Now().Add(delay), 0
	for i, w := range q.waiting {
		if w.Stream == o.Stream && w.at.After(at) {
			at = w.at
		}
		if !w.at.After(at) {
			place = i + 1
		}
	}
	q.waiting = slices.Insert(q.waiting, place, waiting{at, o})
	q.release()
}

func (q *delayQueue) release() {
	for len(q.waiting) > 0 && time.Until(q.waiting[0].at) <= 0 {
		next := q.waiting[0]
		q.waiting = slices.Delete(q.waiting, 0, 1)
		q.observe(next.Observation)
	}
}

// announce reports Ready or Lost at once, and forgets whatever was waiting.
func (q *delayQueue) announce(sign playback.Sign) {
	q.waiting = nil
	q.observe(playback.Observation{Monitor: playback.Pulse, Sign: sign})
}
