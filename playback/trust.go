package playback

import (
	"math"
	"slices"
	"time"

	"agentd/state"
)

// maxSources is how many sources are remembered. Each new connection of an app is a new source.
const maxSources = 16

// fit is what a source's replies say of one reading. Bias and spread are in seconds.
type fit struct{ bias, slope, spread, weight float64 }

// trust is what has been learned from one source's replies, with exact lengths or without.
type trust struct {
	source  state.Source
	exact   bool
	replies []summary
	fits    [len(readings)]fit
	// doubt is added to the weight of noGuide after an end that was not foretold. Some reading fits any few replies by chance.
	doubt float64
	// highest has the highest of each measure in replies.
	highest summary
	// cutOffs counts the replies that stopped dead. Closes counts those in a row that ended with their stream,
	// and is -1 if the last stream of a reply's own stayed open.
	cutOffs, closes int
}

// trustOf finds what is known of the reply's source.
func (d *Detector) trustOf(r *reply) *trust {
	i := slices.IndexFunc(d.trusts, func(t *trust) bool { return t.source == r.Source && t.exact == (r.Audio > 0) })
	if i < 0 {
		d.trusts = append(d.trusts[max(0, len(d.trusts)+1-maxSources):], &trust{source: r.Source, exact: r.Audio > 0})
		i = len(d.trusts) - 1
		d.trusts[i].refit()
	}
	return d.trusts[i]
}

// scale is how a forecast's error grows with its length.
func (c forecast) scale() float64 { return math.Sqrt(max(c.length.Seconds(), 1)) }

// estimates turns a reply's forecasts into estimates.
func (t *trust) estimates(sum *summary) (all [len(readings)]estimate) {
	total := 0.0
	for i, c := range sum.forecasts {
		f := t.fits[i]
		all[i] = estimate{c.base.Seconds() + f.bias + f.slope*c.length.Seconds(), f.spread*c.scale() + FrameLength.Seconds(), 0}
		if c.base != 0 {
			all[i].weight, total = f.weight, total+f.weight
		}
	}
	rest := sum.forecasts[noGuide].length.Seconds() / 3
	if t.exact {
		total *= unlikely
	}
	// noGuide gets less weight when few readings apply, or when the source gives exact lengths.
	all[noGuide] = estimate{sum.lastSound.Seconds() + rest, rest, (t.fits[noGuide].weight + t.doubt) * min(1, total*total)}
	return all
}

// explain shares an end among the readings, by how well each foretells it. Total is its density under them all.
func explain(estimates [len(readings)]estimate, end time.Duration) (shares [len(readings)]float64, total float64) {
	for i, e := range estimates {
		shares[i] = e.density(end)
		total += shares[i]
	}
	for i := range shares {
		shares[i] /= total
	}
	return shares, total
}

// learn takes a reply that can no longer resume, so that an end which was too early teaches the right one.
func (t *trust) learn(sum summary) {
	shares, _ := explain(t.estimates(&sum), sum.lastSound)
	doubt := t.doubt / 2
	t.replies, t.doubt = append(t.replies[max(0, len(t.replies)+1-learnedReplies):], sum), 0
	t.highest, t.cutOffs = summary{}, 0
	for _, r := range t.replies {
		m := &t.highest
		m.longestStall, m.longestClosure = max(m.longestStall, r.longestStall), max(m.longestClosure, r.longestClosure)
		m.delay, m.restarted = max(m.delay, r.delay), m.restarted || r.restarted
		if r.cutOff {
			t.cutOffs++
		}
	}
	if sum.closed {
		t.closes = max(t.closes, 0) + 1
	} else if sum.ownStream {
		t.closes = -1
	}
	t.refit()
	t.doubt = doubt + shares[noGuide]/math.Sqrt(float64(len(t.replies)))
}

// refit finds each reading's usual error, and then its weight by expectation maximisation.
func (t *trust) refit() {
	for i, reading := range readings {
		t.fits[i] = t.fitReading(i, reading)
	}
	for range min(len(t.replies), 1) * fitRounds {
		next := t.fits
		for i, reading := range readings {
			next[i].weight = reading.weight / math.Pow(float64(1+len(t.replies)), 2)
		}
		for _, r := range t.replies {
			shares, _ := explain(t.estimates(&r), r.lastSound)
			for i, share := range shares {
				next[i].weight += share
			}
		}
		t.fits = next
	}
}

// fitReading draws a line through a reading's misses. It uses medians, so that a few wild ones do not move it.
func (t *trust) fitReading(i int, reading reading) fit {
	misses, slopes := []forecast{{base: reading.bias}}, []float64{1}
	for _, r := range t.replies {
		if miss := r.forecasts[i]; miss.base != 0 {
			miss.base = r.lastSound - miss.base
			for _, other := range misses {
				if miss.length != other.length {
					slopes = append(slopes, float64(miss.base-other.base)/float64(miss.length-other.length))
				}
			}
			misses = append(misses, miss)
		}
	}
	slope := quantile(slopes, 0.5, func(slope float64) float64 { return slope })
	bias := quantile(misses, 0.5, func(c forecast) float64 { return c.base.Seconds() - slope*c.length.Seconds() })
	spread := quantile(misses, 0.6, func(c forecast) float64 { return math.Abs(c.base.Seconds()-slope*c.length.Seconds()-bias) / c.scale() })
	return fit{bias, slope, math.Hypot(spread, reading.spread.Seconds()/float64(len(misses))), reading.weight}
}

// quantile is that of some measure of the items, of which there must be at least one.
func quantile[T any](items []T, share float64, measure func(T) float64) float64 {
	values := make([]float64, len(items))
	for i, item := range items {
		values[i] = measure(item)
	}
	slices.Sort(values)
	at := share * float64(len(values)-1)
	return (values[int(math.Floor(at))] + values[int(math.Ceil(at))]) / 2
}

// longestPause is the longest that this voice is expected to pause. It starts at unknown, and falls as more of the voice is heard.
func (t *trust) longestPause(sum *summary, unknown time.Duration) time.Duration {
	pauses, played := append(make([]time.Duration, 2, learnedReplies+3), sum.longestPause), sum.heard()
	for i := range t.replies {
		pauses, played = append(pauses, t.replies[i].longestPause), played+t.replies[i].heard()
	}
	slices.Sort(pauses)
	// The closer together the longest pauses are, the less a new one will outlast them.
	longest, third := pauses[len(pauses)-1], pauses[len(pauses)-3]
	expected, heard := longest+min(longest-third, longest/3)+shortestPause, float64(played)/float64(learningTime)
	return min(pauseCeiling, max(expected, min(longPause, expected+time.Duration(math.Exp(-heard*heard)*float64(unknown-expected)))))
}
