package render

import (
	"time"

	"agentd/light"
	"agentd/state"
)

const (
	// privacyGain is the least light at which listening and muted show, whatever the brightness.
	privacyGain = 0.1
	// privacyFloor is the perceived level that gives half the light. Dimmed to privacyGain, they sink no lower.
	privacyFloor = 0.73

	// The perceived level under which each kind of picture does not sink.
	listeningFloor = 0.45
	busyFloor      = 0.2
	standbyFloor   = 0.15
)

// layer is a look, and how it is shown.
type layer struct {
	Look
	since time.Duration
	floor float32
	// private is set for the privacy signals.
	private bool
}

// top picks what to show, by priority, so that no order of events can leave the picture wrong.
func (a *Animator) top(now time.Duration) layer {
	switch {
	case a.flash.showing(now) && a.theme.Error.Pattern != Off:
		flash := layer{Look: a.theme.Error, since: a.flash.from, private: a.scene.State == state.Listening || a.scene.Muted}
		if a.scene.State.Busy() || a.scene.Muted {
			flash.floor = busyFloor
		}
		return flash
	case a.scene.State == state.Listening:
		return layer{Look: a.theme.Listening, since: a.stateSince, floor: listeningFloor, private: true}
	case a.scene.State == state.Thinking:
		return layer{Look: a.theme.Thinking, since: a.stateSince, floor: busyFloor}
	case a.scene.State == state.Speaking:
		return layer{Look: a.theme.Speaking, since: a.stateSince, floor: busyFloor}
	case a.showsOffline(now) && (!a.scene.Muted || a.layout.Count > 1):
		return layer{Look: a.theme.Offline, since: a.stateSince + OfflineDelay, floor: standbyFloor}
	case a.scene.Muted:
		return a.muted()
	case a.scene.Light.On && a.layout.Glows():
		return layer{Look: glow(a.scene.Light), since: a.glowSince}
	}
	return layer{Look: a.theme.Idle, since: a.stateSince}
}

func (a *Animator) muted() layer {
	muted := layer{Look: a.theme.Muted, since: a.mutedSince, private: true}
	if muted.Pattern != Dots || a.layout.Count == 1 {
		muted.floor = listeningFloor
	}
	return muted
}

// glow moves more slowly than any state, so that it is not taken for one.
func glow(settings light.Settings) Look {
	look := Look{Pattern: Solid, Color: settings.Color}
	switch settings.Effect {
	case light.Breathe:
		look.Pattern, look.Period = Breathe, 6*time.Second
	case light.Blink:
		look.Pattern, look.Period = Blink, 2*time.Second
	case light.Spin:
		look.Pattern, look.Period = Spin, 4*time.Second
	case light.Solid:
	}
	return look
}

func (a *Animator) drawPixels(now time.Duration) (holds time.Duration) {
	top, count := a.top(now), a.layout.Count
	listens := a.scene.Listening && a.scene.State != state.Listening
	if listens && count == 1 {
		if top.private = true; top.Pattern == Off {
			top.Look = a.theme.Listening
		}
		if !a.flash.showing(now) {
			top.Color = a.theme.Listening.Color
		}
	}
	if a.scene.Muted && count == 1 && (top.Pattern == Off || a.gain(top) < privacyGain) {
		top = a.muted() // A state that can hardly be seen does not cover muted.
	}
	voice := a.voice.at(now)
	if !a.layout.Dim {
		// Without dimming, a long loud word would look like listening.
		top.Pattern, voice = top.Pattern.Switched(), -1
	}
	gain := a.gain(top)
	if top.Pattern == Off || gain == 0 || top.Color == (light.Color{}) {
		top.Pattern, top.floor = Off, 0
	}
	if top.private && top.floor > 0 && a.layout.Dim {
		// The dimmer the signal, the shallower its motion, so that it never sinks out of sight.
		top.floor = max(top.floor, privacyFloor*(1-(gain-privacyGain)))
	}
	motion := top.at(now-top.since, count, voice)
	for i := range count {
		level := top.floor + (1-top.floor)*top.shape(motion, i, count)
		a.frame[(i+a.layout.Rotation)%count] = a.pixel(top.Color, level, gain)
	}
	if muted := a.muted(); a.scene.Muted && count > 1 && top.Look != muted.Look {
		// Muted keeps one LED, or two opposite ones on a ring, whatever else shows.
		mark := a.pixel(muted.Color, 1, a.gain(muted))
		a.frame[a.layout.Rotation] = mark
		if count >= 8 {
			a.frame[(a.layout.Rotation+count/2)%count] = mark
		}
	}
	if listens && count > 1 {
		mark := a.pixel(a.theme.Listening.Color, 1, a.gain(layer{private: true}))
		if count >= 8 {
			a.frame[(a.layout.Rotation+count/4)%count] = mark
			a.frame[(a.layout.Rotation+count/4+count/2)%count] = mark
		} else {
			a.frame[(a.layout.Rotation+(count+1)/2)%count] = mark
		}
	}
	return motion.holds
}

func (a *Animator) gain(l layer) float32 {
	gain := a.layout.Brightness * float32(a.scene.Light.Brightness) / 255
	if l.private {
		return max(gain, privacyGain)
	}
	return gain
}

func (a *Animator) pixel(color light.Color, level, gain float32) Pixel {
	if !a.layout.Color {
		color = light.Color(White)
	}
	if !a.layout.Dim {
		return switched(color, level, gain)
	}
	return shine(color, level, gain)
}
