package state

import "time"

type link uint8

const (
	linkUnknown link = iota
	linkUp
	linkDown
)

// flag is a source's latest report of listening or thinking.
type flag struct {
	on     bool
	endsAt time.Duration // for thinking alone
	order  highWater
}

// speech is what a source said last of speaking.
type speech struct {
	order      highWater
	trueStamp  int64
	falseStamp int64
	falseAt    time.Duration
	// on is set from a true until its false, even if the speaker has ended the reply meanwhile.
	on             bool
	interruptStamp int64
}

// source is all that one Source has said. Each socket client may be one, so it is kept small.
type source struct {
	name      Source
	ids       recentIDs
	clock     sourceClock
	listening flag
	thinking  flag
	speech    speech
	link      link
	muted     bool
	muteOrder highWater
	// deviceClock stamps the mute, which the app reports and not the server.
	deviceClock sourceClock
	// playing is set if its player's latest report was the start of sound.
	playing bool
	sound   string
	words   *wordTimes
	// volume is its latest report, if volumeKnown.
	volume      Volume
	volumeKnown bool
	// hasSpoken is set once it has begun a reply, and gone from when its app leaves until it is back.
	hasSpoken, gone bool
}

// setFlag takes listening or thinking, and reports whether it was in order.
func (s *source) setFlag(now time.Duration, in Input) (fresh bool) {
	f := &s.thinking
	if in.Kind == SetListening {
		f = &s.listening
	}
	if !f.order.admit(now, in.Stamp, &s.clock) {
		return false
	}
	f.on, f.endsAt = in.On, now+ThinkingLimit
	if in.Remaining > 0 {
		f.endsAt = now + min(in.Remaining, AudibleLimit)
	}
	return true
}

// setMuted takes an unmute whatever its stamp, since a wrong "muted" is worse than a missing one.
func (s *source) setMuted(now time.Duration, in Input) (fresh bool) {
	if !in.On {
		s.muteOrder = highWater{}
	}
	if !s.muteOrder.admit(now, in.Stamp, &s.deviceClock) {
		return false
	}
	s.muted = in.On
	return true
}

func (s *source) forgetOrder() {
	s.listening.order, s.thinking.order, s.muteOrder = highWater{}, highWater{}, highWater{}
	s.speech, s.clock, s.deviceClock, s.words = speech{}, sourceClock{}, sourceClock{}, nil
}

// flags has each flag that any source has raised.
type flags struct {
	listening, thinking, muted bool
	// thinkingEndsAt is when the first source runs out of time to think.
	thinkingEndsAt time.Duration
}

// combine also ends the thinking that has run out of time.
func combine(now time.Duration, sources []*source) flags {
	all := flags{thinkingEndsAt: Never}
	for _, s := range sources {
		all.muted, all.listening = all.muted || s.muted, all.listening || s.listening.on
		limit := s.thinking.endsAt
		if s.thinking.on = s.thinking.on && now < limit; s.thinking.on {
			all.thinking, all.thinkingEndsAt = true, min(all.thinkingEndsAt, limit)
		}
	}
	return all
}
