package state

import (
	"slices"
	"strings"
	"time"
)

// take records an input, and returns the event that announces it, if it has one of its own.
func (m *Machine) take(now time.Duration, in Input) (own Event, fresh bool) {
	if m.Check(in) != nil {
		return Event{}, false
	}
	s := m.source(in.Source)
	if in.Kind == SetLink && in.On && s.link == linkDown {
		// The app may have restarted, and count its ids and its time from the beginning again.
		s.ids = recentIDs{}
		s.forgetOrder()
	}
	if m.repeated(s, in.ID) {
		return Event{}, false
	}
	fresh = true
	switch in.Kind {
	case SetListening, SetThinking, SetSpeaking:
		fresh = m.setFlag(now, s, in)
		if fresh && in.On && (s.link == linkDown || m.link == linkDown) {
			own.Type = m.connect(s) // the event came over the link
		}
	case PlayerStarted, PlayerFinished, PlayerUnsure:
		m.reportPlayer(now, s, in)
	case WordTimes:
		m.takeWords(now, s, in)
	case SetMuted:
		fresh = s.setMuted(now, in)
	case SetLink:
		if in.On {
			own.Type = m.connect(s)
		} else {
			own.Type = m.disconnect(now, s)
		}
	case Gone:
		s.link = linkUnknown // so that its leaving counts even if its link was down already
		own.Type = m.disconnect(now, s)
		m.forgetGone()
		m.reply.forgetGone(s)
		*s = source{name: s.name, link: linkDown, gone: true}
		m.dropIndicators(now, s.name)
	case Clear, ReleaseLink:
		m.lowerFlags(now, s)
		s.forgetOrder()
		if in.Kind == ReleaseLink {
			own.Type = m.releaseLink(s)
		}
	case Interrupt:
		m.interrupt(now, s, in.Stamp)
		own.Type = Interrupted
	case Error:
		own = Event{Type: Failed, Fault: in.Fault}
	case ButtonPress:
		if own = (Event{Type: ButtonPressed, Gesture: in.Gesture}); in.Gesture == "" {
			own.Gesture = Single
		}
	case Request:
		own.Type = in.Action.Event()
		if in.Action == AskTimerStop {
			m.stopRings(now)
		}
		m.countVolumeRequest(in.Action)
	default:
		m.takeIndicator(now, s, in)
	}
	return own, fresh
}

// source finds a source, or adds it in the place of those that have gone.
func (m *Machine) source(name Source) *source {
	s := m.find(name)
	if s == nil {
		s = &source{name: name}
		m.forgetGone()
		m.sources = append(m.sources, s)
	}
	s.gone = false
	return s
}

func (m *Machine) forgetGone() {
	m.sources = slices.DeleteFunc(m.sources, func(s *source) bool { return s.gone })
}

func (m *Machine) find(name Source) *source {
	for _, s := range m.sources {
		if s.name == name {
			return s
		}
	}
	return nil
}

func (m *Machine) setFlag(now time.Duration, s *source, in Input) (fresh bool) {
	if in.Kind == SetSpeaking {
		return m.setSpeaking(now, s, in)
	}
	fresh = s.setFlag(now, in)
	if fresh && in.On {
		m.listeningIsNew = m.listeningIsNew || in.Kind == SetListening
		m.reply.flagRose(now, s, in)
	}
	return fresh
}

func (m *Machine) setSpeaking(now time.Duration, s *source, in Input) (fresh bool) {
	said := &s.speech
	switch {
	case !said.order.admit(now, in.Stamp, &s.clock):
		overtaken := in.On && in.Stamp > said.trueStamp && in.Stamp < said.falseStamp && now-said.falseAt <= overtakeWindow
		if !overtaken {
			return false
		}
		m.begin(now, s, in.Stamp)
		m.reply.serverFalse(now, s, Input{Stamp: said.falseStamp})
	case !in.On:
		said.on, said.falseStamp, said.falseAt = false, in.Stamp, now
		m.reply.serverFalse(now, s, in)
	case said.on && in.ID == "" && in.Stamp != 0 && in.Stamp == said.trueStamp:
		return false // a repeat must not reopen a reply that the speaker has ended
	default:
		said.on = true
		m.begin(now, s, in.Stamp)
	}
	return true
}

func (m *Machine) begin(now time.Duration, s *source, stamp int64) {
	s.speech.trueStamp, s.hasSpoken = stamp, true
	m.reply.begin(now, s, stamp)
	if behind(stamp, s.speech.interruptStamp, maxLeapMS) {
		m.reply.interrupt(now, s) // its barge-in overtook it
	}
	s.speech.interruptStamp = 0
}

func (m *Machine) interrupt(now time.Duration, s *source, stamp int64) {
	switch {
	case behind(stamp, s.speech.trueStamp, maxLeapMS): // it belongs to an earlier reply
	case m.reply.open && m.reply.isFrom(s) && m.reply.verdict.Speaking():
		m.reply.interrupt(now, s)
	case m.shown == Speaking && m.reply.isFrom(s):
		m.ending.endedBy, m.ending.reason = ByInterrupt, BargeIn // its false came a moment before
	default:
		s.speech.interruptStamp = stamp
		if m.reply.open && m.reply.isFrom(s) {
			m.reply.interrupt(now, s)
		}
	}
}

// reportPlayer lets an app report the player for another source's reply, unless it has a link and replies of its own.
func (m *Machine) reportPlayer(now time.Duration, s *source, in Input) {
	s.playing, s.sound = in.Kind == PlayerStarted, strings.Clone(in.Sound)
	report := Input{Source: s.name, Kind: in.Kind, Sound: s.sound}
	switch r := &m.reply; {
	case !r.open:
	case !r.isFrom(s) && s.name != Shared && s.hasSpoken:
		return
	case in.Kind == PlayerFinished && r.isFrom(s) && len(r.parts) > 1 && r.setDoneAt(s, now) > now:
		report.Kind = PlayerUnsure // another source is still talking, so this is not the end
	}
	m.reply.speaker.Player(now, report)
}

// lowerFlags ends a source's conversation. A reply that can be heard still finishes.
func (m *Machine) lowerFlags(now time.Duration, s *source) {
	s.listening.on, s.thinking.on, s.speech.on = false, false, false
	if r := &m.reply; !r.Done && r.isFrom(s) && len(r.parts) == 1 {
		r.Abandoned = true
	}
	m.reply.serverFalse(now, s, Input{Unmeasured: true})
}

func (m *Machine) connect(s *source) EventType {
	s.link = linkUp
	return m.setLink(linkUp)
}

// disconnect takes the device offline only if no other source has a link.
func (m *Machine) disconnect(now time.Duration, s *source) EventType {
	if s.link == linkDown {
		return ""
	}
	s.link = linkDown
	m.lowerFlags(now, s)
	if m.anyLinked() {
		return ""
	}
	return m.setLink(linkDown)
}

func (m *Machine) releaseLink(s *source) EventType {
	was := s.link
	s.link = linkUnknown
	anyDown := slices.ContainsFunc(m.sources, func(other *source) bool { return other.link == linkDown && !other.gone && other.name != Shared })
	switch {
	case was == linkDown && !anyDown:
		return m.setLink(linkUp) // nothing is left to be offline from
	case was == linkUp && anyDown && !m.anyLinked():
		return m.setLink(linkDown)
	}
	return ""
}

func (m *Machine) anyLinked() bool {
	return slices.ContainsFunc(m.sources, func(s *source) bool { return s.link == linkUp && s.name != Shared })
}

// setLink changes the device's link, and returns the event that announces that.
func (m *Machine) setLink(to link) EventType {
	was := m.link
	m.link = to
	switch to {
	case was:
		return ""
	case linkUp:
		return Connected
	}
	return Disconnected
}
