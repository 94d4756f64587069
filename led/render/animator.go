package render

import (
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

func (l Layout) strip() bool { return l.Lamps == nil && l.Count > 1 }

func (l Layout) single() bool { return l.Lamps == nil && l.Count == 1 }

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

// Animator draws a Scene over time. Times are monotonic, from any origin. Only a change of theme allocates.
type Animator struct {
	themes   func(name string) Theme
	theme    Theme
	reserved reserved
	layout   Layout

	scene      Scene
	stateSince time.Duration
	mutedSince time.Duration
	glowSince  time.Duration
	times      indicatorTimes
	flash      flash
	voice      voice
	talker     talker
	layers     []layer

	frame     Frame
	fading    Frame
	fadeUntil time.Duration
	// voiceDueAt is when a level may next bring a frame. It is Never if the picture does not follow the voice.
	voiceDueAt time.Duration
	// fresh is set from a change of state until its first frame.
	fresh bool
}

// New returns an Animator that shows idle. themes gives the theme for a scene's Light.Theme, which may be empty.
func New(themes func(name string) Theme, layout Layout) *Animator {
	a := &Animator{
		themes: themes,
		layout: layout,
		scene:  Scene{State: state.Idle, Light: light.Default()},
		frame:  make(Frame, layout.Count),
		fading: make(Frame, layout.Count),

		voiceDueAt: Never,
	}
	a.setTheme("")
	a.updateLayers()
	return a
}

func (a *Animator) setTheme(name string) {
	a.theme = a.themes(name)
	a.reserve()
}

// reserve goes by the light that these LEDs give, since those that are only on or off round each colour.
func (a *Animator) reserve() {
	shown := func(look *Look) tint { return tintOf(a.pixel(fullStrength(look.Color), 1, 1)) }
	a.reserved = reserved{listening: shown(&a.theme.Listening), muted: shown(&a.theme.Muted)}
}

// Show changes the scene.
func (a *Animator) Show(now time.Duration, scene Scene) {
	was := a.scene
	a.times.update(now, was.Indicators, scene.Indicators)
	if scene == was {
		return
	}
	if scene.State != was.State {
		a.stateSince, a.fresh = now, scene.State.Busy()
		if scene.State.Busy() {
			a.flash.postpone(now)
			a.voice.begin(now)
		}
	}
	if scene.Muted != was.Muted || was.State.Busy() && !scene.State.Busy() {
		a.mutedSince = now
	}
	if scene.State != was.State || scene.Muted != was.Muted || !sameGlow(scene.Light, was.Light) {
		a.glowSince = now
	}
	if scene.Light.Theme != was.Light.Theme {
		a.setTheme(scene.Light.Theme)
	}
	a.scene = scene
	if !a.Points() {
		a.talker = talker{}
	}
	a.updateLayers()
	// Indicators change without a fade, which would cost frames and could blend into a reserved colour.
	if was.Indicators = scene.Indicators; scene == was {
		return
	}
	copy(a.fading, a.frame)
	if a.fading.Lit() && a.layout.Dim && a.layout.Lamps == nil {
		a.fadeUntil = now + fadeTime
	}
}

// sameGlow leaves brightness out, so that dragging its slider does not restart the effect.
func sameGlow(a, b light.Settings) bool {
	return a.On == b.On && a.Color == b.Color && a.Effect == b.Effect
}

// SetLayout corrects the layout, once the LEDs have said what they can do. They may not be more than New was given.
func (a *Animator) SetLayout(layout Layout) {
	a.layout, a.fadeUntil, a.talker = layout, 0, talker{}
	a.frame, a.fading = a.frame[:layout.Count], a.fading[:layout.Count]
	a.reserve()
	a.updateLayers()
}

// Flash shows an error for a moment.
func (a *Animator) Flash(now time.Duration) {
	a.flash.start(now, a.theme.Error.Period)
	a.updateLayers()
}

// Hear takes the peak of the reply's latest audio, from 0 to 1. It reports whether to draw the next frame now.
func (a *Animator) Hear(now time.Duration, peak float32) (draw bool) {
	a.voice.hear(now, peak)
	return a.voice.frequent && now >= a.voiceDueAt
}

// Draw returns the frame for now, which is valid until the next Draw, and how long it holds (or Never).
func (a *Animator) Draw(now time.Duration) (frame Frame, holds time.Duration) {
	a.voiceDueAt = Never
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
