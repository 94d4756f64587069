package playback

import "math"

// Status is the detector's part of the daemon's status.
type Status struct {
	// Monitor is the evidence in use for the current or last reply, or None.
	Monitor  Monitor         `json:"monitor"`
	Why      string          `json:"why"`
	Learned  Learned         `json:"learned,omitzero"`
	Monitors []MonitorStatus `json:"monitors"`
}

// Of is one monitor's status. That of a monitor which is not chosen is zero.
func (s Status) Of(monitor Monitor) MonitorStatus {
	for _, m := range s.Monitors {
		if m.Monitor == monitor {
			return m
		}
	}
	return MonitorStatus{}
}

// Learned is what recent replies have shown of the device. It is zero until one has ended in silence.
type Learned struct {
	Replies int `json:"replies"`
	// DelayMS is from the server's true to the start of the audio.
	DelayMS int64 `json:"delay_ms"`
	// BiasMS is how much longer replies sound than the server says. Trailing silence makes it negative.
	BiasMS int64 `json:"bias_ms"`
	// FloorDBFS is what the stream's noise stays under; -100 is digital silence.
	FloorDBFS    int `json:"floor_dbfs"`
	LoudnessDBFS int `json:"loudness_dbfs"`
}

// MonitorStatus is how one monitor is doing.
type MonitorStatus struct {
	Monitor Monitor `json:"monitor"`
	// Ready means for the player that it reported the last reply.
	Ready   bool `json:"ready"`
	Streams int  `json:"streams"`
	// Heard and Missed count replies.
	Heard  int `json:"heard"`
	Missed int `json:"missed"`
	// Deaf is set while it has missed the last few, and is not waited for.
	Deaf bool `json:"deaf"`
}

// Status says which evidence is in use and why, what has been learned, and how each chosen monitor is doing.
func (d *Detector) Status() Status {
	status := Status{Monitor: d.inUse, Why: d.why, Monitors: []MonitorStatus{}}
	if d.choice == None {
		status.Why = whyOff
		return status
	}
	if d.why == "" {
		status.Why = "there has been no reply yet"
	}
	if h := &d.habits; len(h.pauses) > 0 {
		status.Learned = Learned{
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

func (t *tally) status(monitor Monitor, ready bool, streams int) MonitorStatus {
	return MonitorStatus{Monitor: monitor, Ready: ready, Streams: streams, Heard: t.heard, Missed: t.missed, Deaf: t.deaf()}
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
