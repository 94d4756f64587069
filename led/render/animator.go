package render

import (
	"cmp"
	"slices"
	"time"

	"agentd/light"
	"agentd/state"
)

// Scene is everything that decides the picture, apart from time, loudness and passing errors.
type Scene struct {
	State state.State
	// Listening says that some source's microphone is open, whatever the state.
	Listening bool
	Muted     bool
	Light     light.Settings
	// Indicators is as of the moment at which the scene is shown.
	Indicators state.Indicators
}

// Layout describes the LEDs.
type Layout struct {
	Count int
	// Rotation is the LED on which patterns start.
	Rotation int
	// Brightness scales all light, from 0 to 1.
	Brightness float32
	// Color is false for LEDs of one colour, and Dim for those that are only on or off.
	Color, Dim bool
	// Lamps, if any, gives each LED one thing to show.
	Lamps []Lamp
}

// Lamp is the one thing that an LED of its own shows: a state.State, MutedLamp or ErrorLamp.
type Lamp string

// The lamps that are not states.
const (
	MutedLamp Lamp = "muted"
	ErrorLamp Lamp = "error"
)

// Glows reports whether the LEDs can show an idle glow that does not look like a state.
func (l Layout) Glows() bool { return l.Color && l.Dim }

const (
	// OfflineDelay keeps a brief loss of the link from showing.
	OfflineDelay = 2 * time.Second
	// fadeTime is how long the last picture lingers in the next.
	fadeTime = 120 * time.Millisecond
	// fadeShare is the last picture's share of the light in the first frame of the next.
	// The eye sees it as 40%, yet the new state is unmistakable.
	fadeShare = 0.125

	// privacyGain is the least light at which listening and muted show, whatever the brightness.
	privacyGain = 0.1
	// privacyFloor is the perceived level that gives half the light. Dimmed to privacyGain, they sink no lower.
	privacyFloor = 0.73
)

// Animator draws a Scene over time. Times are monotonic, from any origin. It does not allocate after New.
type Animator struct {
	theme  Theme
	layout Layout

	scene      Scene
	stateSince time.Duration
	mutedSince time.Duration
	glowSince  time.Duration
	flash      flash
	voice      voice
	layers     []layer

	frame     Frame
	fading    Frame
	fadeUntil time.Duration
	// fresh is set from a change of state until its first frame.
	fresh bool
}

// New returns an Animator that shows idle.
func New(theme Theme, layout Layout) *Animator {
	a := &Animator{
		theme:  theme,
		layout: layout,
		scene:  Scene{State: state.Idle, Light: light.Default()},
		frame:  make(Frame, layout.Count),
		fading: make(Frame, layout.Count),
	}
	a.updateLayers()
	return a
}

// Show changes the scene.
func (a *Animator) Show(now time.Duration, scene Scene) {
	if scene == a.scene {
		return
	}
	if scene.State != a.scene.State {
		a.stateSince, a.fresh = now, scene.State.Busy()
		if scene.State.Busy() {
			a.flash.postpone(now)
			a.voice.begin(now)
		}
	}
	if scene.Muted != a.scene.Muted || a.scene.State.Busy() {
		a.mutedSince = now
	}
	if scene.State != a.scene.State || scene.Muted != a.scene.Muted || !sameGlow(scene.Light, a.scene.Light) {
		a.glowSince = now
	}
	a.scene = scene
	a.updateLayers()
	copy(a.fading, a.frame)
	if a.fading.Lit() && a.layout.Dim && a.layout.Lamps == nil {
		a.fadeUntil = now + fadeTime
	}
}

// sameGlow leaves brightness out, so that dragging its slider does not restart the effect.
func sameGlow(a, b light.Settings) bool {
	a.Brightness = b.Brightness
	return a == b
}

// SetDim corrects the layout, once the LEDs have said whether they can dim.
func (a *Animator) SetDim(dim bool) {
	a.layout.Dim, a.fadeUntil = dim, 0
	a.updateLayers()
}

// Flash shows an error for a moment.
func (a *Animator) Flash(now time.Duration) {
	a.flash.start(now, a.theme.Error.Period)
	a.updateLayers()
}

// Hear takes the peak of the reply's latest audio, from 0 to 1.
func (a *Animator) Hear(now time.Duration, peak float32) { a.voice.hear(now, peak) }

// Draw returns the frame for now, which is valid until the next Draw, and how long it holds (or Never).
func (a *Animator) Draw(now time.Duration) (frame Frame, holds time.Duration) {
	if a.layout.Lamps != nil {
		holds = a.drawLamps(now)
	} else {
		holds = a.drawPixels(now)
	}
	if left := a.fadeUntil - now; left > 0 {
		share := fadeShare * float32(left) / float32(fadeTime)
		for i, old := range a.fading {
			a.frame[i] = a.frame[i].mix(old, share)
		}
		holds = min(holds, step, left)
	}
	if a.fresh && a.layout.Dim && slices.Equal(a.frame, a.fading) {
		// The new state's first frame equals the last one, as after a glow of its colour. Dim it, so that the change is seen.
		for i := range a.frame {
			a.frame[i] = a.frame[i].mix(Pixel{}, 0.4)
		}
		holds = min(holds, step)
	}
	a.fresh = false
	for i := range a.layers {
		holds = min(holds, a.layers[i].changesIn(now))
	}
	return a.frame, holds
}

// top returns the highest active layer. A layer that could blink all the lamps is left out if it has a lamp of its own.
func (a *Animator) top(now time.Duration) (top layer) {
	for i := range a.layers {
		l := &a.layers[i]
		hasLamp := l.allLamps != "" && slices.Contains(a.layout.Lamps, l.lamp)
		if l.active(now) && l.priority > top.priority && !hasLamp {
			top = *l
		}
	}
	return top
}

// drawPixels draws the highest layer, and over it the marks of the layers that it covers.
func (a *Animator) drawPixels(now time.Duration) (holds time.Duration) {
	top, count := a.top(now), a.layout.Count
	for i := range a.layers {
		// A single LED has no room for a mark, so the marked layer replaces a picture that can hardly be seen.
		if l := &a.layers[i]; count == 1 && l.mark != nil && l.active(now) && (top.Pattern == Off || a.gain(&top) < privacyGain) {
			top = *l
		}
	}
	voice := a.voice.at(now)
	if !a.layout.Dim {
		// Without dimming, a long loud word would look like listening.
		top.Pattern, voice = top.Pattern.Switched(), -1
	}
	gain := a.gain(&top)
	if top.Pattern == Off || gain == 0 || top.Color == (light.Color{}) {
		top.Pattern, top.floor = Off, 0
	}
	if top.private && top.floor > 0 && a.layout.Dim {
		// A dimmer signal moves less, so that it never sinks out of sight.
		top.floor = max(top.floor, privacyFloor*(1-(gain-privacyGain)))
	}
	motion := top.at(now-top.from, count, voice)
	for i := range count {
		level := top.floor + (1-top.floor)*top.shape(motion, i, count)
		a.frame[(i+a.layout.Rotation)%count] = a.pixel(top.Color, level, gain)
	}
	for i := range a.layers {
		if l := &a.layers[i]; count > 1 && l.mark != nil && l.active(now) && l.Look != top.Look {
			for _, place := range l.mark(count) {
				a.frame[(place+a.layout.Rotation)%count] = a.pixel(l.Color, 1, a.gain(l))
			}
		}
	}
	return motion.holds
}

// drawLamps lights the lamp of each active layer. The other lamps blink together for a highest layer that has no lamp.
// A state is a steady lamp, so short blinks of all of them cannot be taken for one.
func (a *Animator) drawLamps(now time.Duration) (holds time.Duration) {
	top := a.top(now)
	if top.Pattern != Off {
		top.Pattern = cmp.Or(top.allLamps, Off)
	}
	blink := top.at(now-top.from, 1, -1)
	for i, lamp := range a.layout.Lamps {
		// The muted lamp does not join in, since it must never be lit while the microphone is live.
		a.frame[i] = a.pixel(white, choose(lamp == MutedLamp, 0, blink.level), a.gain(&top))
		for j := range a.layers {
			if l := &a.layers[j]; l.lamp == lamp && l.active(now) {
				a.frame[i] = a.pixel(white, 1, a.gain(l))
			}
		}
	}
	return blink.holds
}

func (a *Animator) gain(l *layer) float32 {
	gain := a.layout.Brightness * float32(a.scene.Light.Brightness) / 255
	if l.private {
		return max(gain, privacyGain)
	}
	return gain
}

func (a *Animator) pixel(color light.Color, level, gain float32) Pixel {
	if !a.layout.Color {
		color = white
	}
	if !a.layout.Dim {
		return switched(color, level, gain)
	}
	return dimmed(color, level, gain)
}
