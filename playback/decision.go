package playback

import (
	"math"
	"slices"
	"time"

	"agentd/state"
)

// decide is the fourth stage. It gives the verdict on the open reply.
func (d *Detector) decide(now time.Duration, h *heard) state.Verdict {
	r := &d.reply
	switch {
	case d.choice == None:
		return d.leaveToServer(now, whyOff, state.Unheard)
	case d.player.ended(r):
		d.inUse, d.why = Player, whyPlayer
		return d.followPlayer(now)
	case !r.verdict.Speaking() && (!r.resumes(now, h) || d.opensSilent(h)):
		return r.stayStopped(now, h)
	case r.resumed && d.opensSilent(h):
		return r.end(state.Stopped, state.ByStream, state.StreamClosed, r.stoppedAt)
	case h.rank == openStream && !h.stream.closed():
		return d.followOpenStream(now, h)
	case h.rank == nothing, d.player.playing() && (h.rank == earlierSpeech || r.stillToCome(h) && h.rank != voice):
		return d.await(now)
	case r.outlasted(now, h) && !d.player.playing():
		return d.leaveToServer(now, whyMusic, state.OtherSound)
	}
	s, by := h.stream, state.BySilence
	d.inUse, d.why = h.monitor.monitor, whyLevels
	if s.closed() && r.complete() && !d.player.playing() {
		d.why, by = whyStream, state.ByStream
	}
	if hearing, reason := d.followSound(now, h); hearing != state.Audible {
		return r.end(hearing, by, reason, min(now, h.lastSound()))
	}
	recheck := now + tick
	switch {
	case s.closed() || r.Interrupted:
	case !s.timed:
		recheck = max(recheck, s.clock+s.slack()) // Until then, each batch of levels brings a new verdict.
	case h.rank == voice && h.lastSound() > now+queuedTick:
		recheck = now + queuedTick
	}
	return state.Verdict{Hearing: state.Audible, LastSound: min(now, h.lastSound()), Recheck: recheck}
}

// followSound decides whether a reply that has been heard is over.
func (d *Detector) followSound(now time.Duration, h *heard) (state.Hearing, state.Reason) {
	r, s, quiet := &d.reply, h.stream, h.quiet(now, d.reply.Interrupted)
	switch {
	case r.NextTurn && (h.rank != voice || r.resumed || h.after != nil):
		return state.Over, state.NextTurn
	case !s.closed() && now < h.lastSound()+jitter:
		// It is sounding.
	case r.Interrupted:
		// In a pause, the player gets a moment to flush before the next word.
		if s.closed() || min(quiet, now-r.InterruptedAt) >= shortestPause {
			return state.Stopped, state.BargeIn
		}
	case r.stillToCome(h) && r.complete() && now < max(h.lastSound(), r.BeganAt)+chimeWait:
		// The reply itself has yet to begin.
	case s.dropped && h.rank == voice:
		if now >= s.closedAt+jitter { // A player that only seeks has started again by now.
			return state.Stopped, state.StreamDropped
		}
	case h.after != nil && h.after.kind() != steady && s.silence(now, false) == 0 && quiet < holdLimit:
		// A word can be mistaken for a tone or a noise, so wait until that sound ends.
	case r.complete() || r.Words.Final || quiet >= longPause:
		return d.weigh(now, h, quiet)
	}
	return state.Audible, ""
}

// weigh decides whether a silence is the end or a pause.
func (d *Detector) weigh(now time.Duration, h *heard, quiet time.Duration) (state.Hearing, state.Reason) {
	r, s, t, sum := &d.reply, h.stream, d.trustOf(&d.reply), d.reply.summarize(h)
	longest := t.longestPause(&sum, r.unknownPause(h, t, &sum))
	if min(quiet, now-sum.lastSound) >= max(longPause, longest) {
		if !r.Done {
			return state.Paused, state.MidTurn
		}
		return state.Stopped, state.LongSilence
	}
	pause := quiet
	if h.rank == voice {
		pause = max(0, quiet-s.hiddenFade())
	}
	odds, reason := r.oddsOfPause(t, &sum, pause, longest)
	stall := t.stallWait(h, &sum)
	agreed := caution*odds < 1 && pause > max(stall, t.closureWait(&sum, reason))
	playerDone := (s.closed() || s.drained(now) && (stall == 0 || pause > stall)) && r.playerIsDone(s, t, &sum)
	switch {
	case !r.complete() && !r.Words.Final, d.player.playing() && (!isExact(reason) || !agreed):
		// The source or the player has yet to say that it is done.
	case playerDone:
		return playerStopped(h, reason)
	case !isExact(reason) && !s.closed() && sum.ownStream && quiet < time.Duration(t.closes+1)*closeWait:
		// The stream will probably close, which is surer than silence.
	case agreed:
		return state.Stopped, reason
	}
	return state.Audible, ""
}

func isExact(reason state.Reason) bool {
	return reason == state.ExactLength || reason == state.WordsEnded
}

// playerStopped ends a reply whose player is done. If the source agrees that a voice ended there, what plays next is not this reply.
func playerStopped(h *heard, estimate state.Reason) (state.Hearing, state.Reason) {
	switch {
	case !h.stream.closed():
		return state.Stopped, state.QueuePlayed
	case estimate != state.VoicePauses && estimate != state.SpeechRate && h.syllableRate() > 2:
		return state.Over, state.StreamClosed
	}
	return state.Stopped, state.StreamClosed
}

// stallWait is how long to wait for audio after a word that stopped dead, unless the voice always does or the length has run out.
func (t *trust) stallWait(h *heard, sum *summary) time.Duration {
	if h.rank != voice || !sum.cutOff || 2*t.cutOffs > len(t.replies) || (sum.forecasts[length].base-sum.lastSound).Abs() <= jitter {
		return 0
	}
	return max(briefGap/2, sum.longestStall, t.highest.longestStall) + briefGap/2
}

// closureWait is how long to wait for a last consonant or click. Word times have counted the consonant.
func (t *trust) closureWait(sum *summary, estimate state.Reason) time.Duration {
	wait := max(sum.longestClosure, t.highest.longestClosure)
	if estimate != state.WordsEnded {
		wait = max(wait, shortestPause)
	}
	return wait
}

// oddsOfPause is how much likelier a silence is to be a pause than the end, and the reading that best explains such an end.
func (r *reply) oddsOfPause(t *trust, sum *summary, pause, longest time.Duration) (odds float64, reason state.Reason) {
	estimates := t.estimates(sum)
	shares, endsHere := explain(estimates, sum.lastSound)
	for _, e := range estimates {
		// If this is a pause, more sound must follow: a consonant after a short one, and at least a word after a longer one.
		odds += e.beyond(sum.lastSound+pause+min(pause, 2*shortestPause)) / endsHere
	}
	// Those odds are in seconds. Multiply by how many pauses of this length a voice makes in one: about shortestPause/pause.
	odds *= float64(shortestPause) / float64(max(pause, FrameLength))
	if caution*odds >= 1 && pause >= longest && r.complete() {
		return odds * math.Pow(unlikely, 4), state.VoicePauses // Speaking now goes on only if the estimates are nearly sure that more audio follows.
	}
	return odds, t.reasonFor(slices.Index(shares[:], slices.Max(shares[:])))
}

// reasonFor names a reading, and tells an exact length from the server's estimate of it.
func (t *trust) reasonFor(reading int) state.Reason {
	if reason := readings[max(reading, 0)].reason; reason != state.ServerLength || !t.exact {
		return reason
	}
	return state.ExactLength
}

// unknownPause is the longest pause to expect of a voice that has not been heard yet.
func (r *reply) unknownPause(h *heard, t *trust, sum *summary) time.Duration {
	switch {
	case sum.restarted && h.stream.closed():
		return 0
	case h.rank != voice:
		return briefGap
	case len(t.replies) <= 1 && r.Done && r.DoneAt > sum.lastSound-longPause*2/3:
		return longPause / 2 // The sound stopped soon after the false, as it does with most sources.
	}
	return pauseCeiling
}

// playerIsDone reports whether a player that has stopped has played the whole reply. Some stop between sentences.
func (r *reply) playerIsDone(s *stream, t *trust, sum *summary) bool {
	start, end := min(sum.onset, max(s.openedAt, sum.onset-trailingSilence)), min(s.closedAt, max(s.clock, sum.lastSound))
	return r.complete() && !sum.restarted && !t.highest.restarted && (len(t.replies) > 1 || r.Done && end < r.DoneAt || r.fits(end-start))
}
