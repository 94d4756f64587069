package wyoming

import (
	"time"

	"agentd/protocol"
	"agentd/source"
	"agentd/state"
)

// The satellite queues its bell, sleeps out each delay of --timer-finished-wav-repeat, and only then passes
// timer-finished on. So that event comes as the last repeat plays, and nothing reports the first or the end.
const (
	// finishWait is how long after a timer's end the bell is taken to be ringing, with timer-finished held back.
	finishWait = time.Second
	// ringTail is how long a bell shows after timer-finished.
	ringTail = 5 * time.Second
	// ringLimit ends a bell whose timer-finished has not come. If that comes later, the bell shows again.
	ringLimit = time.Minute
)

// timers follows the satellite's timers.
type timers struct{ all source.Timers }

func readTimerID(f frame) protocol.EchoID { return protocol.EchoID(source.TimerID(f.holder("id"))) }

func readTimerSeconds(f frame) int64 {
	return source.Seconds(f.holder("total_seconds").Require("total_seconds"), "total_seconds")
}

// known is the timer as it was last told, which is only its id if its start was missed.
func (t *timers) known(id string) state.Timer {
	if timer := t.all.Find(id); timer != nil {
		return timer.Timer
	}
	return state.Timer{ID: id}
}

// set keeps the name and the whole length through a change, which has neither.
func (t *timers) set(now time.Duration, data eventData) []state.Input {
	left := time.Duration(data.TotalSeconds) * time.Second
	timer := state.Timer{ID: string(data.ID), Name: data.Name, Total: left, Left: left}
	if data.IsActive != nil {
		known := t.known(timer.ID)
		timer.Name, timer.Total, timer.Paused = known.Name, max(known.Total, left), !*data.IsActive
	}
	return t.all.Set(now, timer, finishWait)
}

func (t *timers) cancel(id string) []state.Input {
	return t.all.Clear(func(timer *source.Timer) bool { return timer.ID == id })
}

func (t *timers) finish(now time.Duration, id string) []state.Input {
	if timer := t.all.Find(id); timer != nil && timer.Stopped {
		return t.cancel(id)
	}
	return t.all.Ring(t.known(id), now+ringTail)
}

// stop remembers the bells that ring now, so that a timer-finished which was held back does not show them again.
func (t *timers) stop() {
	for _, timer := range t.all {
		if timer.Ringing && !timer.Stopped {
			timer.Stopped, timer.Deadline = true, timer.Deadline+state.RingLimit
		}
	}
}

// disconnect doubts the timers, since Home Assistant may cancel or lose them unheard. It ends the paused ones, which would never run out.
func (t *timers) disconnect() []state.Input {
	for _, timer := range t.all {
		timer.Doubted = true
	}
	return t.all.Clear(func(timer *source.Timer) bool { return timer.Paused })
}

// expire rings each timer that has run out, unless it is doubted, and ends what is overdue.
func (t *timers) expire(now time.Duration) (inputs []state.Input) {
	for _, timer := range t.all {
		if now >= timer.Deadline && !timer.Ringing && !timer.Doubted {
			inputs = append(inputs, t.all.Ring(timer.Timer, now+ringLimit)...)
		}
	}
	return append(inputs, t.all.Clear(func(timer *source.Timer) bool { return now >= timer.Deadline })...)
}
