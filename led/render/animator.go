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

// Glows reports whether the LEDs can show an idle glow that does not look like a state.
func (l Layout) Glows() bool { return l.Color && l.Dim }

const (
	// OfflineDelay keeps a brief loss of the link from showing.
	OfflineDelay = 2 * time.Second
	// FadeTime is how long the last picture lingers in the next.
	FadeTime = 120 * time.Millisecond
	// fadeShare is the last picture's share of the light in the first frame of the next.
	// The eye sees it as 40%, yet the new state is unmistakable.
	fadeShare = 0.125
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

	frame     Frame
	fading    Frame
	fadeUntil time.Duration
	// fresh is set from a change of state until its first frame.
	fresh bool
}

// New returns an Animator that shows idle.
func New(theme Theme, layout Layout) *Animator {
	return &Animator{
		theme:  theme,
		layout: layout,
		scene:  Scene{State: state.Idle, Light: light.Default()},
		frame:  make(Frame, layout.Count),
		fading: make(Frame, layout.Count),
	}
}

// Show changes the scene.
func (a *Animator) Show(now time.Duration, scene Scene) {
	if scene == a.scene {
		return
	}
	if scene.State != a.scene.State {
		a.stateSince, a.fresh = now, scene.State.Busy()
		if scene.State.Busy() {
			a.flash.giveWay(now)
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
	copy(a.fading, a.frame)
	if a.fading.Lit() && a.layout.Dim && a.layout.Lamps == nil {
		a.fadeUntil = now + FadeTime
	}
}

// sameGlow leaves brightness out, so that dragging its slider does not restart the effect.
func sameGlow(a, b light.Settings) bool {
	a.Brightness = b.Brightness
	return a == b
}

// SetDim corrects the layout, once the LEDs have said whether they can dim.
func (a *Animator) SetDim(dim bool) { a.layout.Dim, a.fadeUntil = dim, 0 }

// Flash shows an error for a moment.
func (a *Animator) Flash(now time.Duration) { a.flash.start(now, a.theme.Error.Period) }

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
		share := fadeShare * float32(left) / float32(FadeTime)
		for i, old := range a.fading {
			a.frame[i] = a.frame[i].mix(old, share)
		}
		holds = min(holds, Step, left)
	}
	if a.fresh && a.layout.Dim && slices.Equal(a.frame, a.fading) {
		// The state starts on the very picture that was showing, such as a glow of its colour: dip, so that it is seen.
		for i := range a.frame {
			a.frame[i] = a.frame[i].mix(Pixel{}, 0.4)
		}
		holds = min(holds, Step)
	}
	a.fresh = false
	return a.frame, min(holds, a.flash.changesIn(now), a.offlineIn(now))
}

// offlineIn is how long until offline starts to show, or Never.
func (a *Animator) offlineIn(now time.Duration) time.Duration {
	if wait := a.stateSince + OfflineDelay - now; a.scene.State == state.Offline && wait > 0 {
		return wait
	}
	return Never
}

func (a *Animator) showsOffline(now time.Duration) bool {
	return a.scene.State == state.Offline && a.offlineIn(now) == Never
}
