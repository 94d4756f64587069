package source

import (
	"slices"
	"time"

	"agentd/protocol"
	"agentd/state"
)

// Timer is what a decoder remembers of a timer. Its times are on the decoder's clock.
type Timer struct {
	state.Timer
	// Told is when Left was reported, and Deadline when the decoder stops waiting for more about the timer.
	Told, Deadline time.Duration
	// Doubted is set if the timer may no longer exist.
	Doubted bool
	// Stopped is set if its ring was asked to stop, and must not show again.
	Stopped bool
}

// Timers is a source's timers, oldest first, which gives way when there are too many.
// Each method that changes them returns the inputs that say so.
type Timers []*Timer

// Find returns nil for an unknown id.
func (ts *Timers) Find(id string) *Timer {
	if i := slices.IndexFunc(*ts, func(t *Timer) bool { return t.ID == id }); i >= 0 {
		return (*ts)[i]
	}
	return nil
}

// Set starts or changes a timer. Unless it is paused, its deadline is grace after its end.
func (ts *Timers) Set(now time.Duration, timer state.Timer, grace time.Duration) []state.Input {
	deadline := now + timer.Left + grace
	if timer.Paused {
		deadline = state.Never
	}
	return ts.put(state.SetTimer, Timer{Timer: timer, Told: now, Deadline: deadline})
}

// Ring makes a timer ring until the deadline, whether or not it was known.
func (ts *Timers) Ring(timer state.Timer, deadline time.Duration) []state.Input {
	timer.Left, timer.Paused, timer.Ringing = 0, false, true
	return ts.put(state.RingTimer, Timer{Timer: timer, Deadline: deadline})
}

func (ts *Timers) put(kind state.Kind, timer Timer) (inputs []state.Input) {
	if known := ts.Find(timer.ID); known != nil {
		*known = timer
	} else {
		if oldest := *ts; len(oldest) == state.MaxTimers {
			inputs = ts.Clear(func(t *Timer) bool { return t == oldest[0] })
		}
		*ts = append(*ts, &timer)
	}
	return append(inputs, state.Input{Kind: kind, Timer: timer.Timer})
}

// Clear ends each timer that matches.
func (ts *Timers) Clear(matches func(*Timer) bool) (inputs []state.Input) {
	var kept Timers
	for _, t := range *ts {
		if matches(t) {
			inputs = append(inputs, state.Input{Kind: state.ClearTimer, Timer: state.Timer{ID: t.ID}})
		} else {
			kept = append(kept, t)
		}
	}
	*ts = kept
	return inputs
}

// Deadline is the earliest of them all, or state.Never.
func (ts *Timers) Deadline() time.Duration {
	deadline := state.Never
	for _, t := range *ts {
		deadline = min(deadline, t.Deadline)
	}
	return deadline
}

// Seconds reads a timer's length.
func Seconds(o protocol.Object, key string) int64 {
	return int64(o.Number(key, 0, state.Longest.Seconds()))
}

// TimerID reads a timer's id. An empty one would stand for every timer.
func TimerID(o protocol.Object) string {
	id := Name(o, "id")
	if id == "" {
		o.Fail("id", "missing")
	}
	return id
}

// TimerName reads a timer's name. A person said it, so it is given only if transcripts are on.
func TimerName(o protocol.Object, transcripts bool) string {
	return protocol.Clip(o.Words("name", transcripts), MaxName)
}

// Schedule makes the alarm go off at the deadline, which may be state.Never.
func Schedule(alarm *time.Timer, now, deadline time.Duration) {
	if deadline == state.Never {
		alarm.Stop()
	} else {
		alarm.Reset(deadline - now)
	}
}
