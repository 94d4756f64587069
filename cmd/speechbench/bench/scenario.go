package bench

import "time"

// Scenario is one row of the benchmark: a variation on the plain turn.
type Scenario struct {
	Name   string
	Target Target

	quiet       bool // at -30 dB gain
	noisy       bool // with white noise at -60 dBFS RMS
	closes      bool // the reply has a stream of its own
	bargeIn     bool
	reports     bool // the player reports its start and finish
	closer      bool // the reply ends with a short sentence
	trailing    bool // each clip ends in 300 to 500 ms of faint noise, as a neural voice's does
	firstReply  bool // every turn meets a new detector
	mixedVoices bool // the voice changes with every turn
}

// Target is the most that a scenario may measure. The zero Target sets no limit.
type Target struct {
	// Early is a share of turns. The others are lateness, where zero sets no limit.
	Early            float64
	Median, P95, Max time.Duration
}

// MetBy reports whether score is within the target.
func (t Target) MetBy(score Score) bool {
	within := func(late, limit time.Duration) bool { return limit == 0 || late <= limit }
	return t == Target{} || score.Early <= t.Early && within(score.Median, t.Median) && within(score.P95, t.P95) && within(score.Max, t.Max)
}

// Scenarios lists the rows: first those with a target, then harder ones.
func Scenarios() []Scenario {
	const ms = time.Millisecond
	degraded := Target{Early: 0.02, Median: 300 * ms}
	prompt := Target{Max: 120 * ms}
	return []Scenario{
		{Name: "Level alone", Target: Target{Early: 0.01, Median: 250 * ms, P95: 700 * ms}},
		{Name: "At -30 dB gain", Target: degraded, quiet: true},
		{Name: "Noise at -60 dBFS", Target: degraded, noisy: true},
		{Name: "Stream closes", Target: prompt, closes: true},
		{Name: "Barge-in", Target: prompt, bargeIn: true},
		{Name: "Player report", Target: Target{Max: time.Nanosecond}, reports: true},
		{Name: "Short closing sentence", closer: true},
		{Name: "Long trailing silence", trailing: true},
		{Name: "First reply", firstReply: true},
		{Name: "First reply, short closing", firstReply: true, closer: true},
		{Name: "First reply, long trailing", firstReply: true, trailing: true},
		{Name: "New voice each turn", mixedVoices: true},
		{Name: "-30 dB gain and noise at once", quiet: true, noisy: true},
	}
}
