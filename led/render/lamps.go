package render

import (
	"slices"
	"time"

	"agentd/light"
	"agentd/state"
)

// Lamp is the one thing that an LED of its own shows: a state.State, MutedLamp or ErrorLamp.
type Lamp string

// The lamps that are not states.
const (
	MutedLamp Lamp = "muted"
	ErrorLamp Lamp = "error"
)

// drawLamps lights each lamp steadily while what it stands for holds.
func (a *Animator) drawLamps(now time.Duration) (holds time.Duration) {
	signal := a.lampSignal(now)
	blink := signal.at(now-signal.since, 1, -1)
	for i, lamp := range a.layout.Lamps {
		shown, level := signal, blink.level
		switch {
		case a.lampOn(now, lamp):
			shown, level = layer{private: lamp == MutedLamp || lamp == Lamp(state.Listening)}, 1
		case lamp == MutedLamp:
			level = 0 // It never says muted when the microphone is live.
		}
		a.frame[i] = a.pixel(light.Color(White), level, a.gain(shown))
	}
	return blink.holds
}

func (a *Animator) lampOn(now time.Duration, lamp Lamp) bool {
	switch lamp {
	case MutedLamp:
		return a.scene.Muted
	case Lamp(state.Listening):
		return a.scene.Listening || a.scene.State == state.Listening
	case ErrorLamp:
		return a.flash.showing(now)
	case Lamp(state.Offline):
		return a.showsOffline(now)
	}
	return lamp == Lamp(a.scene.State)
}

// lampSignal is how the other lamps blink together for what has no lamp of its own.
// A state is one steady lamp, so short blinks of all of them cannot be taken for one.
func (a *Animator) lampSignal(now time.Duration) layer {
	lacks := func(lamp Lamp) bool { return !slices.Contains(a.layout.Lamps, lamp) }
	blinks := func(look Look, pattern Pattern) Look {
		if look.Pattern != Off {
			look.Pattern = pattern
		}
		return look
	}
	switch {
	case a.flash.showing(now) && lacks(ErrorLamp):
		return layer{Look: blinks(a.theme.Error, Blink), since: a.flash.from}
	case a.scene.State.Busy():
	case a.scene.Muted && lacks(MutedLamp):
		return layer{Look: blinks(a.theme.Muted, Dots), since: a.mutedSince, private: true}
	case a.showsOffline(now) && lacks(Lamp(state.Offline)):
		return layer{Look: blinks(a.theme.Offline, Beacon), since: a.stateSince + OfflineDelay}
	}
	return layer{Look: Look{Pattern: Off}}
}
