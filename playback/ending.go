package playback

import (
	"math"
	"time"
)

// How much silence ends a reply once the server is done.
const (
	// quickest is the least, where replies usually end. A final consonant can follow a closure nearly this long.
	quickest = 180 * time.Millisecond
	// plainPause is for a reply that is overdue, or whose length is no guide.
	plainPause = 620 * time.Millisecond
	// longestPause is for one that fell silent too soon, but whose time has run out since.
	longestPause = 1300 * time.Millisecond
	// longSilence is enough whatever else is known.
	longSilence = 2 * time.Second

	// evenOdds is the silence needed at odds of 1, and oddsStep is added each time that they grow by a factor of e.
	evenOdds = 1060 * time.Millisecond
	oddsStep = 400 * time.Millisecond
)

const (
	// shortestWord is the least that follows a pause.
	shortestWord = 200 * time.Millisecond
	// overdue is how far past its usual end a reply must sound to show that the server's length was short.
	overdue = 130 * time.Millisecond
	// moreIsDue is the chance of more speech above which only longSilence ends a reply.
	moreIsDue = 0.7
	// fadePerDecibel is how quickly a last word dies away, and longestFade how long that takes at most.
	fadePerDecibel = 6 * time.Millisecond
	longestFade    = 100 * time.Millisecond
	// streamSlack is how much shorter than the server's length a stream may be and still be the whole reply.
	streamSlack = 300 * time.Millisecond
)

// nominalEnd is where the server's length puts the end of the audio, and whether that is more than a rough guess.
func (h *habits) nominalEnd(r *reply, t *track, d drained) (end time.Duration, known bool) {
	if r.continued {
		return r.tailUntil + r.length, false
	}
	end = t.onset + r.length
	if t.backdrop == unsure {
		end = r.beganAt + r.length
	}
	if h.fades(t) {
		end += t.stalled
	}
	if t.fresh && d.claim > maybeChime {
		end -= d.played
	}
	return end, r.length > 0 && !r.overruns(t, end) && t.backdrop != unsure
}

// overruns reports whether the sound has gone on for longer than a short estimate and a stall can explain.
func (r *reply) overruns(t *track, end time.Duration) bool {
	return t.lastSound > end+r.length/8+longestStall
}

// fades reports whether the voice's words die away, so that stopping dead means a stall.
// Some synthesisers stop dead all the time, and so does a steady sound.
func (h *habits) fades(t *track) bool { return t.worded && t.drops <= 2 && !h.stopsDead && !t.tonal() }

// stalls reports whether the sound has stopped as it does when audio arrives late.
// A voice that has not been heard before may have had its last fade trimmed off.
// One that stops dead by itself must have been in full voice, with more of the reply due.
func (h *habits) stalls(t *track, offset time.Duration) bool {
	wouldFade := h.fades(t) && (len(h.deadStops) > 0 || t.edge > t.loudness*dipDepth)
	cutShort := t.worded && t.edge > t.loudness*fullVoice && offset < h.bias-overdue
	return t.cutOff() && (wouldFade || cutShort)
}

// masked is how much of a fading word is likely to have been played below the threshold.
func (t *track) masked() time.Duration {
	if t.threshold() == audible {
		return 0
	}
	hidden := decibels(t.threshold()) - decibels(t.loudness*voiceRange/2)
	return min(time.Duration(max(0, hidden)*float64(fadePerDecibel)), longestFade)
}

// silenceEnds reports whether this much quiet, after the server's false, is the end of the reply and not a pause.
func (h *habits) silenceEnds(now time.Duration, r *reply, t *track, d drained, quiet time.Duration) bool {
	pause := quiet - t.masked()
	if pause < quickest {
		return false
	}
	end, known := h.nominalEnd(r, t, d)
	offset := t.lastSound - end
	switch {
	case t.fresh && (h.streamsClose || !h.streamsLinger && quiet < plainPause):
		return false // the stream is likely to close, which is exact
	case h.stalls(t, offset) && quiet < longestStall:
		return false
	case t.leadsIn() && quiet < t.emptiest+longestLeadIn:
		return false
	case h.falseIsLate() && t.lastSound <= r.doneAt && !r.continued:
		return true
	case now-r.doneAt < shortestPause && quiet < plainPause:
		return false // a barge-in's false may arrive ahead of the barge-in
	case !h.seenLateFalse && t.lastSound <= r.doneAt && offset < -shortestPause && !t.trails(quiet) && quiet < plainPause:
		return false // a false usually comes ahead of the end, so one that falls in silence has likely met a pause
	case !known:
		return pause >= max(plainPause, max(t.longest, h.pause)+quickest) && offset+quiet > -longestLeadIn
	case offset > max(h.bias, 0)+overdue:
		return quiet >= plainPause
	case t.empty < roomToneGap && offset+quiet > shortestPause && quiet < plainPause:
		return false // a recording's room tone is still playing, past where the audio should have run out
	}

	mayTrail := t.trails(quiet) || t.floor() > faintest || !h.fades(t)
	goesOn, odds := h.weigh(silence{from: offset, nextEnd: offset + quiet + shortestWord, mayTrail: mayTrail}, r.length)
	if goesOn > moreIsDue || t.fresh && odds > 1 {
		return false
	}
	limit := plainPause
	if offset < h.bias-longestLeadIn {
		limit = longestPause
	}
	return quiet >= limit || pause >= evenOdds+time.Duration(math.Log(odds)*float64(oddsStep))
}

// reopenWait is how long after the reply's stream has closed another may still open with the rest of it.
func (h *habits) reopenWait(r *reply, d drained) time.Duration {
	var wait time.Duration
	if gap := max(d.gap, h.reopenGap); gap > 0 {
		wait = gap + quickest
	}
	if !r.fits(d.played) && (!h.falseIsLate() || d.at > r.doneAt) {
		wait = max(wait, min(r.length-d.played, plainPause+shortestPause))
	}
	return wait
}
