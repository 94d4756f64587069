package render

import (
	"cmp"
	"slices"
	"time"

	"agentd/light"
	"agentd/state"
)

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
	if l.Pattern == Level && voice >= 0 {
		a.voiceDueAt = now + voiceShortestStep
		motion.holds = choose(a.voice.paces(now), voiceLongestStep, motion.holds)
	}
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
		level = a.towardsTalker(&l, i, level)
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
	if len(a.layout.Lamps) == 1 && a.layout.Lamps[0] == MutedLamp {
		return Never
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
