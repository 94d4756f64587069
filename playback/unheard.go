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
	r, at, hearing := &d.reply, d.reply.DoneAt, state.Over
	switch {
	case !r.Done:
		at = state.Never
	case d.choice == Auto && !r.Interrupted && !r.NextTurn:
		at += d.blindTail
	}
	if why == whyNothing && d.stateOf(Tap).openStreams() > 0 {
		hearing = state.Stopped // The voice may yet stand out from the music.
	}
	return waitUntil(now, at, r.end(hearing, state.ByServer, reason, 0))
}

// await waits for the first sound of a reply.
func (d *Detector) await(now time.Duration) state.Verdict {
	r := &d.reply
	giveUp := state.Never
	switch m := d.waitingMonitor(now); {
	case d.player.reliable, d.choice == Player && !d.player.counts.deaf():
		d.inUse, d.why = Player, whyWaiting
	case m != nil:
		d.inUse, d.why, giveUp = m.monitor, whyWaiting, r.BeganAt+unheardLimit
	default:
		return d.leaveToServer(now, whyNothing, state.Unheard)
	}
	if t := d.trustOf(r); r.Done {
		usual := 2 * t.most.delay
		if len(t.replies) < deafAfter {
			usual = max(usual, unheardLimit/3)
		}
		giveUp = min(giveUp, max(r.DoneAt+resumeWindow, r.BeganAt+usual))
	}
	if r.Interrupted || r.NextTurn {
		return r.end(state.Over, state.ByNoAudio, state.NextTurn, 0)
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

// followPlayer waits for the finish of a player that no monitor can hear.
func (d *Detector) followPlayer(now time.Duration, h *heard) state.Verdict {
	r := &d.reply
	d.inUse, d.why = Player, whyPlayer
	if h.rank == openStream && h.stream.closed() && !r.stillToCome(h) {
		return waitUntil(now, h.lastSound()+longPause, r.end(state.Stopped, state.BySilence, state.LongSilence, h.lastSound()))
	}
	// A monitor that heard the last reply, or is hearing silence now, shows that the player has failed.
	m := d.waitingMonitor(now)
	if h.rank != openStream && !r.Interrupted && m != nil && m.counts.missedInARow == 0 && (m.counts.heard > 0 || m.openStreams() > 0) {
		return waitUntil(now, r.BeganAt+unheardLimit, r.end(state.Stopped, state.ByNoAudio, state.NoSound, 0))
	}
	return r.believe(now)
}

// believe takes a player's or a stream's word that the reply is playing, for as long as the reply could last.
func (r *reply) believe(now time.Duration) state.Verdict {
	at := state.Never
	switch {
	case r.Interrupted:
		at = r.InterruptedAt + longPause/2
	case r.Audio > 0:
		at = r.latestEnd(r.BeganAt) + state.PauseLimit
	case r.Done:
		at = r.DoneAt + max(state.PauseLimit, 10*r.Length) // No source makes speech at over ten times the rate at which it plays.
	}
	if now < at {
		return state.Verdict{Hearing: state.Audible, LastSound: now, Recheck: at}
	}
	return r.end(state.Over, state.ByTimeout, state.NoFinish, min(now, max(r.InterruptedAt, r.DoneAt)))
}

// followOpenStream decides a reply whose stream is open and has no levels.
// An app may open the device for its first reply and never close it, so the stream is believed only once some have closed.
func (d *Detector) followOpenStream(now time.Duration, h *heard) state.Verdict {
	r := &d.reply
	d.inUse, d.why = h.monitor.monitor, whyStream
	limit := r.latestEnd(h.onset()) + holdLimit
	switch {
	case !r.Done || r.Interrupted || d.trustOf(r).closes > 1:
		return r.believe(now)
	case now < limit && !r.NextTurn:
		return state.Verdict{Hearing: state.Audible, LastSound: now, Recheck: limit}
	}
	return d.leaveToServer(now, whyHeld, state.HeldOpen)
}
