package playback

import (
	"hash/maphash"
	"time"

	"agentd/state"
)

// DefaultBlindTail is about how far a server's speaking=false comes ahead of the end of the sound.
const DefaultBlindTail = 700 * time.Millisecond

// Detector decides from the monitors' observations and the player's reports when a reply has ended.
// It is the state.Speaker of a state.Machine, and is pure: it has no I/O, goroutine or clock.
type Detector struct {
	choice    Monitor
	blindTail time.Duration

	monitors    [3]monitorState // best first
	player      player
	calibration calibration
	reply       reply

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
		monitors:  [...]monitorState{{monitor: Pulse}, {monitor: Tap}, {monitor: ALSA}},
		player:    player{seed: maphash.MakeSeed()},
		inUse:     None,
	}
}

// SetMonitor changes the choice given to NewDetector.
func (d *Detector) SetMonitor(choice Monitor) {
	if choice != d.choice {
		d.choice = choice
		d.ForgetMisses()
	}
}

// ForgetMisses gives every monitor a new chance, because its settings have changed.
func (d *Detector) ForgetMisses() {
	d.inUse, d.why, d.unheard = None, "", ""
	d.player.counts.missedInARow = 0
	for i := range d.monitors {
		d.monitors[i].counts.missedInARow = 0
	}
}

// SetBlindTail sets how long after speaking=false a reply ends under Auto, if nothing can hear it.
func (d *Detector) SetBlindTail(tail time.Duration) { d.blindTail = tail }

func (d *Detector) uses(monitor Monitor) bool { return Selects(d.choice, monitor) }

// available reports whether the monitor should hear the next reply. A chosen tap counts before it is ready,
// since it may start only when the reply does.
func (d *Detector) available(m *monitorState) bool {
	return d.uses(m.monitor) && (m.ready || d.choice == Tap)
}

// Observe takes a monitor's report. Call the machine's Advance afterwards.
// Levels of a stream that was never opened imply Ready, and Opened with UnknownAge.
func (d *Detector) Observe(now time.Duration, o Observation) {
	d.playQueues(now)
	for i := range d.monitors {
		if m := &d.monitors[i]; m.monitor == o.Monitor {
			if s := m.find(o.Stream); o.Sign == Closed && s != nil && s.justReplied(now) && s.queue.assumed == 0 {
				d.calibration.streamsClose = true // The stream stayed open only to play its trailing silence.
			}
			if o.Sign == Ready && !m.ready && m.monitor != ALSA {
				d.unheard = "" // The new monitor may hear the next reply.
			}
			m.observe(now, o, &d.reply)
		}
	}
}

// playQueues takes in what the timed streams have played by now, and reports whether there are any.
func (d *Detector) playQueues(now time.Duration) (timed bool) {
	for i := range d.monitors {
		for _, s := range d.monitors[i].streams {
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
	for _, m := range d.monitors {
		if m.ready {
			present = append(present, Observation{Monitor: m.monitor, Sign: Ready})
		}
		for _, s := range m.streams {
			present = append(present, Observation{Monitor: m.monitor, Sign: Opened, Stream: s.id, Age: min(now-s.openedAt, UnknownAge), Timed: s.queue.timed})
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

	m, replyStream := d.bestMonitor()
	if last.open && replyStream != nil && (replyStream.track.seen == 0 || replyStream.track.quiet < defaultEndSilence) {
		d.reply.continued, d.reply.tailUntil = true, now
		if last.done && !last.interrupted {
			end := max(replyStream.startedAt()-m.closed.played, last.tailUntil) + last.length
			d.reply.tailUntil = min(max(now, end), now+longSilence)
		}
		for i := range d.monitors {
			d.monitors[i].closed.played = 0
		}
		return
	}
	if last.open && replyStream != nil {
		replyStream.repliedUntil = now
	}
	d.startTracks(now, now)
}

func (d *Detector) startTracks(now, from time.Duration) {
	for i := range d.monitors {
		d.monitors[i].startTracks(now, from)
	}
}

// Done implements state.Speaker.
func (d *Detector) Done(now, length time.Duration) {
	r := &d.reply
	r.done, r.doneAt, r.length = true, now, max(0, length)
	if now == r.beganAt && r.length > 0 && !r.continued {
		// speaking=false arrived before speaking=true, so what has been playing meanwhile is the reply.
		if m, _ := d.bestMonitor(); m == nil {
			r.beganAt = now - min(r.length, longSilence)
			d.startTracks(now, r.beganAt)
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
func (d *Detector) Player(now time.Duration, report state.Input) {
	r := &d.reply
	age := now - r.beganAt
	heard, _ := d.bestMonitor()
	unplayed := age < earlyStart || age < longestChime && heard == nil && d.waitingMonitor() != nil
	d.player.report(now, report, r, !r.open || !r.done && unplayed)
}

// End implements state.Speaker.
func (d *Detector) End(now time.Duration, by state.EndedBy) {
	r := &d.reply
	heardOut := by == state.BySilence || by == state.ByStream
	if m, replyStream := d.bestMonitor(); m != nil && heardOut && r.done && (replyStream == nil || replyStream.track.heard()) {
		d.calibration.learn(r, replyStream, m.closed)
	}

	d.noteUnheard(by)

	// A reply that was cut short may never have been played, so missing it is no fault.
	for i := range d.monitors {
		m := &d.monitors[i]
		replyStream, sure := m.findReply()
		if heard := sure != notReply; d.available(m) && (heard || !r.interrupted) {
			m.counts.count(heard)
		}
		switch {
		case replyStream == nil && sure != notReply:
			m.closedReplies++
		case len(m.streams) > 0 && (by == state.ByServer || by == state.ByTimeout):
			m.closedReplies = 0
		}
		if replyStream != nil && replyStream.track.background != music && by != state.ByTimeout && by != state.ByServer {
			replyStream.repliedUntil = now
		}
	}
	p := &d.player
	p.reported = p.reported || p.ended(r)
	if p.reported || d.choice == Player && !r.interrupted {
		p.counts.count(p.reported)
	}
	p.end(r.interrupted)
	r.open, r.endedBy = false, by
}
