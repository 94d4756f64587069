package state

import (
	"strings"
	"time"
)

// take records an input, and returns the event that announces it, if it has one of its own.
func (m *Machine) take(now time.Duration, in Input) (notice Event, fresh bool) {
	if in.Kind == SetLink && in.On && m.link == linkDown {
		// The app may have restarted, and count its ids and its time from the beginning again.
		m.ids.forget()
		m.forgetOrder()
	}
	if m.ids.repeated(in.ID) {
		return Event{}, false
	}
	switch in.Kind {
	case SetListening, SetThinking, SetSpeaking:
		if !m.setFlag(now, in) {
			return Event{}, false
		}
		if in.On && m.link == linkDown {
			notice.Type = m.setLink(now, true) // the event came over it
		}
	case PlayerStarted, PlayerFinished, PlayerUnsure:
		m.player = Input{Kind: in.Kind, Sound: strings.Clone(in.Sound)}
		m.reply.speaker.Player(now, in.Kind, in.Sound)
	case SetMuted:
		if !m.muteOrder.admit(now, in.Stamp, &m.deviceClock) {
			return Event{}, false
		}
		notice.Type = m.setMuted(in.On)
	case SetLink:
		notice.Type = m.setLink(now, in.On)
	case Clear:
		m.lowerFlags(now)
		m.forgetOrder()
	case Interrupt:
		m.interrupt(now, in.Stamp)
		notice.Type = Interrupted
	case Error:
		notice = Event{Type: Failed, Fault: in.Fault}
	case ButtonPress:
		notice.Type = ButtonPressed
	case RequestInterrupt:
		notice.Type = InterruptRequested
	}
	return notice, true
}

func (m *Machine) setFlag(now time.Duration, in Input) (fresh bool) {
	if in.Kind == SetSpeaking {
		return m.setSpeaking(now, in)
	}
	f := &m.thinking
	if in.Kind == SetListening {
		f = &m.listening
	}
	if !f.order.admit(now, in.Stamp, &m.clock) {
		return false
	}
	f.on = in.On
	if in.On {
		f.roseAt = now
		if in.Kind == SetListening && !behind(in.Stamp, m.speech.trueStamp, maxLatenessMS) {
			m.reply.answered = true
		}
	}
	return true
}

func (m *Machine) setSpeaking(now time.Duration, in Input) (fresh bool) {
	s := &m.speech
	switch {
	case !s.order.admit(now, in.Stamp, &m.clock):
		overtaken := in.On && in.Stamp > s.trueStamp && in.Stamp < s.falseStamp && now-s.falseAt <= overtakeWindow
		if !overtaken {
			return false
		}
		m.begin(now, in.Stamp)
		m.reply.serverFalse(now, Input{Stamp: s.falseStamp})
	case !in.On:
		s.on, s.falseStamp, s.falseAt = false, in.Stamp, now
		m.reply.serverFalse(now, in)
	case s.on && in.ID == "" && in.Stamp != 0 && in.Stamp == s.trueStamp:
		return false // a repeat must not reopen a reply that the speaker has ended
	default:
		s.on = true
		m.begin(now, in.Stamp)
	}
	return true
}

func (m *Machine) begin(now time.Duration, stamp int64) {
	m.speech.trueStamp = stamp
	m.reply.begin(now, stamp)
	if behind(stamp, m.speech.interruptStamp, maxLeapMS) {
		m.reply.interrupt(now) // its barge-in overtook it
	}
	m.speech.interruptStamp = 0
}

func (m *Machine) interrupt(now time.Duration, stamp int64) {
	switch {
	case behind(stamp, m.speech.trueStamp, maxLeapMS): // it belongs to an earlier reply
	case m.reply.open:
		m.reply.interrupt(now)
	case m.shown == Speaking:
		m.ending.endedBy = ByInterrupt // its false came a moment before
	default:
		m.speech.interruptStamp = stamp
	}
}

func (m *Machine) setMuted(muted bool) EventType {
	if muted == m.muted {
		return ""
	}
	m.muted = muted
	if muted {
		return Muted
	}
	return Unmuted
}

func (m *Machine) setLink(now time.Duration, up bool) EventType {
	was := m.link
	switch {
	case up && was != linkUp:
		m.link = linkUp
		return Connected
	case !up && was != linkDown:
		m.link = linkDown
		m.lowerFlags(now)
		return Disconnected
	}
	return ""
}

// lowerFlags ends the conversation. A reply that can be heard still finishes.
func (m *Machine) lowerFlags(now time.Duration) {
	m.listening.on, m.thinking.on, m.speech.on = false, false, false
	m.reply.finish(now, 0)
}

func (m *Machine) forgetOrder() {
	m.listening.order, m.thinking.order, m.muteOrder = highWater{}, highWater{}, highWater{}
	m.speech, m.clock, m.deviceClock = speech{}, sourceClock{}, sourceClock{}
}
