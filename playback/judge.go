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
	// recheckEvery is the time between verdicts while no levels arrive to prompt one.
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
	m, replyStream := d.bestMonitor()
	switch {
	case d.choice == None:
		return d.leaveToServer(now, whyOff)
	case d.player.ended(r):
		d.inUse, d.why = Player, whyPlayer
		return r.over(state.ByPlayer, d.player.finishedAt)
	case d.player.playing():
		return d.judgePlayer(now, m, replyStream)
	case m == nil:
		return d.judgeUnheard(now)
	case replyStream == nil:
		d.inUse, d.why = m.monitor, whyStream
		return d.judgeClosed(now, m.closed)
	case replyStream.track.seen == 0:
		return d.judgeOpen(now, m, replyStream)
	}
	d.inUse, d.why = m.monitor, whyLevels
	return d.judgeLevels(now, replyStream, m.closed)
}

// bestMonitor is the monitor that has heard the reply best, if any has, and the open stream that carries the reply, if one does.
func (d *Detector) bestMonitor() (best *monitorState, replyStream *stream) {
	for i := range d.monitors {
		m := &d.monitors[i]
		if !d.uses(m.monitor) {
			continue
		}
		s, sure := m.findReply()
		if sure > overBackground {
			return m, s
		}
		if sure == overBackground && best == nil {
			best, replyStream = m, s
		}
	}
	return best, replyStream
}

// waitingMonitor is the best monitor that could still hear the reply begin.
func (d *Detector) waitingMonitor() *monitorState {
	for i := range d.monitors {
		if m := &d.monitors[i]; d.available(m) && m.wouldNotice() {
			return m
		}
	}
	return nil
}

// leaveToServer lets the server end the reply. Its speaking=false usually comes early, so under Auto the blind tail is added.
func (d *Detector) leaveToServer(now time.Duration, why string) state.Verdict {
	d.inUse, d.why = None, why
	if r := &d.reply; d.choice == Auto && r.done && !r.interrupted && now < r.doneAt+d.blindTail {
		return state.Verdict{Hearing: state.Awaited, Recheck: r.doneAt + d.blindTail}
	}
	return state.Verdict{Hearing: state.Deaf, Recheck: state.Never}
}

func (d *Detector) startTimeout() time.Duration { return max(startTimeout, 2*d.calibration.delay) }

// judgePlayer waits for the player's finish, which is exact, unless the speaker shows that it is not coming.
func (d *Detector) judgePlayer(now time.Duration, m *monitorState, replyStream *stream) state.Verdict {
	d.inUse, d.why = Player, whyPlayer
	r := &d.reply
	var quiet, lastSound time.Duration
	switch {
	case m == nil, replyStream != nil && replyStream.confidence() <= justOpened, replyStream == nil && m.closed.played < longestChime:
		return r.playingWithoutLevels(now)
	case replyStream == nil:
		quiet, lastSound = now-m.closed.at, m.closed.lastSound
	default:
		quiet, lastSound = replyStream.quiet(now, r), replyStream.track.lastSound
	}
	if quiet >= longSilence || r.interrupted && quiet >= interruptQuiet {
		d.inUse, d.why = m.monitor, whyLevels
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
	switch m := d.waitingMonitor(); {
	case d.player.reliable, d.choice == Player && !d.player.counts.deaf():
		d.inUse, d.why = Player, whyWaiting
	case m != nil:
		d.inUse, d.why = m.monitor, whyWaiting
	default:
		return d.leaveToServer(now, whyNothing)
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
func (d *Detector) judgeOpen(now time.Duration, m *monitorState, s *stream) state.Verdict {
	r := &d.reply
	d.inUse, d.why = m.monitor, whyStream
	if !r.done || r.interrupted || m.closedReplies >= trustedCloses {
		return r.playingWithoutLevels(now)
	}
	limit := max(max(s.startedAt(), r.tailUntil)+r.length, r.doneAt) + openLimit
	if now < limit {
		return playing(now, limit)
	}
	return d.leaveToServer(now, whyHeld)
}

// judgeClosed judges a reply whose stream has closed.
func (d *Detector) judgeClosed(now time.Duration, closed closedStreams) state.Verdict {
	r := &d.reply
	end := closed.at + d.calibration.reopenWait(r, closed)
	if !r.done {
		end = closed.at + longSilence
	}
	if closed.played < longestChime && !r.fits(closed.played) && (closed.confidence <= justOpened || r.continued || r.length > 2*closed.played) {
		end = max(end, r.beganAt+d.startTimeout()) // That was probably a chime, with the reply still to come.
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
func (d *Detector) judgeLevels(now time.Duration, s *stream, closed closedStreams) state.Verdict {
	r, t := &d.reply, &s.track
	quiet := s.quiet(now, r)
	var ended bool
	switch end, _ := d.calibration.nominalEnd(r, t, closed); {
	case r.interrupted:
		if t.lastSound-t.onset < time.Second { // It is too soon to know whether the reply is a quiet one.
			quiet = max(quiet, s.history.trailing(false, audible))
		}
		// In a pause, the player gets a moment to flush before the next word.
		ended = min(quiet, now-r.interruptedAt) >= interruptQuiet || quiet >= longSilence
	case t.mayBeMusic() && r.done && r.overruns(t, end):
		return d.leaveToServer(now, whyMusic)
	case r.isTones(t) && quiet >= defaultEndSilence:
		ended = true
	case r.stillToCome(t) && now < r.beganAt+d.startTimeout():
	case quiet >= longSilence && !r.done:
		return suspended(t.lastSound)
	case s.queue.peaks.peak() > queuedMargin*t.threshold(): // More of the reply is already on its way to the speaker.
	case r.done:
		ended = quiet >= longSilence || d.calibration.silenceEnds(now, r, t, closed, quiet)
	}
	if ended {
		return r.over(state.BySilence, t.lastSound)
	}
	// While levels keep coming, each of them brings a new verdict.
	return playing(t.lastSound, max(now+recheckEvery, s.stoppedAt(r)))
}

func suspended(lastSound time.Duration) state.Verdict {
	return state.Verdict{Hearing: state.Suspended, EndedBy: state.BySilence, LastSound: lastSound, Recheck: state.Never}
}

func playing(lastSound, recheck time.Duration) state.Verdict {
	return state.Verdict{Hearing: state.Audible, LastSound: lastSound, Recheck: recheck}
}
