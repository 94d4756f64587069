package playback

import (
	"hash/maphash"
	"time"

	"agentd/state"
)

// DefaultBlindTail is about how far a server's false comes ahead of the end of the sound.
const DefaultBlindTail = 700 * time.Millisecond

// reply is what the server has said of the open reply.
type reply struct {
	open    bool
	beganAt time.Duration
	// continued is set if the reply began in the last one's tail, which was due to end at tailUntil.
	continued bool
	tailUntil time.Duration

	done   bool
	doneAt time.Duration
	length time.Duration

	interrupted   bool
	interruptedAt time.Duration

	endedBy state.EndedBy
}

// fits reports whether a sound that played for this long can have been the whole reply.
func (r *reply) fits(played time.Duration) bool { return r.done && played >= r.length-streamSlack }

// Detector decides from the monitors' observations and the player's reports when a reply has ended.
// It is the state.Speaker of a state.Machine, and as pure: it has no I/O, goroutine or clock.
type Detector struct {
	choice    Monitor
	blindTail time.Duration

	ears   [3]ear // best first
	player player
	habits habits
	reply  reply

	inUse Monitor
	why   string
	// unheard is why the last reply could not be heard, until that may have changed.
	unheard Unheard
}

var _ state.Speaker = (*Detector)(nil)

// NewDetector returns a Detector that uses the chosen monitor, or under Auto the best for each reply.
// The player's reports count under every choice but None.
func NewDetector(choice Monitor) *Detector {
	return &Detector{
		choice:    choice,
		blindTail: DefaultBlindTail,
		ears:      [...]ear{{monitor: Pulse}, {monitor: Tap}, {monitor: ALSA}},
		player:    player{seed: maphash.MakeSeed()},
		inUse:     None,
	}
}

// SetMonitor changes the choice given to NewDetector.
func (d *Detector) SetMonitor(choice Monitor) {
	if choice == d.choice {
		return
	}
	d.choice, d.inUse, d.why, d.unheard = choice, None, "", ""
	d.player.tally.missedInARow = 0
	for i := range d.ears {
		d.ears[i].tally.missedInARow = 0
	}
}

// SetBlindTail sets how long after the server's false a reply ends under Auto, if nothing can hear it.
func (d *Detector) SetBlindTail(tail time.Duration) { d.blindTail = tail }

func (d *Detector) uses(monitor Monitor) bool { return Selects(d.choice, monitor) }

// onDuty reports whether the ear should hear the next reply. A chosen tap may only start when the reply does.
func (d *Detector) onDuty(e *ear) bool { return d.uses(e.monitor) && (e.ready || d.choice == Tap) }

// Observe takes a monitor's report. Call the machine's Advance afterwards.
// Levels of a stream that was never opened imply Ready, and Opened with UnknownAge.
func (d *Detector) Observe(now time.Duration, o Observation) {
	d.playQueues(now)
	for i := range d.ears {
		if e := &d.ears[i]; e.monitor == o.Monitor {
			if s := e.find(o.Stream); o.Sign == Closed && s != nil && s.justReplied(now) {
				d.habits.streamsClose = true // it only had some silence left to play
			}
			if o.Sign == Ready && !e.ready && e.monitor != ALSA {
				d.unheard = "" // there is a new way to hear
			}
			e.observe(now, o, &d.reply)
		}
	}
}

// playQueues hears what the timed streams have played by now, and reports whether there are any.
func (d *Detector) playQueues(now time.Duration) (timed bool) {
	for i := range d.ears {
		for _, s := range d.ears[i].streams {
			if s.queue.timed {
				s.play(now, &d.reply)
				timed = true
			}
		}
	}
	return timed
}

// Present returns the observations that tell a new Detector which monitors are ready and which streams are open.
func (d *Detector) Present(now time.Duration) []Observation {
	var present []Observation
	for _, e := range d.ears {
		if e.ready {
			present = append(present, Observation{Monitor: e.monitor, Sign: Ready})
		}
		for _, s := range e.streams {
			present = append(present, Observation{Monitor: e.monitor, Sign: Opened, Stream: s.id, Age: min(now-s.openedAt, UnknownAge), Timed: s.queue.timed})
		}
	}
	return present
}

// Begin implements state.Speaker.
func (d *Detector) Begin(now time.Duration) {
	d.playQueues(now)
	last := d.reply
	d.reply = reply{open: true, beganAt: now}
	d.player.begin(now, last.open)

	e, lead := d.witness()
	if last.open && lead != nil && (lead.track.seen == 0 || lead.track.quiet < plainPause) {
		d.reply.continued, d.reply.tailUntil = true, now
		if last.done && !last.interrupted {
			end := max(lead.startedAt()-e.drained.played, last.tailUntil) + last.length
			d.reply.tailUntil = min(max(now, end), now+longSilence)
		}
		for i := range d.ears {
			d.ears[i].drained.played = 0
		}
		return
	}
	if last.open && lead != nil {
		lead.repliedUntil = now
	}
	d.listen(now, now)
}

func (d *Detector) listen(now, from time.Duration) {
	for i := range d.ears {
		d.ears[i].listen(now, from)
	}
}

// Done implements state.Speaker.
func (d *Detector) Done(now, length time.Duration) {
	r := &d.reply
	r.done, r.doneAt, r.length = true, now, max(0, length)
	if now == r.beganAt && r.length > 0 && !r.continued {
		// The false overtook the true, so what has been playing meanwhile is the reply.
		if e, _ := d.witness(); e == nil {
			r.beganAt = now - min(r.length, longSilence)
			d.listen(now, r.beganAt)
		}
	}
}

// Interrupt implements state.Speaker.
func (d *Detector) Interrupt(now time.Duration) {
	r := &d.reply
	r.interrupted, r.interruptedAt = true, now
	if !r.done {
		r.done, r.doneAt = true, now
	}
}

// Player implements state.Speaker.
func (d *Detector) Player(now time.Duration, report state.Kind, id string) {
	r := &d.reply
	age := now - r.beganAt
	heard, _ := d.witness()
	unplayed := age < earlyStart || age < longestChime && heard == nil && d.expectant() != nil
	d.player.report(now, report, id, r, !r.open || !r.done && unplayed)
}

// End implements state.Speaker.
func (d *Detector) End(now time.Duration, by state.EndedBy) {
	r := &d.reply
	heardOut := by == state.BySilence || by == state.ByStream
	if e, lead := d.witness(); e != nil && heardOut && r.done && (lead == nil || lead.track.heard()) {
		d.habits.learn(r, lead, e.drained)
	}

	d.noteUnheard(by)

	// A reply that was cut short may never have been played, so missing it is no fault.
	for i := range d.ears {
		e := &d.ears[i]
		lead, claim := e.lead()
		if heard := claim != noClaim; d.onDuty(e) && (heard || !r.interrupted) {
			e.tally.count(heard)
		}
		switch {
		case lead == nil && claim != noClaim:
			e.closedReplies++
		case len(e.streams) > 0 && (by == state.ByServer || by == state.ByTimeout):
			e.closedReplies = 0
		}
		if lead != nil && lead.track.backdrop != music && by != state.ByTimeout && by != state.ByServer {
			lead.repliedUntil = now
		}
	}
	p := &d.player
	p.reported = p.reported || p.ended(r)
	if p.reported || d.choice == Player && !r.interrupted {
		p.tally.count(p.reported)
	}
	p.end(r.interrupted)
	r.open, r.endedBy = false, by
}
