package playback

import (
	"math"
	"time"
)

// The model of where replies end, in seconds from their nominal end.
const (
	// scatter is the logistic scale by which one reply's end differs from a like one's.
	scatter = 0.022
	// shortShare is the share of replies that outlast the server's length by more than scatter explains,
	// and shortBy is the most that they do so by, as a share of that length.
	shortShare, shortBy = 0.15, 0.1
	// unforeseen keeps the odds finite where the model has seen nothing.
	unforeseen = 0.01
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

// weigh returns the chance that a reply of this length goes on after the silence, and the odds of that
// against its having ended where the silence began. Both come from where recent replies ended.
func (h *habits) weigh(s silence, length time.Duration) (goesOn, odds float64) {
	overrun := shortBy*length.Seconds() + 0.2
	var endsHere, total float64
	add := func(offset, weight float64) {
		past, ahead := s.from.Seconds()-offset, s.nextEnd.Seconds()-offset
		reached := logistic(past / scatter)
		endsHere += weight * (1 - shortShare) * reached * (1 - reached) / scatter
		if past < overrun {
			endsHere += weight * shortShare * reached / overrun
		}
		goesOn += weight * ((1-shortShare)*logistic(-ahead/scatter) + shortShare*min(1, max(0, 1-ahead/overrun)))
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
	for _, offset := range h.offsets {
		add(offset.Seconds(), 1)
	}
	goesOn, endsHere = goesOn/total, endsHere/total
	return goesOn, (goesOn + unforeseen/2) / (endsHere + unforeseen)
}

func logistic(x float64) float64 { return 1 / (1 + math.Exp(-x)) }
