package playback

import (
	"math"
	"slices"

	"agentd/protocol"
	"agentd/state"
)

// Status says which evidence is in use and why, what has been learned, and how each chosen monitor is doing.
func (d *Detector) Status() protocol.PlaybackStatus {
	status := protocol.PlaybackStatus{Monitor: d.inUse, Why: d.why, Monitors: []protocol.MonitorStatus{}}
	if d.choice == None {
		status.Why = whyOff
		return status
	}
	if d.why == "" {
		status.Why = "there has been no reply yet"
	}
	if c := &d.calibration; len(c.pauses) > 0 {
		status.Learned = protocol.Learned{
			Replies: len(c.pauses), DelayMS: c.delay.Milliseconds(), BiasMS: c.bias.Milliseconds(),
			FloorDBFS: int(math.Round(decibels(c.floor))), LoudnessDBFS: int(math.Round(decibels(c.loudness))),
		}
	}
	status.Monitors = append(status.Monitors, d.player.counts.status(Player, d.player.reliable, 0))
	for _, m := range d.monitors {
		if d.uses(m.monitor) {
			status.Monitors = append(status.Monitors, m.counts.status(m.monitor, m.ready, len(m.streams)))
		}
	}
	return status
}

// InUse is Status's Monitor alone.
func (d *Detector) InUse() Monitor { return d.inUse }

// Level is the open reply's highest level since the last call, if more of it has been played. Music beside it does not count.
func (d *Detector) Level() (peak float32, played bool) {
	if !d.reply.open {
		return 0, false
	}
	if _, replyStream := d.bestMonitor(); replyStream != nil {
		peak, played = replyStream.loudest, replyStream.hasLoudest
		replyStream.loudest, replyStream.hasLoudest = 0, false
	}
	return peak, played
}

// Unheard is why no monitor heard a reply.
type Unheard string

// The causes.
const (
	// NoMonitor means that nothing reports the sound, or that the app plays where no monitor listens.
	NoMonitor Unheard = "no monitor"
	// CardHeld means that a program holds the sound card open, and does not play through the tap.
	CardHeld Unheard = "card held"
)

// Unheard is why the last reply was not heard under Auto. It is empty if it was, or if a new monitor has come since.
func (d *Detector) Unheard() Unheard { return d.unheard }

// noteUnheard updates Unheard when a reply ends.
func (d *Detector) noteUnheard(by state.EndedBy) {
	cause := NoMonitor
	if len(d.stateOf(ALSA).streams) > 0 && len(d.stateOf(Tap).streams) == 0 {
		cause = CardHeld
	}
	// A reply without sound may have had none, but only a monitor that has heard more than setup's sentence shows that.
	proven := d.player.counts.heard > 0 || slices.ContainsFunc(d.monitors[:], func(m monitorState) bool { return m.counts.heard > 1 })
	switch {
	case d.choice != Auto:
	case d.why == whyNothing && len(d.stateOf(Tap).streams) > 0: // The tap works, but music hid the reply.
	case d.why == whyNothing, d.why == whyHeld, by == state.ByNoAudio && (!proven || cause == CardHeld):
		d.unheard = cause
	case d.why != whyWaiting:
		d.unheard = ""
	}
}

func (d *Detector) stateOf(monitor Monitor) *monitorState {
	return &d.monitors[slices.IndexFunc(d.monitors[:], func(m monitorState) bool { return m.monitor == monitor })]
}

// Deaf lists the monitors that have heard nothing of the last few replies.
// Under Auto it is empty while some other evidence works, since they are then not needed.
func (d *Detector) Deaf() []Monitor {
	if d.choice == Player && d.player.counts.deaf() {
		return []Monitor{Player}
	}
	if d.choice == Auto && d.player.reliable {
		return nil
	}
	var deaf []Monitor
	for i := range d.monitors {
		switch m := &d.monitors[i]; {
		case !d.available(m):
		case m.counts.deaf():
			deaf = append(deaf, m.monitor)
		case m.counts.heard > 0:
			return nil
		}
	}
	return deaf
}
