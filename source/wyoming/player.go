package wyoming

import (
	"time"

	"agentd/source"
	"agentd/state"
)

const (
	// playedSlack is how far ahead of the audio's end a true played may come, since audio-start reaches us late too.
	playedSlack = 300 * time.Millisecond
	// playedDelay is how long after the audio's end played usually takes at most.
	playedDelay = 2 * time.Second
	// slowPlayerWait is how much longer it is waited for, besides half of the audio's length. Only a sound error loses it.
	slowPlayerWait = 8 * time.Second
	// usualAnnouncement is the most that audio with no length usually lasts.
	usualAnnouncement = 30 * time.Second
	// audioStopWait is how long a reply may go on arriving after a wake word, which can cancel it with no audio-stop.
	audioStopWait = 10 * time.Second
)

// player decides how far the satellite's played can be believed.
//
// The server sends a reply faster than it plays. With --snd-command, played follows the player's exit and is exact.
// With --snd-uri it follows audio-stop at once, and after a sound error it never comes.
type player struct {
	started     bool          // some audio-start has come
	receiving   bool          // between audio-start and audio-stop
	cancelAt    time.Duration // when a reply that a wake word has overtaken counts as cancelled, or zero
	startsAt    time.Duration // when the newest reply gets its turn at the speaker
	stoppedAt   time.Duration
	measured    bool          // audio-stop gave the newest reply's length
	audio       time.Duration // the newest reply's exact length, or zero
	endsAt      time.Duration // the earliest that all audio can have played
	awaited     int           // replies whose played has not come
	untimed     bool          // one of them has no length, so only played can tell their end
	dueAt       time.Duration // when the last played is overdue
	giveUpAt    time.Duration
	playedEarly bool // the last played that could be checked came early
}

func (p *player) start(now time.Duration) []state.Input {
	p.started, p.receiving, p.cancelAt, p.startsAt, p.audio = true, true, 0, max(now, p.endsAt), 0
	if p.awaited > 0 {
		// It queues behind the last reply, whose played is then no longer the end.
		return []state.Input{source.Raise(state.SetSpeaking), {Kind: state.PlayerUnsure}}
	}
	return []state.Input{source.Raise(state.SetSpeaking)}
}

func (p *player) stop(now, length time.Duration) (inputs []state.Input) {
	switch {
	case p.receiving:
		p.audio = length
	case p.started && now < p.startsAt+length:
		// The reply was given up too soon. What is left of it shows as a reply of its own.
		p.audio, inputs = 0, []state.Input{source.Raise(state.SetSpeaking)}
	default:
		return nil
	}
	p.untimed = length == 0 || p.untimed && p.awaited > 0
	p.receiving, p.cancelAt, p.stoppedAt, p.measured = false, 0, now, length > 0
	p.endsAt = min(max(now, p.startsAt+length), now+state.AudibleLimit)
	p.awaited++

	inputs = append(inputs, state.Input{Kind: state.PlayerStarted})
	if p.untimed {
		p.dueAt, p.giveUpAt = p.endsAt+usualAnnouncement, p.endsAt+state.LostFalseLimit
		return inputs
	}
	// A reply that was sent slowly may have run dry, and at worst all of it is still to play.
	p.dueAt = max(p.endsAt, now+length) + playedDelay
	p.giveUpAt = p.dueAt + slowPlayerWait + length/2
	return append(inputs, p.serverDone(now))
}

func (p *player) serverDone(now time.Duration) state.Input {
	return state.Input{Kind: state.SetSpeaking, Remaining: max(0, p.endsAt-now), Audio: p.audio}
}

func (p *player) played(now time.Duration) []state.Input {
	switch {
	case p.awaited > 1, p.receiving: // It is an earlier reply's.
		p.awaited = max(0, p.awaited-1)
		return nil
	case p.awaited == 0 && !p.untimed:
		return nil
	case p.measured:
		p.playedEarly = now < p.endsAt-playedSlack
	}
	// With --snd-uri, played comes right after audio-stop. So such a played is not the end, even of very short audio.
	if p.playedEarly || now < p.stoppedAt+playedSlack && (!p.measured || now < p.endsAt) {
		return p.withdraw(now)
	}
	p.awaited, p.untimed, p.endsAt = 0, false, now
	return []state.Input{{Kind: state.PlayerFinished}, source.Lower(state.SetSpeaking)}
}

// playing reports whether what the satellite has been sent may still be playing.
func (p *player) playing(now time.Duration) bool {
	return p.receiving || now < p.endsAt || p.awaited > 0 && now < p.dueAt
}

// overtake notes a wake word. The satellite plays on, but the server may send no more.
func (p *player) overtake(now time.Duration) {
	if p.receiving && p.cancelAt == 0 {
		p.cancelAt = now + audioStopWait
	}
}

// dropOverdue takes a new question to mean that an overdue played was lost. The next reply's would otherwise be taken for it.
func (p *player) dropOverdue(now time.Duration) []state.Input {
	if p.awaited == 0 || p.playing(now) {
		return nil
	}
	return p.withdraw(now)
}

// withdraw stops waiting for played, and leaves the end to a monitor or else to the audio's length.
func (p *player) withdraw(now time.Duration) []state.Input {
	p.awaited, p.untimed = 0, false
	if p.receiving {
		return []state.Input{{Kind: state.PlayerUnsure}}
	}
	return []state.Input{p.serverDone(now), {Kind: state.PlayerUnsure}}
}

// fail takes an error. After a wake word that is the new turn's, and says nothing of the reply.
func (p *player) fail(now time.Duration) []state.Input {
	if p.cancelAt != 0 {
		return nil
	}
	return p.abandon(now)
}

// abandon ends a reply that will get no audio-stop, as when its synthesis failed half way.
func (p *player) abandon(now time.Duration) []state.Input {
	if !p.receiving {
		return nil
	}
	p.receiving, p.cancelAt = false, 0
	return p.withdraw(now)
}

func (p *player) deadline() time.Duration {
	switch {
	case p.cancelAt != 0:
		return p.cancelAt
	case p.awaited > 0:
		return p.giveUpAt
	}
	return state.Never
}

func (p *player) expire(now time.Duration) []state.Input {
	switch {
	case p.cancelAt != 0:
		return p.abandon(now)
	case p.untimed:
		// With no false, it lasts for as long as a monitor hears it.
		p.awaited = 0
		return []state.Input{{Kind: state.PlayerUnsure}}
	}
	return p.withdraw(now)
}
