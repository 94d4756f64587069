package state

import (
	"slices"
	"strings"
	"time"
)

const (
	// MaxTimers is how many timers one source may have.
	MaxTimers = 16
	// MaxDeviceTimers is how many all sources may have together.
	MaxDeviceTimers = 256
	// MaxTimerText is the longest id or name of a timer, in bytes. A longer id is refused, and a longer name is cut.
	MaxTimerText = 128
	// Longest is the most that a timer or a notice may last.
	Longest = 366 * 24 * time.Hour
	// RingLimit ends a ring that nobody stops.
	RingLimit = 15 * time.Minute
	// RingWait is how long a timer that has run out waits to be rung. A later ring is still taken.
	RingWait = 10 * time.Second
	// roundingError is how far two reports of the same end may differ, since sources count in whole seconds.
	roundingError = time.Second
)

// The reasons of TimerEnded, besides Shutdown.
const (
	Cleared     Reason = "cleared"
	RingStopped Reason = "stopped"
	Restarted   Reason = "restarted"
	RangOut     Reason = "rang_out"
	NeverRang   Reason = "never_rang"
	SourceGone  Reason = "source_gone"
	Displaced   Reason = "displaced"
)

// SourceTimer is a timer, and whose it is.
type SourceTimer struct {
	Source Source
	Timer
}

// timer is a SourceTimer whose Left is as of since, which is also when a ringing one began to ring.
type timer struct {
	SourceTimer
	since time.Duration
}

func (t timer) at(now time.Duration) Timer { return t.After(now - t.since) }

// deadline is when the timer ends if its source says no more.
func (t timer) deadline() time.Duration {
	switch {
	case t.Ringing:
		return t.since + RingLimit
	case t.Paused:
		return Never
	}
	return t.since + t.Left + RingWait
}

// outranks reports whether t is shown rather than other.
func (t timer) outranks(other timer) bool {
	switch {
	case t.Ringing || other.Ringing:
		return !other.Ringing
	case t.Paused != other.Paused:
		return other.Paused
	case t.Paused:
		return t.Left < other.Left
	}
	return t.deadline() < other.deadline()
}

// Timers lists every timer, the oldest first.
func (m *Machine) Timers(now time.Duration) []SourceTimer {
	all := make([]SourceTimer, len(m.timers))
	for i, t := range m.timers {
		all[i] = SourceTimer{t.Source, t.at(now)}
	}
	return all
}

// ForgetTimerNames is for when what people say may no longer be passed on.
func (m *Machine) ForgetTimerNames() {
	for i := range m.timers {
		m.timers[i].Name = ""
	}
	m.updateIndicators()
}

func (m *Machine) findTimer(source Source, id string) int {
	return slices.IndexFunc(m.timers, func(t timer) bool { return t.Source == source && t.ID == id })
}

func (m *Machine) countTimers(source Source) (count int) {
	for _, t := range m.timers {
		if t.Source == source {
			count++
		}
	}
	return count
}

// reportedTimer is the input's timer, with what it leaves out taken from the one that is known, and that one's index or -1.
func (m *Machine) reportedTimer(now time.Duration, in Input) (reported timer, known int) {
	t := in.Timer
	t.ID, t.Name = strings.Clone(t.ID), strings.Clone(strings.ToValidUTF8(t.Name[:min(len(t.Name), MaxTimerText)], ""))
	if known = m.findTimer(in.Source, t.ID); known >= 0 {
		if t.Name == "" {
			t.Name = m.timers[known].Name
		}
		if t.Total <= 0 {
			t.Total = m.timers[known].Total
		}
	}
	if t.Ringing = in.Kind == RingTimer; t.Ringing {
		t.Left, t.Paused = 0, false
	}
	t.Left = min(max(t.Left, 0), Longest)
	t.Total = min(max(t.Total, t.Left), Longest)
	return timer{SourceTimer{in.Source, t}, now}, known
}

func (m *Machine) setTimer(now time.Duration, in Input) {
	t, known := m.reportedTimer(now, in)
	switch {
	case known < 0:
	case !m.timers[known].Ringing:
		old := m.timers[known]
		if !old.Paused && !t.Paused && (t.deadline()-old.deadline()).Abs() < roundingError && t.Total >= old.Left {
			t.Left, t.since = old.Left, old.since
		} else if old.Paused && t.Paused {
			t.since = old.since
		}
		m.timers[known] = t
		return
	case t.Left == 0:
		return // a last tick does not stop the ring
	default:
		m.endTimer(now, known, Restarted)
	}
	m.timers = append(m.timers, t)
	m.pending = append(m.pending, Event{Type: TimerStarted, Timer: t.Timer})
}

func (m *Machine) ringTimer(now time.Duration, in Input) {
	t, known := m.reportedTimer(now, in)
	switch {
	case known < 0:
		m.addTimer(now, t)
	case m.timers[known].Ringing:
		return
	default:
		m.timers[known] = t
	}
	m.pending = append(m.pending, Event{Type: TimerRinging, Timer: t.Timer})
}

// stopRings ends every ring without waiting for its source, which may have exited or take no commands.
func (m *Machine) stopRings(now time.Duration) {
	m.endTimers(now, RingStopped, func(t timer) bool { return t.Ringing })
	m.updateIndicators()
}

// addTimer adds a timer that cannot be refused. If its source or the device has no room, the one there that matters least gives way.
func (m *Machine) addTimer(now time.Duration, added timer) {
	if sourceFull := m.countTimers(added.Source) >= MaxTimers; sourceFull || len(m.timers) >= MaxDeviceTimers {
		least := -1
		for i, t := range m.timers {
			if (t.Source == added.Source || !sourceFull) && (least < 0 || m.timers[least].outranks(t)) {
				least = i
			}
		}
		m.endTimer(now, least, Displaced)
	}
	m.timers = append(m.timers, added)
}

// adoptTimer moves one of the shared source's timers, with no event.
func (m *Machine) adoptTimer(in Input) {
	if i := m.findTimer(Shared, in.Timer.ID); i >= 0 && m.findTimer(in.Source, in.Timer.ID) < 0 && m.countTimers(in.Source) < MaxTimers {
		m.timers[i].Source = in.Source
	}
}

// endTimers ends each timer for which ends is true.
func (m *Machine) endTimers(now time.Duration, reason Reason, ends func(timer) bool) {
	for i := slices.IndexFunc(m.timers, ends); i >= 0; i = slices.IndexFunc(m.timers, ends) {
		m.endTimer(now, i, reason)
	}
}

func (m *Machine) endTimer(now time.Duration, i int, reason Reason) {
	m.pending = append(m.pending, Event{Type: TimerEnded, Timer: m.timers[i].at(now), Reason: reason})
	m.timers = slices.Delete(m.timers, i, i+1)
}
