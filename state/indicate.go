package state

import (
	"slices"
	"time"
)

// Refusal is why an input cannot be taken.
type Refusal string

func (r Refusal) Error() string { return string(r) }

// The refusals.
const (
	ErrID             Refusal = "the id is empty or too long"
	ErrTooManyTimers  Refusal = "too many timers; clear one first"
	ErrDeviceTimers   Refusal = "too many timers over all sources; one must end first"
	ErrTooManyNotices Refusal = "too many notices, and all have a higher priority; clear one first"
)

// Check returns the Refusal for an input that Apply would drop as past a limit, and nil for any other.
func (m *Machine) Check(in Input) error {
	timerID, noticeID := in.Timer.ID, in.Notice.ID
	switch {
	case (in.Kind == SetTimer || in.Kind == RingTimer) && (timerID == "" || len(timerID) > MaxTimerText),
		in.Kind == ShowNotice && (noticeID == "" || len(noticeID) > MaxNoticeID):
		return ErrID
	case in.Kind == SetTimer && m.findTimer(in.Source, timerID) < 0 && m.countTimers(in.Source) >= MaxTimers:
		return ErrTooManyTimers
	case in.Kind == SetTimer && len(m.timers) >= MaxDeviceTimers && m.findTimer(in.Source, timerID) < 0:
		return ErrDeviceTimers
	case in.Kind == ShowNotice && m.findNotice(noticeID) < 0 && len(m.notices) >= MaxNotices && in.Notice.Priority < m.notices[MaxNotices-1].Priority:
		return ErrTooManyNotices
	}
	return nil
}

// Indicators is what the device shows now besides its state.
func (m *Machine) Indicators(now time.Duration) Indicators {
	indicators := m.indicators
	indicators.Timer, indicators.Next = m.shownTimer.at(now), m.nextTimer.at(now)
	if len(m.notices) > 0 {
		indicators.NoticeAge = now - m.notices[0].since
	}
	return indicators
}

// IndicatorsVersion is Indicators.Version alone.
func (m *Machine) IndicatorsVersion() uint64 { return m.indicators.Version }

// takeIndicator takes an input about a timer, the volume or a notice.
func (m *Machine) takeIndicator(now time.Duration, s *source, in Input) {
	switch in.Kind {
	case SetTimer:
		m.setTimer(now, in)
	case RingTimer:
		m.ringTimer(now, in)
	case ClearTimer:
		m.endTimers(now, Cleared, func(t timer) bool { return t.Source == s.name && (in.Timer.ID == "" || t.ID == in.Timer.ID) })
	case AdoptTimer:
		m.adoptTimer(in)
	case SetVolume:
		m.setVolume(s, in.Volume)
	case ShowNotice:
		m.showNotice(now, in)
	case ClearNotice:
		m.notices = slices.DeleteFunc(m.notices, func(n notice) bool { return n.ID == in.Notice.ID })
	case AdoptNotice:
		m.adoptNotice(in)
	case DropIndicators:
		s.volumeKnown = false
		m.dropIndicators(now, s.name)
	}
	m.updateIndicators()
}

// dropIndicators takes away what belonged to a source whose app has gone.
func (m *Machine) dropIndicators(now time.Duration, gone Source) {
	m.endTimers(now, SourceGone, func(t timer) bool { return t.Source == gone })
	m.notices = slices.DeleteFunc(m.notices, func(n notice) bool { return n.source == gone })
	if m.volume.source == gone {
		m.volume = volume{changes: m.volume.changes}
	}
	m.updateIndicators()
}

// expireIndicators ends the timers and notices that are due.
func (m *Machine) expireIndicators(now time.Duration) {
	if now < m.indicatorsDue {
		return
	}
	m.endTimers(now, RangOut, func(t timer) bool { return t.Ringing && t.deadline() <= now })
	m.endTimers(now, NeverRang, func(t timer) bool { return t.deadline() <= now })
	m.notices = slices.DeleteFunc(m.notices, func(n notice) bool { return n.deadline <= now })
	m.updateIndicators()
}

// updateIndicators derives what is shown, and when that next changes by itself.
func (m *Machine) updateIndicators() {
	next := Indicators{
		Timers: len(m.timers), Volume: m.volume.Volume, VolumeKnown: m.volume.known, VolumeChanges: m.volume.changes, Version: m.indicators.Version,
	}
	var shown, running timer
	m.indicatorsDue = Never
	for i, t := range m.timers {
		if m.indicatorsDue = min(m.indicatorsDue, t.deadline()); i == 0 || t.outranks(shown) {
			shown = t
		}
		if !t.Ringing && !t.Paused && (running.ID == "" || t.outranks(running)) {
			running = t
		}
	}
	for i, n := range m.notices {
		if m.indicatorsDue = min(m.indicatorsDue, n.deadline); i == 0 {
			next.Notice = n.Notice
		}
	}
	if next != m.indicators || shown != m.shownTimer || running != m.nextTimer {
		next.Version++
	}
	m.indicators, m.shownTimer, m.nextTimer = next, shown, running
}

// presentIndicators is the part of Present for timers, the volume and notices.
func (m *Machine) presentIndicators(now time.Duration, give func(Input)) {
	for _, t := range m.timers {
		in := Input{Source: t.Source, Kind: SetTimer, Timer: t.at(now)}
		if t.Ringing {
			in.Kind = RingTimer
		}
		give(in)
	}
	for _, s := range m.sources {
		if s.volumeKnown && s.name != m.volume.source {
			give(Input{Source: s.name, Kind: SetVolume, Volume: s.volume})
		}
	}
	if m.volume.known {
		give(Input{Source: m.volume.source, Kind: SetVolume, Volume: m.volume.Volume})
	}
	for _, n := range slices.Backward(m.notices) {
		give(Input{Source: n.source, Kind: ShowNotice, Notice: n.at(now)})
	}
}
