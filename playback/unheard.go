package playback

import (
	"time"

	"agentd/state"
)

// This file decides replies of which there are no levels.

// DefaultBlindTail is about how far a server's speaking=false comes ahead of the end of the sound.
const DefaultBlindTail = 700 * time.Millisecond

// waitUntil gives the verdict once its time has come. Until then the reply is taken to be playing.
func waitUntil(now, at time.Duration, verdict state.Verdict) state.Verdict {
	if now < at {
		return state.Verdict{Hearing: state.Awaited, LastSound: verdict.LastSound, Recheck: at}
	}
	return verdict
}

// leaveToServer lets the server end the reply. Its speaking=false usually comes early, so under Auto the blind tail is added.
func (d *Detector) leaveToServer(now time.Duration, why string, reason state.Reason) state.Verdict {
	d.inUse, d.why = None, why
	r, at := &d.reply, d.reply.DoneAt
	switch {
	case !r.Done && reason == state.Unheard:
		at = state.Never
	case d.choice == Auto && !r.Interrupted && !r.NextTurn:
		at += d.blindTail
	}
	return waitUntil(now, at, r.end(state.Over, state.ByServer, reason, 0))
}

// await waits for the first sound of a reply, or for the finish of a player that no monitor hears.
func (d *Detector) await(now time.Duration) state.Verdict {
	r, m, giveUp := &d.reply, d.waitingMonitor(now), state.Never
	byPlayer := d.player.playing() || d.player.reliable || d.choice == Player && !d.player.counts.deaf()
	switch {
	case byPlayer:
		d.inUse, d.why = Player, whyWaiting
	case m != nil:
		d.inUse, d.why = m.monitor, whyWaiting
	default:
		return d.leaveToServer(now, whyNothing, state.Unheard)
	}
	// Only a monitor that has heard a reply, or is hearing silence now, can show that a player has failed.
	if m != nil && (!byPlayer || m.counts.heard > 0 || m.openStreams() > 0) {
		giveUp = max(r.BeganAt, r.heardAt) + startLimit
	}
	switch t := d.trustOf(r); {
	case d.player.playing() && (giveUp == state.Never || r.Interrupted):
		d.why = whyPlayer
		return r.assumePlaying(now)
	case r.Interrupted, r.NextTurn:
		giveUp = now
	case r.Done && !d.player.playing(): // Until a source's delay is known, it may be slow.
		giveUp = min(giveUp, max(r.DoneAt+soundWait, r.BeganAt+max(2*t.highest.delay, startLimit/time.Duration(3+len(t.replies)))))
	}
	return waitUntil(now, giveUp, r.end(state.Stopped, state.ByNoAudio, state.NoSound, 0))
}

// waitingMonitor is the best monitor that could still hear the reply begin.
func (d *Detector) waitingMonitor(now time.Duration) *monitorState {
	for i := range d.monitors {
		if m := &d.monitors[i]; d.available(m) && m.wouldNotice(now) {
			return m
		}
	}
	return nil
}

// assumePlaying believes a player or a stream that says the reply is playing, for as long as the reply could last.
func (r *reply) assumePlaying(now time.Duration) state.Verdict {
	at := state.Never
	switch {
	case r.Interrupted:
		at = r.InterruptedAt + longPause/2
	case r.Done: // No source makes speech at over ten times the rate at which it plays.
		at = r.DoneAt + max(state.PauseLimit, 10*r.Length-10*r.Audio)
	}
	if now < at {
		return state.Verdict{Hearing: state.Audible, LastSound: now, Recheck: at}
	}
	return r.end(state.Over, state.ByTimeout, state.NoFinish, max(r.InterruptedAt, r.DoneAt))
}

// followOpenStream decides a reply whose stream is open and has no levels.
// An app may open the device for its first reply and never close it, so the stream is believed only once some have closed.
func (d *Detector) followOpenStream(now time.Duration, h *heard) state.Verdict {
	r := &d.reply
	d.inUse, d.why = h.monitor.monitor, whyStream
	limit := r.latestEnd(h.onset()) + holdLimit
	switch {
	case r.Interrupted || d.player.playing() || d.trustOf(r).closes > 1:
		return r.assumePlaying(now)
	case now < limit && !r.NextTurn:
		return state.Verdict{Hearing: state.Audible, LastSound: now, Recheck: limit}
	}
	return d.leaveToServer(now, whyHeld, state.HeldOpen)
}
