package bench

import (
	"fmt"
	"math"
	"math/rand/v2"
	"time"
)

// span is a range of durations.
type span struct{ low, high time.Duration }

func ms(low, high time.Duration) span { return span{low * time.Millisecond, high * time.Millisecond} }

func (s span) String() string { return fmt.Sprintf("%v..%v", s.low, s.high) }

// random draws values, rounded so that they print briefly.
type random struct{ *rand.Rand }

func (r random) within(s span) time.Duration {
	return s.low + time.Duration(r.Int64N(int64(s.high-s.low)+1)).Truncate(time.Millisecond)
}

func (r random) ms(low, high time.Duration) time.Duration { return r.within(ms(low, high)) }

// span draws a range: where it starts, and how wide it is.
func (r random) span(start, width span) span {
	low := r.within(start)
	return span{low, low + r.within(width)}
}

func (r random) between(low, high float64) float64 {
	return math.Round(100*(low+r.Float64()*(high-low))) / 100
}

// logBetween makes each doubling equally likely.
func (r random) logBetween(low, high float64) float64 {
	return math.Round(100*low*math.Pow(high/low, r.Float64())) / 100
}

func (r random) normal(deviation time.Duration) time.Duration {
	return scale(deviation, r.NormFloat64())
}

func (r random) chance(share float64) bool { return r.Float64() < share }

func pick[T any](r random, from ...T) T { return from[r.IntN(len(from))] }

func scale(d time.Duration, by float64) time.Duration { return time.Duration(float64(d) * by) }
