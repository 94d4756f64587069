package state

import "time"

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

// Machine derives the State from its sources' inputs and a Speaker's verdicts.
// Time is a duration since any fixed moment, and never goes back.
type Machine struct {
	sources []*source
	flags   flags
	reply   reply
	link    link
	// sharedIDs is for the sources past MaxIDHistories.
	sharedIDs idHistory

	shown State
	// listeningIsNew is set once a source has begun to listen while this state showed.
	listeningIsNew bool
	holdUntil      time.Duration // set while shown has ended and waits out the gap
	ending         outcome       // how speaking ended, kept through the gap
	deadline       time.Duration

	timers  []timer
	notices []notice
	volume  volume
	// indicators, shownTimer and nextTimer are derived from those, and indicatorsDue is when the first timer or notice ends.
	indicators            Indicators
	shownTimer, nextTimer timer
	indicatorsDue         time.Duration

	// pending are events that wait for the state to settle.
	pending []Event
	seq     uint64
	events  []Event
}

// New returns an idle machine. Speaking outlasts the server's false by at most maxTail.
func New(speaker Speaker, maxTail time.Duration) *Machine {
	return &Machine{reply: reply{speaker: speaker, maxTail: maxTail}, shown: Idle, deadline: Never, indicatorsDue: Never}
}

// SetMaxTail changes the limit given to New.
func (m *Machine) SetMaxTail(maxTail time.Duration) { m.reply.maxTail = maxTail }

// State is the current state.
func (m *Machine) State() State { return m.shown }

// Muted reports whether any source has muted the microphone.
func (m *Machine) Muted() bool { return m.flags.muted }

// Listening reports whether any source's microphone is open, whatever the state.
func (m *Machine) Listening() bool { return m.shown == Listening || m.flags.listening }

// Linked reports whether the source has a link to its agent.
func (m *Machine) Linked(name Source) bool {
	s := m.find(name)
	return s != nil && s.link == linkUp
}

// ExpectsSound reports whether a reply is playing, or could start or resume at any moment, so that the speaker is worth hearing.
func (m *Machine) ExpectsSound() bool { return m.shown == Thinking || m.reply.open }

// Present gives the inputs that bring a new machine to where this one is, one at a time, since many sources have thousands.
func (m *Machine) Present(now time.Duration, give func(Input)) {
	give(Input{Kind: SetMuted}) // so that even an idle machine has something to show
	for _, s := range m.sources {
		add := func(holds bool, in Input) {
			if in.Source = s.name; holds {
				give(in)
			}
		}
		doneAt, speaks := m.reply.doneAtOf(s)
		speaks = speaks && m.reply.open && m.reply.verdict.Hearing <= Paused
		add(s.link == linkUp, Input{Kind: SetLink, On: true})
		add(s.muted, Input{Kind: SetMuted, On: true})
		add(speaks, Input{Kind: SetSpeaking, On: true, Stamp: s.speech.trueStamp})
		add(m.reply.open && s.playing, Input{Kind: PlayerStarted, Sound: s.sound})
		add(speaks && doneAt != Never, Input{Kind: SetSpeaking, Remaining: max(0, doneAt-now)})
		add(s.thinking.on, Input{Kind: SetThinking, On: true, Remaining: s.thinking.endsAt - now})
		add(s.listening.on, Input{Kind: SetListening, On: true})
		add(s.link == linkDown, Input{Kind: SetLink})
	}
	// The device's own link may have been set last by a source that is forgotten, or that owns no link.
	if m.link != linkUnknown && !m.anyLinked() {
		give(Input{Source: "earlier", Kind: SetLink, On: true})
		give(Input{Source: "earlier", Kind: Gone})
		if m.link == linkUp {
			give(Input{Kind: SetLink, On: true})
		}
	}
	m.presentIndicators(now, give)
}

// Deadline is when Advance must next be called, or Never.
func (m *Machine) Deadline() time.Duration { return m.deadline }

// Apply takes one input. It is not fresh if it was dropped as a repeat, as out of date, or by Check.
// The events are valid until the next call.
func (m *Machine) Apply(now time.Duration, in Input) (events []Event, fresh bool) {
	m.events = m.events[:0]
	own, fresh := m.take(now, in)
	if !fresh {
		return nil, false
	}
	m.settle(now, in.Kind, own)
	return m.events, true
}

// Advance lets time pass. Call it at the Deadline, and whenever the Speaker has heard something new.
// The events are valid until the next call.
func (m *Machine) Advance(now time.Duration) []Event {
	m.events = m.events[:0]
	m.settle(now, 0, Event{})
	return m.events
}

// Stop ends whatever is under way and goes offline, so that every start has its end. The machine must not be used afterwards.
func (m *Machine) Stop(now time.Duration) []Event {
	m.events = m.events[:0]
	previous := m.shown
	if m.holdUntil == 0 {
		m.ending = outcome{endedBy: ByTimeout, reason: Shutdown}
	}
	m.shown, m.deadline, m.flags.listening = Offline, Never, false
	m.emitChange(now, previous)
	m.endTimers(now, Shutdown, func(timer) bool { return true })
	m.notices = nil
	m.updateIndicators()
	m.emitPending(now)
	return m.events
}
