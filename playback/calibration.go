package playback

import (
	"math"
	"slices"
	"time"
)

const (
	// rememberedReplies is how many replies the detector learns from.
	rememberedReplies = 24
	// lateFalses is how many replies in a row must end before their speaking=false to show that the source waits for the sound.
	lateFalses = 4
)

// recent holds one figure from each of the last replies.
type recent[T time.Duration | int] []T

func (r *recent[T]) add(value T) {
	if len(*r) == rememberedReplies {
		*r = slices.Delete(*r, 0, 1)
	}
	*r = append(*r, value)
}

// median is zero while there are no values.
func (r recent[T]) median() T {
	if len(r) == 0 {
		return 0
	}
	return slices.Sorted(slices.Values(r))[(len(r)-1)/2]
}

// calibration is what recent replies have shown of this device, server and voice.
type calibration struct {
	// offsets are how long after its nominal end each reply really ended.
	offsets recent[time.Duration]
	delays  recent[time.Duration]
	pauses  recent[time.Duration] // the longest of each reply
	cutOffs recent[int]           // 1 for each reply that stopped abruptly at its end, or often within it

	// The medians of the above.
	bias, delay, pause time.Duration
	cutsOff            bool

	endedBeforeFalse int  // replies in a row
	seenLateFalse    bool // some reply has ended before its speaking=false
	// reopenGap is the last reply's longest gap between streams, or zero if it had only one.
	reopenGap time.Duration
	// streamsClose is set if the last reply ended with its stream, and streamsStayOpen once one has outlasted
	// the reply that it was opened for.
	streamsClose, streamsStayOpen bool
	floor, loudness               float32
}

// falseIsLate reports whether the source says that a reply is done only when it has been played.
func (c *calibration) falseIsLate() bool { return c.endedBeforeFalse >= lateFalses }

// learn takes a reply that was heard to its end, on an open stream or else on those that closed.
func (c *calibration) learn(r *reply, replyStream *stream, closed closedStreams) {
	c.reopenGap, c.streamsClose = closed.gap, replyStream == nil
	lastSound := closed.at
	if replyStream != nil {
		t := &replyStream.track
		lastSound = t.lastSound
		c.streamsStayOpen = c.streamsStayOpen || t.fresh
		c.floor, c.loudness = max(t.noise, t.hiss), t.loudness
		c.pauses.add(t.longestPause)
		var cutOff int
		if t.cutOff() || t.cutOffs > 2 {
			cutOff = 1
		}
		c.cutOffs.add(cutOff)
		if end, known := c.nominalEnd(r, t, closed); known {
			c.offsets.add(lastSound - end)
			c.delays.add(t.onset - r.beganAt)
		}
		c.bias, c.delay, c.pause, c.cutsOff = c.offsets.median(), c.delays.median(), c.pauses.median(), c.cutOffs.median() == 1
	}
	if c.endedBeforeFalse++; lastSound > r.doneAt+shortestPause/2 {
		c.endedBeforeFalse = 0
	}
	c.seenLateFalse = c.seenLateFalse || c.endedBeforeFalse > 0
}

// How much silence ends a reply once the server is done.
const (
	// shortestEndSilence is the least, used where replies usually end. A final consonant can follow a closure nearly this long.
	shortestEndSilence = 180 * time.Millisecond
	// defaultEndSilence is for a reply that is overdue, or whose length is no guide.
	defaultEndSilence = 620 * time.Millisecond
	// longestEndSilence is for a reply that fell silent too soon, but whose length has passed since.
	longestEndSilence = 1300 * time.Millisecond
	// longSilence is enough whatever else is known.
	longSilence = 2 * time.Second

	// evenOddsSilence is the silence needed at odds of 1, and oddsStep is added each time that they grow by a factor of e.
	evenOddsSilence = 1060 * time.Millisecond
	oddsStep        = 400 * time.Millisecond
)

const (
	// shortestWord is the least that follows a pause.
	shortestWord = 200 * time.Millisecond
	// overdue is how far past its usual end a reply must sound to show that the server's length was short.
	overdue = 130 * time.Millisecond
	// likelyToContinue is the chance of more speech above which only longSilence ends a reply.
	likelyToContinue = 0.7
	// fadePerDecibel is how quickly a last word dies away, and longestFade how long that takes at most.
	fadePerDecibel = 6 * time.Millisecond
	longestFade    = 100 * time.Millisecond
	// streamSlack is how much shorter than the server's length a stream may be and still be the whole reply.
	streamSlack = 300 * time.Millisecond
)

// nominalEnd is where the server's length puts the end of the audio, and whether that is more than a rough guess.
func (c *calibration) nominalEnd(r *reply, t *track, closed closedStreams) (end time.Duration, known bool) {
	if r.continued {
		return r.tailUntil + r.length, false
	}
	end = t.onset + r.length
	if t.background == unknownSound {
		end = r.beganAt + r.length
	}
	if c.fades(t) {
		end += t.stalled
	}
	if t.fresh && closed.confidence > maybeChime {
		end -= closed.played
	}
	return end, r.length > 0 && !r.overruns(t, end) && t.background != unknownSound
}

// fades reports whether the voice's words die away, so that an abrupt stop means a stall.
// Some synthesisers stop abruptly all the time, and so does a steady sound.
func (c *calibration) fades(t *track) bool {
	return t.hasWordGaps && t.cutOffs <= 2 && !c.cutsOff && !t.tonal()
}

// stalls reports whether the sound has stopped as it does when audio arrives late.
// A voice that has not been heard before may have had its last fade trimmed off.
// For a voice that often stops abruptly, the stop must come in a vowel, with more of the reply due.
func (c *calibration) stalls(t *track, offset time.Duration) bool {
	wouldFade := c.fades(t) && (len(c.cutOffs) > 0 || t.edge > t.loudness*dipDepth)
	cutShort := t.hasWordGaps && t.edge > t.loudness*vowelRange && offset < c.bias-overdue
	return t.cutOff() && (wouldFade || cutShort)
}

// silenceEnds reports whether this much quiet, after speaking=false, is the end of the reply and not a pause.
func (c *calibration) silenceEnds(now time.Duration, r *reply, t *track, closed closedStreams, quiet time.Duration) bool {
	pause := quiet - t.maskedFade()
	if pause < shortestEndSilence {
		return false
	}
	end, known := c.nominalEnd(r, t, closed)
	offset := t.lastSound - end
	switch {
	case t.fresh && (c.streamsClose || !c.streamsStayOpen && quiet < defaultEndSilence):
		return false // The stream will probably close, which gives the exact end.
	case c.stalls(t, offset) && quiet < longestStall:
		return false
	case t.hasLeadIn() && quiet < t.longestEmpty+longestLeadIn:
		return false
	case c.falseIsLate() && t.lastSound <= r.doneAt && !r.continued:
		return true
	case now-r.doneAt < shortestPause && quiet < defaultEndSilence:
		return false // This speaking=false may belong to a barge-in that has yet to be reported.
	case !c.seenLateFalse && t.lastSound <= r.doneAt && offset < -shortestPause && !t.hasTrailingTone(quiet) && quiet < defaultEndSilence:
		// speaking=false normally arrives before the audio ends. If it arrives during silence, treat the silence as a pause.
		return false
	case !known:
		return pause >= max(defaultEndSilence, max(t.longestPause, c.pause)+shortestEndSilence) && offset+quiet > -longestLeadIn
	case offset > max(c.bias, 0)+overdue:
		return quiet >= defaultEndSilence
	case t.empty < roomToneGap && offset+quiet > shortestPause && quiet < defaultEndSilence:
		return false // A recording's room tone is still playing, so the audio is longer than the server said.
	}

	mayTrail := t.hasTrailingTone(quiet) || t.floor() > faintest || !c.fades(t)
	goesOn, odds := c.continuation(silence{from: offset, nextEnd: offset + quiet + shortestWord, mayTrail: mayTrail}, r.length)
	if goesOn > likelyToContinue || t.fresh && odds > 1 {
		return false
	}
	limit := defaultEndSilence
	if offset < c.bias-longestLeadIn {
		limit = longestEndSilence
	}
	return quiet >= limit || pause >= evenOddsSilence+time.Duration(math.Log(odds)*float64(oddsStep))
}

// reopenWait is how long after the reply's stream has closed another may still open with the rest of it.
func (c *calibration) reopenWait(r *reply, closed closedStreams) time.Duration {
	var wait time.Duration
	if gap := max(closed.gap, c.reopenGap); gap > 0 {
		wait = gap + shortestEndSilence
	}
	if !r.fits(closed.played) && (!c.falseIsLate() || closed.at > r.doneAt) {
		wait = max(wait, min(r.length-closed.played, defaultEndSilence+shortestPause))
	}
	return wait
}

// The model of where replies end, in seconds from their nominal end.
const (
	// endScatter is the logistic scale by which one reply's end differs from a similar one's.
	endScatter = 0.022
	// overrunShare is the share of replies that outlast the server's length by more than endScatter explains,
	// and maxOverrun is the most that they do so by, as a share of that length.
	overrunShare, maxOverrun = 0.15, 0.1
	// oddsFloor keeps the odds finite where the model has seen nothing.
	oddsFloor = 0.01
)

// Guesses stand in for the offsets of replies not yet heard, and each counts as a fraction of one.
// Most voices speak almost to the end of their audio; some leave up to half a second of silence.
var (
	promptGuesses   = [...]float64{0, -0.04, -0.08, -0.16}
	trailingGuesses = [...]float64{-0.26, -0.32, -0.4, -0.48}
)

const (
	guessWeight = 0.19
	// unlikelyWeight is for the trailing guesses, when the voice shows no sign of trailing silence.
	unlikelyWeight = 0.03
)

// silence is a stretch of quiet in a reply, placed against the reply's nominal end.
type silence struct {
	from time.Duration
	// nextEnd is the soonest that the reply could end, if this is only a pause.
	nextEnd time.Duration
	// mayTrail is set if it could be a voice's own trailing silence.
	mayTrail bool
}

// continuation returns the chance that a reply of this length goes on after the silence, and the odds of that
// against its having ended where the silence began. Both come from where recent replies ended.
func (c *calibration) continuation(s silence, length time.Duration) (goesOn, odds float64) {
	overrun := maxOverrun*length.Seconds() + 0.2
	var endsHere, total float64
	add := func(offset, weight float64) {
		past, ahead := s.from.Seconds()-offset, s.nextEnd.Seconds()-offset
		reached := logistic(past / endScatter)
		endsHere += weight * (1 - overrunShare) * reached * (1 - reached) / endScatter
		if past < overrun {
			endsHere += weight * overrunShare * reached / overrun
		}
		goesOn += weight * ((1-overrunShare)*logistic(-ahead/endScatter) + overrunShare*min(1, max(0, 1-ahead/overrun)))
		total += weight
	}

	trailingWeight := unlikelyWeight
	if s.mayTrail {
		trailingWeight = guessWeight
	}
	for i := range promptGuesses {
		add(promptGuesses[i], guessWeight)
		add(trailingGuesses[i], trailingWeight)
	}
	for _, offset := range c.offsets {
		add(offset.Seconds(), 1)
	}
	goesOn, endsHere = goesOn/total, endsHere/total
	return goesOn, (goesOn + oddsFloor/2) / (endsHere + oddsFloor)
}

func logistic(x float64) float64 { return 1 / (1 + math.Exp(-x)) }
