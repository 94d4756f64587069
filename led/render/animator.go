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
	layers     []layer

	frame     Frame
	fading    Frame
	fadeUntil time.Duration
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

// SetDim corrects the layout, once the LEDs have said whether they can dim.
func (a *Animator) SetDim(dim bool) {
	a.layout.Dim, a.fadeUntil = dim, 0
	a.reserve()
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

// top returns the highest active layer, or nil. A layer that could blink all the lamps is left out if it has a lamp of its own.
func (a *Animator) top(now time.Duration) (top *layer) {
	for i := range a.layers {
		l := &a.layers[i]
		hasLamp := l.allLamps != "" && slices.Contains(a.layout.Lamps, l.lamp)
		if l.active(now) && !hasLamp && (top == nil || l.priority > top.priority) {
			top = l
		}
	}
	return top
}

// drawPixels draws the highest layer, and over it the marks of the layers that it covers.
func (a *Animator) drawPixels(now time.Duration) (holds time.Duration) {
	top, count := a.top(now), a.layout.Count
	for i := range a.layers {
		// A single LED has no room for a mark, so a private layer replaces a picture that can hardly be seen.
		if l := &a.layers[i]; count == 1 && l.mark != nil && l.private && l.active(now) && (top.Pattern == Off || a.gain(top) < privacyGain) {
			top = l
		}
	}
	holds = a.drawLayer(now, *top)
	if top.yields && a.scene.Muted {
		a.clearBesideMuted()
	}
	for i := range a.layers {
		l := &a.layers[i]
		if count == 1 || l.mark == nil || l == top || !l.active(now) || !l.private && count < ringCount && !top.roomy {
			continue
		}
		for _, place := range l.mark(count) {
			a.frame[(place+a.layout.Rotation)%count] = a.guard(l, a.pixel(l.Color, 1, a.gain(l)))
		}
	}
	return holds
}

// clearBesideMuted darkens the LEDs next to the marks of muted, where their colour would hide a mark.
func (a *Animator) clearBesideMuted() {
	count := a.layout.Count
	for _, place := range mutedMark(count) {
		beside := [...]int{place + 1, place + count - 1}
		// The picture keeps at least one LED.
		for _, i := range beside[:min(max(count-2, 0), len(beside))] {
			if p := &a.frame[(i+a.layout.Rotation)%count]; tintOf(*p).crowds(a.reserved.muted) {
				*p = Pixel{}
			}
		}
	}
}

// drawLayer fills the frame with one layer.
func (a *Animator) drawLayer(now time.Duration, l layer) (holds time.Duration) {
	count, voice, gain := a.layout.Count, a.voice.at(now), a.gain(&l)
	if !a.layout.Dim || l.Pattern == Keyframes && !a.layout.Color {
		// Without dimming, a long loud word would look like listening.
		l.Pattern, voice = l.Pattern.Switched(), -1
	}
	twoColors := peak(l.Color2) > 0 && a.layout.Glows()
	if l.Pattern == Off || gain == 0 || peak(l.Color) == 0 && !twoColors {
		clear(a.frame)
		return Never
	}
	if l.private && l.floor > 0 && a.layout.Dim {
		// A dimmer signal moves less, so that it never sinks out of sight.
		l.floor = max(l.floor, privacyFloor*(1-(gain-privacyGain)))
	}
	motion := l.at(now-l.from, count, voice)
	arcStart, arcCount := a.arcLEDs()
	if l.countdown {
		var lasts time.Duration
		l.arc, lasts = a.timerArc(now, arcCount)
		motion.holds = min(motion.holds, lasts)
	}
	for i := range count {
		color, level := l.Color, l.arc.level(i-arcStart, arcCount)
		switch {
		case l.Pattern == Keyframes:
			own := l.keyframeColor(motion, i, count)
			if level *= float32(peak(own)) / 255; !l.oneColor && peak(own) > 0 {
				color = fullStrength(own)
			}
		case twoColors:
			color, level = blend(l.Color2, l.Color, level*l.shape(motion, i, count)), 1
		default:
			level *= l.shape(motion, i, count)
		}
		a.frame[(i+a.layout.Rotation)%count] = a.guard(&l, a.pixel(color, l.floor+(1-l.floor)*level, gain))
	}
	return motion.holds
}

// arcLEDs gives the LEDs that arcs are drawn on. The mark of muted takes the first, where an arc's last minutes would be.
func (a *Animator) arcLEDs() (start, count int) {
	start = choose(a.scene.Muted && a.layout.strip(), 1, 0)
	return start, a.layout.Count - start
}

func (a *Animator) timerArc(now time.Duration, count int) (arc, time.Duration) {
	timer := a.scene.Indicators.Timer
	if timer.Paused {
		left, _ := timerArc(timer.Left, timer.Total, count)
		return left, Never
	}
	return timerArc(timer.Left-(now-a.times.leftAt), timer.Total, count)
}

func (a *Animator) guard(l *layer, pixel Pixel) Pixel {
	if l.guarded && a.layout.Color {
		return a.reserved.avoid(pixel)
	}
	return pixel
}

// drawLamps lights the lamp of each active layer. The other lamps blink together for a highest layer that has no lamp.
// A state is a steady lamp, so short blinks of all of them cannot be taken for one.
func (a *Animator) drawLamps(now time.Duration) (holds time.Duration) {
	top := layer{Look: Look{Pattern: Off}}
	if l := a.top(now); l != nil && l.Pattern != Off {
		top = *l
		top.Pattern = cmp.Or(top.allLamps, Off)
	}
	blink := top.at(now-top.from, 1, -1)
	for i, lamp := range a.layout.Lamps {
		// The muted lamp does not join in, since it must never be lit while the microphone is live.
		// Nor may an indicator light the listening lamp.
		apart := lamp == MutedLamp || top.guarded && lamp == Lamp(state.Listening)
		a.frame[i] = a.pixel(white, choose(apart, 0, blink.level), a.gain(&top))
		for j := range a.layers {
			if l := &a.layers[j]; l.lamp == lamp && l.active(now) {
				a.frame[i] = a.pixel(white, 1, a.gain(l))
			}
		}
	}
	return blink.holds
}

func (a *Animator) gain(l *layer) float32 {
	gain := a.layout.Brightness * float32(choose(l.glow, a.scene.Light.GlowBrightness, a.scene.Light.Brightness)) / 255
	if l.private || l.urgent {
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
