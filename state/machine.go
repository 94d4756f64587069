package state

import (
	"hash/maphash"
	"time"
)

const (
	// Gap is how long a state stays after its flag fell, waiting for the next flag to rise.
	Gap = 250 * time.Millisecond
	// heardGap is the Gap after a reply that was heard to stop, where lingering would be seen as lag.
	heardGap = 100 * time.Millisecond
	// ThinkingLimit ends thinking whose false was lost.
	ThinkingLimit = 90 * time.Second
	// overtakeWindow is how long after its false a reply's true may still arrive.
	overtakeWindow = 10 * time.Second
)

// flag is the source's latest word on listening or thinking.
type flag struct {
	on     bool
	roseAt time.Duration
	order  highWater
}

// speech is what the source said last of speaking.
type speech struct {
	order      highWater
	trueStamp  int64
	falseStamp int64
	falseAt    time.Duration
}

type link uint8

const (
	linkUnknown link = iota
	linkUp
	linkDown
)

// Machine derives the State from a source's inputs and a Speaker's verdicts.
// Time is a duration since any fixed moment, and never goes back.
type Machine struct {
	ids       recentIDs
	clock     sourceClock
	listening flag
	thinking  flag
	speech    speech
	reply     reply
	link      link
	muted     bool

	shown     State
	shownAt   time.Duration
	holdUntil time.Duration // set while shown has ended and waits out the gap
	ending    outcome       // how speaking ended, kept through the gap
	deadline  time.Duration

	seq    uint64
	events []Event
}

// New returns an idle machine. Speaking outlasts the server's false by at most maxTail.
func New(speaker Speaker, maxTail time.Duration) *Machine {
	return &Machine{
		ids:      recentIDs{seed: maphash.MakeSeed()},
		reply:    reply{speaker: speaker, maxTail: maxTail},
		shown:    Idle,
		deadline: Never,
	}
}

// SetMaxTail changes the limit given to New.
func (m *Machine) SetMaxTail(maxTail time.Duration) { m.reply.maxTail = maxTail }

// State is the current state.
func (m *Machine) State() State { return m.shown }

// Muted reports whether the microphone is muted.
func (m *Machine) Muted() bool { return m.muted }

// ExpectsSound reports whether a reply is playing or could start at any moment, so that the speaker is worth hearing.
func (m *Machine) ExpectsSound() bool { return m.shown == Thinking || m.reply.open }

// Present lists the inputs that bring a new machine to the flags that this one has.
func (m *Machine) Present() []Input {
	inputs := []Input{{Kind: SetMuted, On: m.muted}}
	if m.link != linkUnknown {
		inputs = append(inputs, Input{Kind: SetLink, On: m.link == linkUp})
	}
	if m.reply.open {
		inputs = append(inputs, Input{Kind: SetSpeaking, On: true, Stamp: m.reply.beganStamp})
		if m.reply.done {
			inputs = append(inputs, Input{Kind: SetSpeaking})
		}
	}
	return append(inputs, Input{Kind: SetThinking, On: m.thinking.on}, Input{Kind: SetListening, On: m.listening.on})
}

// Deadline is when Advance must next be called, or Never.
func (m *Machine) Deadline() time.Duration { return m.deadline }

// Apply takes one input. It is not fresh if it was dropped as a repeat or as out of date.
// The events are valid until the next call.
func (m *Machine) Apply(now time.Duration, in Input) (events []Event, fresh bool) {
	m.events = m.events[:0]
	notice, fresh := m.take(now, in)
	if !fresh {
		return nil, false
	}
	m.settle(now, in.Kind, notice)
	return m.events, true
}

// Advance lets time pass. Call it at the Deadline, and whenever the Speaker has heard something new.
// The events are valid until the next call.
func (m *Machine) Advance(now time.Duration) []Event {
	m.events = m.events[:0]
	m.settle(now, 0, Event{})
	return m.events
}

// Stop ends whatever is under way and goes offline, so that every start has its end. The machine is then spent.
func (m *Machine) Stop(now time.Duration) []Event {
	m.events = m.events[:0]
	previous := m.shown
	if m.holdUntil == 0 {
		m.ending = outcome{endedBy: ByTimeout}
	}
	m.shown, m.deadline = Offline, Never
	m.emitChange(now, previous)
	return m.events
}

// take records an input, and returns the event that announces it, if it has one of its own.
func (m *Machine) take(now time.Duration, in Input) (notice Event, fresh bool) {
	if in.Kind.FromPlayer() {
		m.reply.speaker.Player(now, in.Kind, in.ID)
		return Event{}, true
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
	case SetMuted:
		notice.Type = m.setMuted(in.On)
	case SetLink:
		notice.Type = m.setLink(now, in.On)
	case Clear:
		m.clear(now)
	case Interrupt:
		// A barge-in from before this reply began belongs to the last one.
		if !behind(in.Stamp, m.speech.trueStamp, maxLeapMS) {
			m.reply.interrupt(now)
		}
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
	if !m.inOrder(now, &f.order, in.Stamp) {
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
	case !m.inOrder(now, &s.order, in.Stamp):
		overtaken := in.On && in.Stamp > s.trueStamp && in.Stamp < s.falseStamp && now-s.falseAt <= overtakeWindow
		if !overtaken {
			return false
		}
		s.trueStamp = in.Stamp
		m.reply.begin(now, in.Stamp)
		m.reply.serverFalse(now, s.falseStamp, 0)
	case in.On:
		s.trueStamp = in.Stamp
		m.reply.begin(now, in.Stamp)
	default:
		s.falseStamp, s.falseAt = in.Stamp, now
		m.reply.serverFalse(now, in.Stamp, in.Remaining)
	}
	return true
}

func (m *Machine) inOrder(now time.Duration, order *highWater, stamp int64) bool {
	if order.stale(stamp) {
		return false
	}
	if stamp != 0 {
		order.accept(stamp, m.clock.leaps(now, stamp))
	}
	return true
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
		m.clear(now)
		return Disconnected
	}
	return ""
}

// clear forgets the conversation. A reply that can be heard still finishes.
func (m *Machine) clear(now time.Duration) {
	m.listening, m.thinking, m.speech, m.clock = flag{}, flag{}, speech{}, sourceClock{}
	m.reply.finish(now, 0)
}
