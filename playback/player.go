package playback

import (
	"slices"
	"time"

	"agentd/state"
)

// maxSounds is how many of the player's sounds are remembered.
const maxSounds = 16

// owner says whose a sound is.
type owner uint8

const (
	other    owner = iota // a chime, music, or an earlier reply
	maybeOwn              // it began just before the reply, or is the tail of the reply before
	own
	ambiguous // a finish that was matched to an earlier sound, whose own finish may have been lost
)

// sound is one that the app's player reported.
type sound struct {
	id        string
	source    state.Source
	startedAt time.Duration
	owner     owner
	finished  bool
}

func (s sound) isReply() bool { return s.owner == own && !s.finished }

// player matches the app's playback.started and playback.finished to replies.
type player struct {
	sounds []sound
	counts replyCounts
	// reported is set if the player has reported on the open reply, and reliable if it did on the last.
	reported, reliable bool
	// reporter is the source of the latest start or finish.
	reporter state.Source

	// The last finish that could be the open reply's.
	finishedAt time.Duration
	finish     sound
	// played is the total length of the open reply's sounds that have finished.
	played time.Duration
	// resumedAt is when a new sound last took back an end by the player's report, and resumedBy is the source of that sound.
	resumedAt time.Duration
	resumedBy state.Source
}

func (p *player) begin(now time.Duration, continued bool) {
	p.finish, p.reported, p.played = sound{}, false, 0
	if p.resumedAt != 0 && now-p.resumedAt <= earlyStart { // That sound was this reply's, and came ahead of its true.
		continued, p.resumedAt = false, 0
	}
	for i := range p.sounds {
		switch s := &p.sounds[i]; {
		case s.finished: // It was an earlier reply's, or no reply's.
		case continued && s.owner != other:
			s.owner, s.startedAt = maybeOwn, now
		case now-s.startedAt <= jitter:
			s.owner, p.reported = own, true
		case now-s.startedAt <= earlyStart:
			s.owner = maybeOwn
		}
	}
}

// end detaches the sounds from the reply. A lost finish must not make every later one look like an earlier sound's,
// so sounds without an id are forgotten, unless the reply was cut short and its finish may be on its way.
func (p *player) end(interrupted bool) {
	p.sounds = slices.DeleteFunc(p.sounds, func(s sound) bool {
		return s.id == "" && (s.owner == other || !interrupted)
	})
	for i := range p.sounds {
		p.sounds[i].owner = other
	}
}

// report takes one of the player's reports. tooSoon says that the open reply cannot have been played yet.
func (p *player) report(now time.Duration, in state.Input, r *reply, tooSoon bool) {
	named := sound{id: in.Sound, source: in.Source, startedAt: now}
	switch in.Kind {
	case state.PlayerStarted:
		p.reporter = in.Source
		p.start(named, r)
	case state.PlayerFinished:
		p.reporter = in.Source
		p.stop(now, named, r, tooSoon)
	case state.PlayerUnsure:
		p.sounds = slices.DeleteFunc(p.sounds, func(s sound) bool { return s.source == in.Source && (named.id == "" || s.id == named.id) })
		if p.reporter == in.Source {
			p.reported, p.reliable = false, false
		}
	}
}

func (p *player) start(s sound, r *reply) {
	if r.underWay() {
		s.owner, p.reported, p.finish = own, true, sound{}
	}
	// Without ids, a second start within one reply is a repeat: nothing says that two finishes will follow.
	p.sounds = slices.DeleteFunc(p.sounds, func(old sound) bool {
		return old.source == s.source && old.id == s.id && (s.id != "" || old.owner == s.owner)
	})
	if len(p.sounds) == maxSounds {
		p.sounds = slices.Delete(p.sounds, 0, 1)
	}
	p.sounds = append(p.sounds, s)
}

func (p *player) stop(now time.Duration, named sound, r *reply, tooSoon bool) {
	id := named.id
	i := slices.IndexFunc(p.sounds, func(s sound) bool { return s.source == named.source && id != "" && s.id == id })
	if i < 0 { // With an id missing on either side, sounds finish in the order in which they started.
		i = slices.IndexFunc(p.sounds, func(s sound) bool { return s.source == named.source && !s.finished && (id == "" || s.id == "") })
	}
	switch {
	case i < 0 && !tooSoon && !p.playing(): // This app reports only ends.
		p.finish, p.finishedAt = sound{owner: own, startedAt: r.BeganAt}, now
	case i >= 0 && !p.sounds[i].finished:
		s := &p.sounds[i]
		s.finished = true
		if j := slices.IndexFunc(p.sounds, sound.isReply); j >= 0 && s.owner != own && id == "" {
			p.finish, p.finishedAt = sound{owner: ambiguous, startedAt: p.sounds[j].startedAt}, now
		} else if s.owner != other {
			p.finish, p.finishedAt, p.played = *s, now, p.played+now-s.startedAt
		}
	}
}

// playing reports whether a sound that is, or may be, the open reply has yet to finish.
func (p *player) playing() bool {
	return slices.ContainsFunc(p.sounds, func(s sound) bool { return s.owner != other && !s.finished })
}

// ended reports whether the player has finished the open reply.
func (p *player) ended(r *reply) bool {
	played := p.finishedAt - p.finish.startedAt
	switch p.finish.owner {
	case own:
		// Another sound may still be playing: the reply, if this one was a chime over it.
		return r.fits(played) && !r.Interrupted || !slices.ContainsFunc(p.sounds, sound.isReply)
	case ambiguous:
		return r.complete() && played > r.length()/2
	case maybeOwn:
		return !p.playing() && (r.fits(played) || !r.continued && played > longestChime+earlyStart)
	}
	return false
}
