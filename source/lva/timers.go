package lva

import (
	"slices"
	"time"

	"agentd/source"
	"agentd/state"
)

const (
	// ringWait is how long after a timer's end its timer_ringing may come.
	ringWait = 3 * time.Second
	// ringLimit is also the assistant's default --timer-max-ring-seconds, after which it stops a bell and says nothing.
	ringLimit = state.RingLimit
	// replayedRingLimit is short, because a bell that stopped in that way is replayed for ever.
	replayedRingLimit = 30 * time.Second
	// countSlack allows for seconds_left being a whole number, and for the network.
	countSlack = 1500 * time.Millisecond
)

// timers works out the assistant's timers. It names one that starts, changes or rings,
// but does not say which one was cancelled, or that a change was a pause.
type timers struct {
	all source.Timers
	// cancels is how many of the doubted timers have been cancelled.
	cancels int
}

// set takes a change that leaves the time as it was for a pause, or for the end of one. Nothing else sends such a change.
func (t *timers) set(now time.Duration, timer state.Timer, changed bool) []state.Input {
	if known := t.all.Find(timer.ID); known != nil && changed {
		sameTime := (known.After(now-known.Told).Left - timer.Left).Abs() < countSlack
		timer.Paused = known.Paused != sameTime
	}
	return append(t.all.Set(now, timer, ringWait), t.settle()...)
}

// ring ends any other bell, since the assistant has only one.
func (t *timers) ring(timer state.Timer, until time.Duration) []state.Input {
	others := t.all.Clear(func(other *source.Timer) bool { return other.Ringing && other.ID != timer.ID })
	return slices.Concat(others, t.all.Ring(timer, until), t.settle())
}

func (t *timers) ringing() bool { return slices.ContainsFunc(t.all, isRinging) }

func (t *timers) endBell() []state.Input { return t.all.Clear(isRinging) }

// cancel marks every timer as doubted, which means that it may be the cancelled one. Each stays until later events show which was meant.
func (t *timers) cancel() []state.Input {
	for _, timer := range t.all {
		timer.Doubted = true
	}
	t.cancels++
	return t.settle()
}

// settle ends the doubt once there is only one answer: none of the doubted timers is cancelled, or all are.
func (t *timers) settle() []state.Input {
	doubted := 0
	for _, timer := range t.all {
		if timer.Doubted = timer.Doubted && t.cancels > 0; timer.Doubted {
			doubted++
		}
	}
	if doubted > t.cancels {
		return nil
	}
	t.cancels = 0
	return t.all.Clear(func(timer *source.Timer) bool { return timer.Doubted })
}

// disconnect ends the bell, as the assistant does. Home Assistant may have restarted and lost its timers,
// so it also ends the paused ones, which would never run out.
func (t *timers) disconnect() []state.Input {
	return append(t.all.Clear(func(timer *source.Timer) bool { return timer.Ringing || timer.Paused }), t.settle()...)
}

// expire ends what is overdue. A doubted timer that did not ring was cancelled, unless another's bell hid its end.
func (t *timers) expire(now time.Duration) []state.Input {
	hidden := t.ringing()
	inputs := t.all.Clear(func(timer *source.Timer) bool {
		if now >= timer.Deadline && timer.Doubted && !hidden {
			t.cancels = max(0, t.cancels-1)
		}
		return now >= timer.Deadline
	})
	return append(inputs, t.settle()...)
}

func isRinging(timer *source.Timer) bool { return timer.Ringing }
