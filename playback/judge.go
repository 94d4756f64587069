package playback

import (
	"time"

	"agentd/state"
)

const (
	// startTimeout is how long a reply's sound is waited for, unless this device is known to be slower.
	startTimeout = 3 * time.Second
	// interruptQuiet is the silence that ends a reply after a barge-in.
	interruptQuiet = 110 * time.Millisecond
	// interruptLimit is how long after a barge-in a player or a stream without levels is waited for.
	interruptLimit = time.Second
	// openLimit is how long past the server's estimate an open stream without levels is taken for the reply.
	// An app may open the device for its first reply, and never close it.
	openLimit = 2500 * time.Millisecond
	// trustedCloses is how many replies in a row must end with their stream to lift openLimit.
	trustedCloses = 2
	// restartGap is how long a player that has dropped its sound may take to start again, as after a seek.
	restartGap = 50 * time.Millisecond
	// recheckEvery paces the verdicts while time alone is running out on a sound that has stopped.
	recheckEvery = 2 * FrameLength
)

// Why each kind of evidence is in use, for Status.
const (
	whyOff     = "monitoring is turned off, so the server's estimate ends each reply"
	whyNothing = "no monitor could hear the reply, so the server's estimate ends it"
	whyHeld    = "the sound card stayed open after the reply, so the server's estimate ends it"
	whyMusic   = "other sound hides the reply, so the server's estimate ends it"
	whyPlayer  = "the app's player reports when the reply ends"
	whyLevels  = "it hears the reply's sound"
	whyStream  = "it sees the reply's stream open and close"
	whyWaiting = "it is ready, but has heard nothing of the reply"
)

// Judge implements state.Speaker.
func (d *Detector) Judge(now time.Duration) state.Verdict {
	timed := d.playQueues(now)
	verdict := d.judge(now)
	if timed {
		verdict.Recheck = min(verdict.Recheck, now+recheckEvery)
	}
	return verdict
}

func (d *Detector) judge(now time.Duration) state.Verdict {
	r := &d.reply
	e, lead := d.witness()
	switch {
	case d.choice == None:
		return d.deaf(now, whyOff)
	case d.player.ended(r):
		d.inUse, d.why = Player, whyPlayer
		return r.over(state.ByPlayer, d.player.finishedAt)
	case d.player.playing():
		return d.judgePlayer(now, e, lead)
	case e == nil:
		return d.judgeUnheard(now)
	case lead == nil:
		d.inUse, d.why = e.monitor, whyStream
		return d.judgeDrained(now, e.drained)
	case lead.track.seen == 0:
		return d.judgeOpen(now, e, lead)
	}
	d.inUse, d.why = e.monitor, whyLevels
	return d.judgeLevels(now, lead, e.drained)
}

// witness is the ear that has heard the reply best, if any has, and the open stream that carries the reply, if one does.
func (d *Detector) witness() (witness *ear, lead *stream) {
	for i := range d.ears {
		e := &d.ears[i]
		if !d.uses(e.monitor) {
			continue
		}
		s, claim := e.lead()
		if claim > overBackdrop {
			return e, s
		}
		if claim == overBackdrop && witness == nil {
			witness, lead = e, s
		}
	}
	return witness, lead
}

// expectant is the best ear that could yet hear the reply begin.
func (d *Detector) expectant() *ear {
	for i := range d.ears {
		if e := &d.ears[i]; d.onDuty(e) && e.expects() {
			return e
		}
	}
	return nil
}

// deaf leaves the end to the server. Its false usually comes early, so under Auto the blind tail is added.
func (d *Detector) deaf(now time.Duration, why string) state.Verdict {
	d.inUse, d.why = None, why
	if r := &d.reply; d.choice == Auto && r.done && !r.interrupted && now < r.doneAt+d.blindTail {
		return state.Verdict{Hearing: state.Awaited, Recheck: r.doneAt + d.blindTail}
	}
	return state.Verdict{Hearing: state.Deaf, Recheck: state.Never}
}

func (d *Detector) startTimeout() time.Duration { return max(startTimeout, 2*d.habits.delay) }

// judgePlayer waits for the player's finish, which is exact, unless the speaker shows that it is not coming.
func (d *Detector) judgePlayer(now time.Duration, e *ear, lead *stream) state.Verdict {
	d.inUse, d.why = Player, whyPlayer
	r := &d.reply
	var quiet, lastSound time.Duration
	switch {
	case e == nil, lead != nil && lead.claim() <= justOpened, lead == nil && e.drained.played < longestChime:
		return r.playingBlind(now)
	case lead == nil:
		quiet, lastSound = now-e.drained.at, e.drained.lastSound
	default:
		quiet, lastSound = lead.quiet(now, r), lead.track.lastSound
	}
	if quiet >= longSilence || r.interrupted && quiet >= interruptQuiet {
		d.inUse, d.why = e.monitor, whyLevels
		if !r.done {
			return suspended(lastSound)
		}
		return r.over(state.BySilence, lastSound)
	}
	if r.interrupted {
		return playing(lastSound, now+recheckEvery)
	}
	return playing(lastSound, now+longSilence-quiet)
}

func (d *Detector) judgeUnheard(now time.Duration) state.Verdict {
	r := &d.reply
	switch e := d.expectant(); {
	case d.player.reliable, d.choice == Player && !d.player.tally.deaf():
		d.inUse, d.why = Player, whyWaiting
	case e != nil:
		d.inUse, d.why = e.monitor, whyWaiting
	default:
		return d.deaf(now, whyNothing)
	}
	giveUp := r.doneAt + d.startTimeout()
	switch {
	case !r.done:
		return state.Verdict{Hearing: state.Awaited, Recheck: state.Never}
	case r.interrupted, now >= giveUp:
		return r.over(state.ByNoAudio, 0)
	}
	return state.Verdict{Hearing: state.Awaited, Recheck: giveUp}
}

// judgeOpen judges a reply whose stream is open and has no levels.
func (d *Detector) judgeOpen(now time.Duration, e *ear, s *stream) state.Verdict {
	r := &d.reply
	d.inUse, d.why = e.monitor, whyStream
	if !r.done || r.interrupted || e.closedReplies >= trustedCloses {
		return r.playingBlind(now)
	}
	limit := max(max(s.startedAt(), r.tailUntil)+r.length, r.doneAt) + openLimit
	if now < limit {
		return playing(now, limit)
	}
	return d.deaf(now, whyHeld)
}

// judgeDrained judges a reply whose stream has closed.
func (d *Detector) judgeDrained(now time.Duration, closed drained) state.Verdict {
	r := &d.reply
	end := closed.at + d.habits.reopenWait(r, closed)
	if !r.done {
		end = closed.at + longSilence
	}
	if closed.played < longestChime && !r.fits(closed.played) && (closed.claim <= justOpened || r.continued || r.length > 2*closed.played) {
		end = max(end, r.beganAt+d.startTimeout()) // that was probably a chime, with the reply still to come
	}
	if closed.dropped {
		end = closed.at + restartGap
	}
	switch {
	case now < end && !r.interrupted:
		return playing(closed.lastSound, end)
	case !r.done:
		return suspended(closed.lastSound)
	}
	return r.over(state.ByStream, closed.lastSound)
}

// judgeLevels judges a reply whose stream is open.
func (d *Detector) judgeLevels(now time.Duration, s *stream, closed drained) state.Verdict {
	r, t := &d.reply, &s.track
	quiet := s.quiet(now, r)
	var ended bool
	switch end, _ := d.habits.nominalEnd(r, t, closed); {
	case r.interrupted:
		if t.lastSound-t.onset < time.Second { // too soon to know that the reply is a quiet one
			quiet = max(quiet, s.history.trailing(false, audible))
		}
		// In a pause, the player gets a moment to flush before the next word.
		ended = min(quiet, now-r.interruptedAt) >= interruptQuiet || quiet >= longSilence
	case t.backdrop != silent && r.done && r.overruns(t, end):
		return d.deaf(now, whyMusic)
	case r.isTones(t) && quiet >= plainPause:
		ended = true
	case r.stillToCome(t) && now < r.beganAt+d.startTimeout():
	case quiet >= longSilence && !r.done:
		return suspended(t.lastSound)
	case r.done:
		ended = quiet >= longSilence || d.habits.silenceEnds(now, r, t, closed, quiet)
	}
	if ended {
		return r.over(state.BySilence, t.lastSound)
	}
	// While levels keep coming, each of them brings a new verdict.
	return playing(t.lastSound, max(now+recheckEvery, s.stoppedAt(r)))
}

// isTones reports whether what passed for chimes was the reply itself, such as a timer's beeps: together they fill its length.
func (r *reply) isTones(t *track) bool {
	return r.done && t.tonal() && t.firstOnset > r.beganAt && (t.lastSound-t.firstOnset-r.length).Abs() < quickest
}

// stillToCome reports whether what has sounded so far was a chime or the last reply's tail, and not this reply.
func (r *reply) stillToCome(t *track) bool {
	if r.continued {
		return t.lastSound < r.tailUntil+max(shortestWord, r.length/4)
	}
	matchesLength := (t.lastSound - t.onset - r.length).Abs() < quickest
	isReply := r.done && (t.onset > r.doneAt || matchesLength && t.onset >= r.beganAt)
	return t.prelude() && !isReply
}

// playingBlind is the verdict on a reply that is known to be playing, with no levels to show it.
func (r *reply) playingBlind(now time.Duration) state.Verdict {
	limit := r.interruptedAt + interruptLimit
	switch {
	case !r.interrupted:
		return playing(now, state.Never)
	case now < limit:
		return playing(now, limit)
	}
	return r.over(state.ByInterrupt, r.interruptedAt)
}

// over is the verdict on a reply that has ended on this evidence, or else because it was cut short.
func (r *reply) over(by state.EndedBy, lastSound time.Duration) state.Verdict {
	if r.interrupted {
		by = state.ByInterrupt
	}
	return state.Verdict{Hearing: state.Over, EndedBy: by, LastSound: lastSound, Recheck: state.Never}
}

func suspended(lastSound time.Duration) state.Verdict {
	return state.Verdict{Hearing: state.Suspended, EndedBy: state.BySilence, LastSound: lastSound, Recheck: state.Never}
}

func playing(lastSound, recheck time.Duration) state.Verdict {
	return state.Verdict{Hearing: state.Audible, LastSound: lastSound, Recheck: recheck}
}
