package playback

import (
	"math"

	"agentd/protocol"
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
	if h := &d.habits; len(h.pauses) > 0 {
		status.Learned = protocol.Learned{
			Replies: len(h.pauses), DelayMS: h.delay.Milliseconds(), BiasMS: h.bias.Milliseconds(),
			FloorDBFS: int(math.Round(decibels(h.floor))), LoudnessDBFS: int(math.Round(decibels(h.loudness))),
		}
	}
	status.Monitors = append(status.Monitors, d.player.tally.status(Player, d.player.reliable, 0))
	for _, e := range d.ears {
		if d.uses(e.monitor) {
			status.Monitors = append(status.Monitors, e.tally.status(e.monitor, e.ready, len(e.streams)))
		}
	}
	return status
}

func (t *tally) status(monitor Monitor, ready bool, streams int) protocol.MonitorStatus {
	return protocol.MonitorStatus{Monitor: monitor, Ready: ready, Streams: streams, Heard: t.heard, Missed: t.missed, Deaf: t.deaf()}
}

// InUse is Status's Monitor alone.
func (d *Detector) InUse() Monitor { return d.inUse }

// Level is the open reply's highest level since the last call, if more of it has been played. Music beside it does not count.
func (d *Detector) Level() (peak float32, played bool) {
	if !d.reply.open {
		return 0, false
	}
	if _, lead := d.witness(); lead != nil {
		peak, played = lead.loudest, lead.hasLoudest
		lead.loudest, lead.hasLoudest = 0, false
	}
	return peak, played
}
