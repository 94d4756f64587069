package wyoming

import (
	"time"

	"agentd/source"
	"agentd/state"
)

const (
	// playedSlack is how far ahead of the audio's end a true played may come, since audio-start reaches us late too.
	playedSlack = 300 * time.Millisecond
	// playedGrace is how long after the audio's end played is waited for.
	playedGrace = 2 * time.Second
	// maxStall is the most that is added to playedGrace for a reply whose sending was slow, and may have run dry.
	maxStall = 3 * time.Second
	// announcementWait is how long played is waited for when audio-stop gives no length.
	announcementWait = 30 * time.Second
	// shortestReply is the least length that is passed on as exact. Home Assistant gave seconds until mid-2025,
	// and those read as a few milliseconds.
	shortestReply = 300 * time.Millisecond
)

// player decides how far the satellite's played can be believed.
//
// The server sends a reply faster than it plays. With --snd-command, played follows the player's exit and is exact.
// With --snd-uri it follows audio-stop at once, and after a sound error it never comes.
type player struct {
	receiving   bool          // between audio-start and audio-stop
	startsAt    time.Duration // when the newest reply gets its turn at the speaker
	stoppedAt   time.Duration
	measured    bool          // audio-stop gave the newest reply's length
	audio       time.Duration // the newest reply's exact length, or zero
	endsAt      time.Duration // the earliest that all audio can have played
	awaited     int           // replies whose played has not come
	giveUpAt    time.Duration
	playedEarly bool // the last played that could be checked came early
}

func (p *player) start(now time.Duration) []state.Input {
	p.receiving, p.startsAt, p.audio = true, max(now, p.endsAt), 0
	if p.awaited > 0 {
		// It queues behind the last reply, whose played is then no longer the end.
		return []state.Input{source.Raise(state.SetSpeaking), {Kind: state.PlayerUnsure}}
	}
	return []state.Input{source.Raise(state.SetSpeaking)}
}

func (p *player) stop(now, length time.Duration) []state.Input {
	if !p.receiving {
		return nil
	}
	p.receiving, p.stoppedAt, p.measured = false, now, length > 0
	p.endsAt = min(max(now, p.startsAt+length), now+state.AudibleLimit)
	p.awaited++
	if length >= shortestReply {
		p.audio = length
	}

	serverDoneAt := p.endsAt
	if p.measured {
		p.giveUpAt = p.endsAt + playedGrace + min(max(0, now-p.startsAt), maxStall)
	} else {
		p.giveUpAt = p.endsAt + announcementWait
		serverDoneAt = p.giveUpAt
	}
	return []state.Input{{Kind: state.PlayerStarted}, {Kind: state.SetSpeaking, Remaining: serverDoneAt - now, Audio: p.audio}}
}

func (p *player) played(now time.Duration) []state.Input {
	if p.awaited == 0 {
		return p.abandon(now)
	}
	p.awaited--
	if p.awaited > 0 || p.receiving {
		return nil // of an earlier reply
	}
	if p.measured {
		p.playedEarly = now < p.endsAt-playedSlack
	}
	// A played that comes right after audio-stop proves nothing, however short the audio was.
	if p.playedEarly || now < p.stoppedAt+playedSlack && (!p.measured || now < p.endsAt) {
		return p.withdraw(now)
	}
	p.endsAt = now
	return []state.Input{{Kind: state.PlayerFinished}, source.Lower(state.SetSpeaking)}
}

// withdraw stops waiting for played, and leaves the end to a monitor or else to the audio's length.
func (p *player) withdraw(now time.Duration) []state.Input {
	p.awaited = 0
	if p.receiving {
		return []state.Input{{Kind: state.PlayerUnsure}}
	}
	return []state.Input{{Kind: state.SetSpeaking, Remaining: max(0, p.endsAt-now), Audio: p.audio}, {Kind: state.PlayerUnsure}}
}

// abandon ends a reply that will get no audio-stop, as when its synthesis failed half way.
func (p *player) abandon(now time.Duration) []state.Input {
	if !p.receiving {
		return nil
	}
	p.receiving = false
	return p.withdraw(now)
}

func (p *player) deadline() time.Duration {
	if p.awaited == 0 {
		return state.Never
	}
	return p.giveUpAt
}
