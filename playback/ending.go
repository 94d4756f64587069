package playback

import (
	"math"
	"time"
)

const (
	// longSilence ends a reply whatever else is known.
	longSilence = 2 * time.Second
	// plainPause is the silence that ends a reply when the server's length is no guide.
	plainPause = 650 * time.Millisecond
	// streamSlack is how much shorter than the server's length a stream may be and still be the whole reply.
	streamSlack = 300 * time.Millisecond
)

var (
	// quickest is the least silence that ever ends a reply.
	quickest = 150 * time.Millisecond
	// shortestWord is the least that follows a pause.
	shortestWord = 200 * time.Millisecond
	// evenOdds is the silence needed when more speech is as likely as an end within a second of here.
	evenOdds = 700 * time.Millisecond
	// pauseDecay is how much longer a pause must be to be e times rarer.
	pauseDecay = 140 * time.Millisecond
	// cutEdge is how near its loudest a voice must stop to have been cut off, unless it always stops so.
	cutEdge  float32 = 0.1
	maskRate         = 6.0
)

// nominalEnd is where the server's length puts the end of the audio, and whether that is more than a rough guess.
func (r *reply) nominalEnd(t *track, d drained) (end time.Duration, known bool) {
	if r.continued {
		return r.tailUntil + r.length, false
	}
	end = t.onset + r.length + t.stalled
	if t.fresh && d.claim > maybeChime {
		end -= d.played
	}
	overrun := t.lastSound > end+r.length/8+longestStall
	return end, r.length > 0 && !overrun && t.backdrop != unsure
}

// cutOff reports whether the sound stopped in mid-word.
func (h *habits) cutOff(t *track) bool {
	usual := cutEdge
	if len(h.edges) >= 3 {
		usual = min(max(3*h.edge, cutEdge/4), max(2*h.edge, cutEdge))
	}
	return t.edge > t.loudness*usual && t.edge > standsOut*t.floor()
}

// masked is how much of a fading word the noise is likely to hide.
func (t *track) masked() time.Duration {
	hidden := decibels(t.threshold()) - decibels(t.loudness*voiceRange)
	return time.Duration(max(0, hidden) * maskRate * float64(time.Millisecond))
}

// silenceEnds reports whether this much quiet, after the server's false, is the end of the reply and not a pause.
func (h *habits) silenceEnds(r *reply, t *track, d drained, quiet time.Duration) bool {
	end, known := r.nominalEnd(t, d)
	offset := t.lastSound - end
	pause := quiet - t.masked()
	switch {
	case pause < quickest:
		return false
	case h.cutOff(t) && quiet < longestStall:
		return false
	case h.falseIsLate() && t.lastSound <= r.doneAt && !r.continued:
		return true
	case !known:
		return pause >= max(plainPause, max(t.longest, h.pause)+quickest) && offset+quiet > -longestLeadIn
	case t.empty < 3*FrameLength && offset+quiet > shortestPause && pause < plainPause:
		return false // a recording's room tone is still playing, past where the audio should have run out
	}

	// Weigh an end here against a pause with more to come. The likelier the pause, the longer it has to last.
	endsHere, goesOn := h.ending(offset, offset+quiet+shortestWord, r.length)
	if goesOn > 0.7 {
		return false
	}
	const unforeseen = 0.01 // keeps the odds finite where the model has seen nothing
	odds := (goesOn + unforeseen/2) / (endsHere + unforeseen)
	if t.fresh && !h.lingers {
		odds *= 20 // the stream should close, which is exact
	}
	return pause >= evenOdds+time.Duration(math.Log(odds)*float64(pauseDecay))
}

// reopenWait is how long after the reply's stream has closed another may still open with the rest of it.
func (h *habits) reopenWait(r *reply, d drained) time.Duration {
	var wait time.Duration
	if gap := max(d.gap, h.reopenGap); gap > 0 {
		wait = gap + quickest
	}
	if owed := r.length - d.played; owed > streamSlack && (!h.falseIsLate() || d.at > r.doneAt) {
		wait = max(wait, min(owed, plainPause+shortestPause))
	}
	return wait
}
