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
	// on is set from a true until its false, even if the speaker has ended the reply meanwhile.
	on             bool
	interruptStamp int64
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
	muteOrder highWater
	// deviceClock stamps the mute, which the app reports and not the server.
	deviceClock sourceClock
	// player is its latest report.
	player Input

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

// Present lists the inputs that bring a new machine to where this one is.
func (m *Machine) Present(now time.Duration) []Input {
	inputs := []Input{{Kind: SetMuted, On: m.muted}}
	if m.link != linkUnknown {
		inputs = append(inputs, Input{Kind: SetLink, On: m.link == linkUp})
	}
	if r := &m.reply; r.open {
		inputs = append(inputs, Input{Kind: SetSpeaking, On: true, Stamp: r.beganStamp})
		if m.player.Kind == PlayerStarted {
			inputs = append(inputs, m.player)
		}
		if r.done {
			inputs = append(inputs, Input{Kind: SetSpeaking})
		} else if r.doneDue != Never {
			inputs = append(inputs, Input{Kind: SetSpeaking, Remaining: r.doneDue - now})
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
