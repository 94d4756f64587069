package playback

import (
	"time"

	"agentd/state"
)

const (
	// tick is the time between verdicts while no levels arrive to prompt one.
	tick = 2 * FrameLength
	// queuedTick takes its place while a voice is queued for longer than that. No end can come, and it only paces the LEDs' levels.
	queuedTick = 3 * FrameLength
)

// Detector decides from the monitors' observations and the player's reports when a reply has ended.
// It is the state.Speaker of a state.Machine, and is pure: it has no I/O, goroutine or clock.
type Detector struct {
	choice    Monitor
	blindTail time.Duration

	monitors [3]monitorState // best first
	player   player
	trusts   []*trust
	reply    reply
	// catchUpUntil is when the levels have been read that came while agentd itself was not running.
	catchUpUntil time.Duration

	diagnostics
}

var _ state.Speaker = (*Detector)(nil)

// NewDetector returns a Detector that uses the chosen monitor, or under Auto the best for each reply.
// The player's reports count under every choice but None.
func NewDetector(choice Monitor) *Detector {
	return &Detector{
		choice:      choice,
		blindTail:   DefaultBlindTail,
		monitors:    [...]monitorState{{monitor: Pulse}, {monitor: Tap}, {monitor: ALSA}},
		diagnostics: diagnostics{inUse: None},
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
	catchingUp := d.catchingUp(now)
	for i := range d.monitors {
		if m := &d.monitors[i]; m.monitor == o.Monitor {
			if o.Sign == Ready && !m.ready && m.monitor != ALSA {
				d.unheard = "" // The new monitor may hear the next reply.
			}
			// A sound server is recorded only during a turn.
			m.observe(now, o, !catchingUp && (m.monitor == Tap || d.reply.open))
			if !d.reply.open {
				m.forget(now)
			}
		}
	}
}

// catchingUp reports whether agentd has just been held up. Its timer may then fire before the levels that came meanwhile are read.
// A device that is always late gets no second wait in a row, so that it still hears silence.
func (d *Detector) catchingUp(now time.Duration) bool {
	if due := d.reply.verdict.Recheck; d.reply.open && now-levelDelay > due && due > d.catchUpUntil {
		d.catchUpUntil = now + levelDelay
	}
	return now < d.catchUpUntil
}

// Present returns the observations that tell a new Detector which monitors are ready and which streams are open.
func (d *Detector) Present(now time.Duration) []Observation {
	var present []Observation
	for _, m := range d.monitors {
		if m.ready {
			present = append(present, Observation{Monitor: m.monitor, Sign: Ready})
		}
		for _, s := range m.streams {
			if !s.closed() {
				present = append(present, Observation{Monitor: m.monitor, Sign: Opened, Stream: s.id, Age: min(now-s.openedAt, UnknownAge), Timed: s.timed})
			}
		}
	}
	return present
}

// Begin implements state.Speaker.
func (d *Detector) Begin(now time.Duration, said state.Reply) {
	last, h := d.reply, d.attribute(now)
	d.reply = reply{Reply: said, open: true, from: now, verdict: state.Verdict{Recheck: state.Never}}
	d.player.begin(now, last.open)
	if r := &d.reply; last.open && h.rank > earlierSpeech && h.quiet(now, false) < briefGap {
		r.continued, r.from, r.tailUntil, r.stream = true, last.from, now, last.stream
		if last.complete() && !last.Interrupted {
			r.tailUntil = max(now, max(h.onset(), last.tailUntil)+last.length())
		}
		return
	}
	for i := range d.monitors {
		d.monitors[i].forget(now)
	}
}

// Player implements state.Speaker.
func (d *Detector) Player(now time.Duration, report state.Input) {
	d.resumeForPlayer(now, report)
	r := &d.reply
	age := now - r.BeganAt
	unplayed := age < earlyStart || age < longestChime && d.attribute(now).rank == nothing && d.waitingMonitor(now) != nil
	if !r.underWay() && r.verdict.EndedBy == state.ByServer && now-r.DoneAt < resumeWindow {
		d.player.reliable = true // The last reply should have waited for this report.
	}
	d.player.report(now, report, r, !r.underWay() || !r.complete() && unplayed)
}

// Judge implements state.Speaker.
func (d *Detector) Judge(now time.Duration, said state.Reply) state.Verdict {
	r := &d.reply
	if said.Done && !r.Done && said.DoneAt == r.BeganAt && !r.continued {
		r.from -= min(said.Length, longPause) // speaking=false arrived before speaking=true, so what has been playing meanwhile is the reply.
	}
	r.Reply = said
	if d.catchingUp(now) {
		r.verdict.Recheck = d.catchUpUntil
		return r.verdict
	}
	h := d.attribute(now)
	if h.rank != nothing {
		r.stream, r.heardAt, r.delay = h.stream, h.lastSound(), max(0, r.delayOf(&h))
	}
	before := r.verdict
	r.verdict = d.decide(now, &h)
	switch {
	case before.Hearing == state.Stopped && r.verdict.Speaking():
		r.resumed = true
		d.resumed++
	case before.Speaking() && !r.verdict.Speaking():
		r.stoppedAt = now
		d.noteEnd(now, r.verdict.EndedBy)
		if r.verdict.EndedBy != state.ByPlayer {
			r.verdict = r.stayStopped(now, &h)
		}
	}
	if before.Hearing <= state.Paused && !r.underWay() {
		d.player.end(r.Interrupted)
	}
	return r.verdict
}

// End implements state.Speaker.
func (d *Detector) End(now time.Duration, by state.EndedBy) {
	r, h := &d.reply, d.attribute(now)
	if r.verdict.Speaking() {
		d.noteEnd(now, by)
	}
	if r.underWay() {
		d.player.end(r.Interrupted)
	}
	r.open = false
	if h.rank <= earlierSpeech {
		return
	}
	for len(h.segments) > 1 && h.last().from > r.stoppedAt+trailingSilence {
		h.segments = h.segments[:len(h.segments)-1] // It did not resume the reply, so it is no part of it.
	}
	h.stream.repliedUntil = h.lastSound()
	if r.complete() && !r.Interrupted && !r.continued && by != state.ByNoAudio {
		d.learned, d.floor, d.loudness = d.trustOf(r), h.stream.floor, h.last().peak
		d.learned.learn(r.summarize(&h))
	}
}

// Level is the reply's highest level since the last call, if more of it has been played. Music beside it does not count.
// Queued sound is given a little early, so that the LEDs' next frame is in step with the voice.
func (d *Detector) Level(now time.Duration) (peak float32, played bool) {
	if r := &d.reply; r.open && r.verdict.Speaking() && r.stream != nil {
		return r.stream.level(now + 2*tick)
	}
	return 0, false
}
