package bench

import (
	"fmt"
	"slices"
	"strings"
	"time"
)

// Score is how one way of ending replies did.
type Score struct {
	// Early is a share of the replies. The others are lateness.
	Early       float64
	Median, P95 time.Duration
}

// Result is how a world went.
type Result struct {
	Replies               []Reply
	Agentd, Server, Timer Score
	// FirstEarly is the share of the devices' first replies that agentd ended early.
	FirstEarly float64
	// TimerWait is the silence that the best fixed timer waits for.
	TimerWait time.Duration
}

func newResult(replies []Reply) Result {
	result := Result{Replies: replies}
	early := func(r Reply) bool { return r.Early }
	result.Agentd = scoreEnds(replies, func(r Reply) time.Duration { return r.end })
	result.Agentd.Early = share(replies, early)
	result.FirstEarly = share(slices.DeleteFunc(slices.Clone(replies), func(r Reply) bool { return r.Number > 1 }), early)
	result.Server = scoreEnds(replies, func(r Reply) time.Duration { return r.turn.falseAt })
	result.TimerWait, result.Timer = bestTimer(replies)
	return result
}

func share(replies []Reply, holds func(Reply) bool) float64 {
	count := 0
	for _, r := range replies {
		if holds(r) {
			count++
		}
	}
	return float64(count) / float64(len(replies))
}

func scoreEnds(replies []Reply, end func(Reply) time.Duration) Score {
	lateness := make([]time.Duration, len(replies))
	for i, r := range replies {
		lateness[i] = (end(r) - r.turn.due).Round(time.Millisecond)
	}
	slices.Sort(lateness)
	return Score{
		Early:  share(replies, func(r Reply) bool { return r.turn.isEarly(end(r)) }),
		Median: lateness[len(lateness)/2],
		P95:    lateness[len(lateness)*95/100],
	}
}

// Target is the most that agentd may score in a world.
type Target struct {
	Early  float64
	Median time.Duration
	// OverTimer adds the best timer's median to Median, and AnyLateness lifts the limit on it.
	OverTimer, AnyLateness bool
}

// Verdict gives the target as it stands beside this result's timer, and by how much it was missed, if at all.
func (t Target) Verdict(result Result) (limits, missedBy string) {
	var misses []string
	if over := result.Agentd.Early - t.Early; over > 0 {
		misses = append(misses, fmt.Sprintf("%.2f%%", 100*over))
	}
	if t.OverTimer {
		t.Median += result.Timer.Median
	}
	median := "-"
	if !t.AnyLateness {
		median = fmt.Sprint(t.Median.Milliseconds())
		if over := result.Agentd.Median - t.Median; over > 0 {
			misses = append(misses, fmt.Sprintf("%d ms", over.Milliseconds()))
		}
	}
	return fmt.Sprintf("%4.1f%% %6s", 100*t.Early, median), strings.Join(misses, " and ")
}
