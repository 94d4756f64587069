package playback

import (
	"math"

	"agentd/protocol"
)

// Why each kind of evidence is in use.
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

// diagnostics is what the Detector keeps only for its status.
type diagnostics struct {
	inUse Monitor
	why   string
	// unheard is why the last reply could not be heard, until that may have changed.
	unheard Unheard
	// resumed counts the ends that proved too early.
	resumed int
	// learned is the source of the last reply that was heard, and floor and loudness are that reply's.
	learned         *trust
	floor, loudness float32
}

func (d *Detector) learnedStatus() protocol.Learned {
	t, best := d.learned, 0
	for i, fit := range t.fits {
		if fit.weight > t.fits[best].weight && t.replies[len(t.replies)-1].forecasts[i].base != 0 {
			best = i
		}
	}
	return protocol.Learned{
		Replies: len(t.replies), DelayMS: int64(quantile(t.replies, 0.5, func(r summary) float64 { return float64(r.delay.Milliseconds()) })),
		BiasMS: int64(math.Round(1000 * t.fits[length].bias)), Estimate: t.reasonFor(best), PauseMS: t.longestPause(&summary{}, pauseCeiling).Milliseconds(),
		FloorDBFS: int(math.Round(decibels(d.floor))), LoudnessDBFS: int(math.Round(decibels(d.loudness))),
	}
}

// Status says which evidence is in use and why, what has been learned, and how each chosen monitor is doing.
func (d *Detector) Status() protocol.PlaybackStatus {
	status := protocol.PlaybackStatus{Monitor: d.inUse, Why: d.why, Resumed: d.resumed, Monitors: []protocol.MonitorStatus{}}
	if d.choice == None {
		status.Why = whyOff
		return status
	}
	if d.why == "" {
		status.Why = "there has been no reply yet"
	}
	if d.learned != nil {
		status.Learned = d.learnedStatus()
	}
	status.Monitors = append(status.Monitors, d.player.counts.status(Player, d.player.reliable, 0))
	for _, m := range d.monitors {
		if d.uses(m.monitor) {
			status.Monitors = append(status.Monitors, m.counts.status(m.monitor, m.ready, m.openStreams()))
		}
	}
	return status
}

// InUse is Status's Monitor alone.
func (d *Detector) InUse() Monitor { return d.inUse }
