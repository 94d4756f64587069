package state

import "time"

// settle derives the state from all flags by priority, so that no order of inputs can leave it wrong.
// It emits the input's own event and any change. Cause is the kind of input that led here, or zero for the passing of time.
func (m *Machine) settle(now time.Duration, cause Kind, own Event) {
	m.expireIndicators(now)
	wasMuted := m.flags.muted
	m.flags = combine(now, m.sources)
	out := m.reply.judge(now)
	if m.shown == Speaking && !out.speaking && m.holdUntil == 0 {
		m.ending = out
	}

	next := m.wanted(out)
	if m.holds(now, next, cause) {
		next = m.shown
	} else {
		m.holdUntil = 0
	}

	m.deadline = min(out.deadline, m.flags.thinkingEndsAt, m.indicatorsDue)
	if m.holdUntil != 0 {
		m.deadline = min(m.deadline, m.holdUntil)
	}

	previous := m.shown
	m.shown = next
	if own.Type != "" {
		m.emit(now, own)
	}
	m.emitPending(now)
	if m.flags.muted && !wasMuted {
		m.emit(now, Event{Type: Muted})
	} else if wasMuted && !m.flags.muted {
		m.emit(now, Event{Type: Unmuted})
	}
	if next != previous {
		m.listeningIsNew = false
		m.emitChange(now, previous)
	}
}

func (m *Machine) wanted(reply outcome) State {
	switch {
	case reply.speaking:
		return Speaking
	case m.flags.thinking, reply.thinking:
		return Thinking
	case m.flags.listening:
		return Listening
	case m.link == linkDown:
		return Offline
	default:
		return Idle
	}
}

// holds reports whether the shown state should stay although next is wanted,
// because the source has just lowered one flag and is probably about to raise another.
func (m *Machine) holds(now time.Duration, next State, cause Kind) bool {
	// If listening was on before thinking, it does not show that the turn has moved on. Speaking may still follow.
	inGap := next == Idle && m.shown.Busy() ||
		next == Listening && m.shown == Thinking && !m.listeningIsNew
	if !inGap || cause == Clear || cause == ReleaseLink {
		return false
	}
	switch {
	case m.holdUntil != 0:
	case m.shown == Speaking && m.ending.heard:
		// An end by the player's report is exact, so it shows without waiting for the next flag.
		if m.ending.doneAt != 0 && m.ending.endedBy != ByPlayer {
			m.holdUntil = m.ending.doneAt + heardGap
		}
	case cause.SetsFlag() || cause == Interrupt:
		m.holdUntil = now + Gap
	}
	return now < m.holdUntil
}

func (m *Machine) emitChange(now time.Duration, previous State) {
	switch previous {
	case Listening:
		m.emit(now, Event{Type: ListeningEnded})
	case Thinking:
		m.emit(now, Event{Type: ThinkingEnded})
	case Speaking:
		m.emit(now, Event{Type: SpeakingEnded, EndedBy: m.ending.endedBy, Tail: m.ending.tail, Reason: m.ending.reason})
	}
	switch m.shown {
	case Listening:
		m.emit(now, Event{Type: ListeningStarted})
	case Thinking:
		m.emit(now, Event{Type: ThinkingStarted})
	case Speaking:
		m.emit(now, Event{Type: SpeakingStarted})
	}
}

func (m *Machine) emitPending(now time.Duration) {
	for _, event := range m.pending {
		m.emit(now, event)
	}
	m.pending = m.pending[:0]
}

func (m *Machine) emit(now time.Duration, event Event) {
	m.seq++
	event.State, event.Muted, event.Seq, event.At = m.shown, m.flags.muted, m.seq, now
	m.events = append(m.events, event)
}
