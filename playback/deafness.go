package playback

import (
	"slices"
	"time"

	"agentd/protocol"
	"agentd/state"
)

// This file tells which monitors miss replies, and why.

// deafAfter is how many replies in a row a monitor may miss before it is no longer waited for.
const deafAfter = 3

// replyCounts counts the replies that a monitor did and did not hear.
type replyCounts struct {
	heard, missed, missedInARow int
}

func (c *replyCounts) count(heard bool) {
	if heard {
		c.heard++
		c.missedInARow = 0
	} else {
		c.missed++
		c.missedInARow++
	}
}

func (c *replyCounts) deaf() bool { return c.missedInARow >= deafAfter }

func (c *replyCounts) status(monitor Monitor, ready bool, streams int) protocol.MonitorStatus {
	return protocol.MonitorStatus{Monitor: monitor, Ready: ready, Streams: streams, Heard: c.heard, Missed: c.missed, Deaf: c.deaf()}
}

// noteEnd records, once for each reply, which monitors heard it.
func (d *Detector) noteEnd(now time.Duration, by state.EndedBy) {
	r, p := &d.reply, &d.player
	d.noteUnheard(by)
	// A reply that was cut short may never have been played, so missing it is no fault.
	for i := range d.monitors {
		m := &d.monitors[i]
		if heard := m.attribute(now, r).rank != nothing; d.available(m) && (heard && m.counts.missedInARow > 0 || !r.counted && (heard || !r.Interrupted)) {
			m.counts.count(heard)
		}
	}
	p.reported = p.reported || p.ended(r)
	if !r.counted && (p.reported || d.choice == Player && !r.Interrupted) {
		p.counts.count(p.reported)
	}
	p.reliable, r.counted = p.reported || p.reliable && r.Interrupted, true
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
	if d.stateOf(ALSA).openStreams() > 0 && d.stateOf(Tap).openStreams() == 0 {
		cause = CardHeld
	}
	// A reply without sound may have had none, but only a monitor that has heard more than setup's sentence shows that.
	proven := d.player.counts.heard > 0 || slices.ContainsFunc(d.monitors[:], func(m monitorState) bool { return m.counts.heard > 1 })
	switch {
	case d.choice != Auto:
	case d.why == whyNothing && d.stateOf(Tap).openStreams() > 0: // The tap works, but music hid the reply.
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
