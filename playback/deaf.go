package playback

import (
	"slices"

	"agentd/state"
)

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

// noteUnheard takes how a reply ended.
func (d *Detector) noteUnheard(by state.EndedBy) {
	cause := NoMonitor
	if len(d.ear(ALSA).streams) > 0 && len(d.ear(Tap).streams) == 0 {
		cause = CardHeld
	}
	// One reply without sound may have had none, unless no reply has ever had any.
	everHeard := d.player.tally.heard > 0 || slices.ContainsFunc(d.ears[:], func(e ear) bool { return e.tally.heard > 0 })
	switch {
	case d.choice != Auto:
	case d.why == whyNothing && len(d.ear(Tap).streams) > 0: // the tap works, but music hid the reply
	case d.why == whyNothing, d.why == whyHeld, by == state.ByNoAudio && (!everHeard || cause == CardHeld):
		d.unheard = cause
	case d.why != whyWaiting:
		d.unheard = ""
	}
}

func (d *Detector) ear(monitor Monitor) *ear {
	return &d.ears[slices.IndexFunc(d.ears[:], func(e ear) bool { return e.monitor == monitor })]
}

// Deaf lists the monitors that have heard nothing of the last few replies.
// Under Auto it is empty while some other evidence works, since they are then not needed.
func (d *Detector) Deaf() []Monitor {
	if d.choice == Player && d.player.tally.deaf() {
		return []Monitor{Player}
	}
	if d.choice == Auto && d.player.reliable {
		return nil
	}
	var deaf []Monitor
	for i := range d.ears {
		switch e := &d.ears[i]; {
		case !d.onDuty(e):
		case e.tally.deaf():
			deaf = append(deaf, e.monitor)
		case e.tally.heard > 0:
			return nil
		}
	}
	return deaf
}
