package state

import "time"

// Timer is one of the agent's countdowns.
type Timer struct {
	ID string
	// Name is something that a person said.
	Name string
	// Left is as of the Input or the Indicators that carry it.
	Total, Left     time.Duration
	Paused, Ringing bool
}

// After is the timer once that much more time has passed.
func (t Timer) After(elapsed time.Duration) Timer {
	if !t.Paused {
		t.Left = max(0, t.Left-elapsed)
	}
	return t
}

// Volume is the speaker's.
type Volume struct {
	// Value is from 0 to 1.
	Value float32
	Muted bool
}

// Notice is a picture that a program has asked for. What it leaves unset comes from the theme's look of that ID, if there is one.
type Notice struct {
	ID       string
	Pattern  string
	Color    [3]uint8
	HasColor bool
	// Progress is from 0 to 1.
	Progress    float32
	HasProgress bool
	// Lasts is zero for a notice that stays until it is cleared.
	Lasts    time.Duration
	Priority int
}

// Indicators is what the device shows besides its state.
type Indicators struct {
	// Timer is one that rings, or else the running one nearest its end, or else a paused one. Timers counts them all.
	Timer  Timer
	Timers int
	// Next is the running timer nearest its end, even while another rings. Its ID is empty if there is none.
	Next Timer
	// Volume is the latest. VolumeChanges counts the times that it has changed since it was first known,
	// and the requests to change it, so that a press at either end of the range gets an answer too.
	Volume        Volume
	VolumeKnown   bool
	VolumeChanges uint64
	// Notice is the one with the highest priority. Its ID is empty if there is none.
	Notice Notice
	// NoticeAge is how long ago a program asked for it.
	NoticeAge time.Duration
	// Version rises with each change of the above, apart from a timer's counting down and a notice's ageing.
	Version uint64
}
