package playback

import (
	"time"

	"agentd/state"
)

// This file ends a reply on the player's report. Some players report each sentence as a sound of its own.

// followPlayer decides a reply whose player has finished a sound. The reply can resume if more of it is due.
func (d *Detector) followPlayer(now time.Duration) state.Verdict {
	r, p := &d.reply, &d.player
	v := r.end(state.Over, state.ByPlayer, state.PlayerReport, p.finishedAt)
	switch {
	case !p.moreIsDue(r) || now >= p.finishedAt+resumeWindow:
		return v
	case p.reportsSentences() && now < p.finishedAt+briefGap:
		return state.Verdict{Hearing: state.Audible, LastSound: p.finishedAt, Recheck: p.finishedAt + briefGap}
	}
	v.Hearing, v.Recheck = state.Stopped, p.finishedAt+resumeWindow
	return v
}

// resumeForPlayer takes back an end by the player's report if the same player starts another sound.
func (d *Detector) resumeForPlayer(now time.Duration, report state.Input) {
	r, p := &d.reply, &d.player
	stopped := r.open && r.verdict.Hearing == state.Stopped && r.verdict.EndedBy == state.ByPlayer
	if !stopped || report.Kind != state.PlayerStarted || report.Source != p.reporter {
		return
	}
	r.verdict, r.resumed = state.Verdict{Hearing: state.Audible, LastSound: now, Recheck: now}, true
	p.resumedAt, p.resumedBy = now, report.Source
	d.resumed++
}

// reportsSentences reports whether this player has been seen to play one reply as several sounds.
func (p *player) reportsSentences() bool { return p.resumedAt != 0 && p.resumedBy == p.reporter }

// moreIsDue reports whether the sounds that have finished are less than the reply, as its source describes it.
func (p *player) moreIsDue(r *reply) bool {
	switch {
	case p.played == 0, r.Interrupted, r.Abandoned, r.NextTurn:
		return false
	case !r.complete():
		return r.ListenedAt == 0
	case r.Audio > 0, p.reportsSentences():
		return !r.fits(p.played)
	}
	return !r.fits(p.played + longestChime) // A padded estimate must not let a closing chime resume the reply.
}
