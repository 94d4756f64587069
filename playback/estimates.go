package playback

import (
	"math"
	"time"

	"agentd/state"
)

// summary is what a reply has shown so far. Once it can no longer resume, it is what is learned from it.
type summary struct {
	onset, lastSound, delay time.Duration
	// paused is the time in pauses, stalled that in stalls, and waited that in tool calls.
	paused, stalled, waited time.Duration
	// gaps counts the pauses that were long enough to lie between sentences.
	gaps int
	// longestClosure is the longest silence that came before a mere click or consonant, and not before a word.
	longestPause, longestStall, longestClosure time.Duration
	// restarted is set if the player stopped in a pause and started again, although it had all of the audio.
	// OwnStream is set if the stream opened for this reply, and closed if it ended with it.
	cutOff, restarted, ownStream, closed bool
	forecasts                            [len(readings)]forecast
}

func (s *summary) played() time.Duration { return s.lastSound - s.onset - s.waited }

// heard is how much the reply counts towards learningTime. Each gap between sentences adds a quarter of that.
func (s *summary) heard() time.Duration { return s.played() + time.Duration(s.gaps)*learningTime/4 }

func (r *reply) summarize(h *heard) summary {
	segments := h.segments
	for len(segments) > 1 && segments[0].to <= r.tailUntil {
		segments = segments[1:]
	}
	sum := summary{onset: max(segments[0].from, r.tailUntil), lastSound: h.lastSound(), delay: r.delayOf(h), cutOff: h.last().cutOff}
	sum.ownStream, sum.closed = h.stream.openedAt >= r.from-earlyStart, h.stream.closedAt-sum.lastSound < 2*closeWait
	words, shift := r.Words.Last, sum.onset-r.Words.Start
	for i := 1; i < len(segments); i++ {
		s, began := &segments[i], segments[i].from-segments[i].pause
		afterDone := r.Done && began > r.DoneAt
		sum.restarted = sum.restarted || s.reopened || s.ranDry && afterDone && !s.stall
		switch {
		case s.stall && !sum.cutOff: // Some synthesisers stop dead after every word, the last one too.
			sum.stalled, sum.longestStall, shift = sum.stalled+s.pause, max(sum.longestStall, s.pause), shift+s.pause
			continue
		case s.pause >= longPause && !afterDone:
			sum.waited += s.pause
		case s.to-s.from < shortestPause && s.pause < trailingSilence && (i+1 == len(segments) || segments[i+1].pause > s.pause):
			sum.longestClosure = max(sum.longestClosure, s.pause)
		default:
			sum.paused, sum.longestPause = sum.paused+s.pause, max(sum.longestPause, s.pause)
			if s.pause > briefGap {
				sum.gaps++
			}
		}
		for len(words) > 1 && (words[0].Start+words[0].End)/2+shift < began {
			words = words[1:]
		}
		if len(words) > 0 && words[0].Start+shift > began-shortestPause && s.from > words[0].Start+shift+shortestPause {
			shift = s.from - words[0].Start // A word that comes late puts off all that follow it.
		}
	}
	sum.forecasts = r.forecasts(&sum, shift)
	return sum
}

// reading is one way to read what a source says. Which is right, and by how much it is off, is learned for each source.
// Bias, spread and weight are where that learning starts.
type reading struct {
	reason       state.Reason
	bias, spread time.Duration
	weight       float64
}

// forecast says that the reply ends at base, plus some multiple of length. It is zero where a reading does not apply.
type forecast struct{ base, length time.Duration }

// The readings.
const (
	noGuide        = iota // Nothing that the source says is a guide.
	length                // It measures the audio,
	lengthTrailing        // which may end in silence.
	falseLeads            // Its false keeps a fixed lead,
	falseFollows          // or follows the sound.
	rate                  // Its length is in proportion to the audio's,
	rateOfSpeech          // or to that of the speech without its pauses.
	wordTimes             // It gives each word's time.
)

var readings = [...]reading{
	noGuide:        {state.VoicePauses, 0, 0, unlikely / 4},
	length:         {state.ServerLength, 0, closeSpread, 1},
	lengthTrailing: {state.ServerLength, -trailingSilence, closeSpread, 1},
	falseLeads:     {state.FalseTime, trailingSilence, 3 * closeSpread, unlikely},
	falseFollows:   {state.FalseTime, -trailingSilence / 2, 3 * closeSpread, unlikely},
	rate:           {state.SpeechRate, 0, 6 * closeSpread, unlikely * unlikely},
	rateOfSpeech:   {state.SpeechRate, 0, 6 * closeSpread, unlikely * unlikely},
	wordTimes:      {state.WordsEnded, 0, closeSpread / 2, 1 / (unlikely * unlikely * unlikely)},
}

// forecasts gives each reading's. Shift moves the word times to the detector's clock.
func (r *reply) forecasts(sum *summary, shift time.Duration) (all [len(readings)]forecast) {
	start := sum.onset + sum.stalled
	all[noGuide] = forecast{sum.lastSound, sum.played() + time.Second} // The longer a reply has been, the longer it may go on.
	switch {
	case r.Audio > 0:
		all[length].base = start + sum.waited + r.Audio
	case r.Length > shortestPause: // The time from true to false includes any tool call.
		all[length].base = start + r.Length
		all[rate] = forecast{start + sum.waited, max(r.Length-sum.waited, 0)}
		all[rateOfSpeech] = forecast{all[rate].base + sum.paused, all[rate].length}
		fallthrough
	case r.Done && !r.Abandoned:
		all[falseLeads].base = r.DoneAt
	}
	if words := r.Words.Last; len(words) > 0 && (r.complete() || r.Words.Final) {
		all[wordTimes].base = words[len(words)-1].End + shift
	}
	all[lengthTrailing], all[falseFollows] = all[length], all[falseLeads]
	return all
}

// estimate is the third stage's answer for one reading: when the reply ends, in seconds, and how far to trust that.
// Its error follows Student's t with four degrees of freedom, since sources miss widely more often than a bell curve says.
type estimate struct{ moment, spread, weight float64 }

// density is how likely the reply is to end at the given time, for each second.
func (e estimate) density(at time.Duration) float64 {
	x := (at.Seconds() - e.moment) / e.spread
	return e.weight * 12 / (e.spread * (4 + x*x) * (4 + x*x) * math.Sqrt(4+x*x))
}

// beyond is how likely the reply is to end after the given time.
func (e estimate) beyond(at time.Duration) float64 {
	x := (at.Seconds() - e.moment) / e.spread
	u := x / math.Sqrt(4+x*x)
	return e.weight * (2 - 3*u + u*u*u) / 4
}
