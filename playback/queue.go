package playback

import "time"

const (
	// deliveryTime is how late a level may arrive. Only after that does an empty queue count as silence.
	deliveryTime = 40 * time.Millisecond
	// queuedMargin is how far above the threshold a queued level must be to count as more of the reply: 6 dB.
	queuedMargin = 2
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

// truncate throws away the levels that would have been played after at.
func (q *queue) truncate(at time.Duration) {
	kept := q.peaks.before(q.endsAt - at)
	q.peaks, q.endsAt = kept, q.endsAt-q.peaks[len(kept):].length()
}

// holdsSound reports whether something audible is queued, further off than a player's timing can be wrong by.
func (q *queue) holdsSound() bool {
	return q.peaks[min(len(q.peaks), frames(deliveryTime)):].peak() > audible
}
