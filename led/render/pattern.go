package render

import (
	"math"
	"time"

	"agentd/internal/wake"
)

// Pattern is how a Look moves.
type Pattern string

// The patterns. Each but Off starts lit.
const (
	Off     Pattern = "off"
	Solid   Pattern = "solid"
	Breathe Pattern = "breathe"
	Blink   Pattern = "blink"
	// Spin is a comet that goes round. On one LED it is a pulse that dies away.
	Spin Pattern = "spin"
	// Level follows the reply's loudness.
	Level Pattern = "level"
	// Beacon is one short blink in each period.
	Beacon Pattern = "beacon"
	// Dots lights every other LED, which no idle glow does. One LED blinks twice in each period.
	Dots Pattern = "dots"
	// Keyframes plays a Look's own pictures.
	Keyframes Pattern = "keyframes"
	// triple is three short blinks in each period. No theme can name it, so it is never that of listening or muted.
	triple Pattern = "triple"
)

// Patterns lists those that a theme can name.
func Patterns() []Pattern { return []Pattern{Off, Solid, Breathe, Blink, Spin, Level, Beacon, Dots} }

// drawsNotice reports whether a notice may ask for the pattern.
func (p Pattern) drawsNotice() bool {
	return p == Solid || p == Breathe || p == Blink || p == Spin || p == Beacon
}

// Switched is the nearest pattern for LEDs that are only on or off.
func (p Pattern) Switched() Pattern {
	switch p {
	case Breathe:
		return Solid
	case Spin, Keyframes:
		return Blink
	}
	return p
}

// Describe says in words how the pattern looks on count LEDs.
func (p Pattern) Describe(count int) string {
	switch {
	case p == Spin && count == 1:
		return "pulsing"
	case p == Dots && count == 1:
		return "two short blinks, then a pause"
	}
	return map[Pattern]string{
		Off: "dark", Solid: "steady", Breathe: "breathing", Blink: "blinking", Spin: "going round",
		Level: "flickering like speech", Beacon: "one short blink, then a pause", Dots: "every other LED, steady",
		Keyframes: "the theme's own animation",
	}[p]
}

const (
	// step is the time between the frames of a smooth animation.
	step = wake.Tick
	// Never is when a still picture next changes.
	Never = time.Duration(math.MaxInt64)

	// shortBlink is the longest that a blink of Beacon or Dots lasts.
	shortBlink = 150 * time.Millisecond
)

// motion is a pattern at one moment.
type motion struct {
	// level is that of the brightest LED, from 0 to 1.
	level float32
	// turn is how far round its period the pattern is, from 0 to 1.
	turn float32
	// keyframe is the one that shows, or that is fading.
	keyframe int
	// holds is how long this picture lasts.
	holds time.Duration
}

// at works out what a look does at an age, on count LEDs. voice is the reply's loudness, or negative if unknown.
func (l *Look) at(age time.Duration, count int, voice float32) motion {
	if l.Pattern == Off {
		return motion{holds: Never}
	}
	if l.Pattern == Solid || l.Pattern == Dots && count > 1 {
		return motion{level: 1, holds: Never}
	}
	phase := age % l.Period
	turn := float32(phase) / float32(l.Period)
	short := min(shortBlink, l.Period/8)
	switch l.Pattern {
	case Blink:
		return toggle(phase, l.Period/2, l.Period)
	case Beacon:
		return toggle(phase, short, l.Period)
	case Dots:
		return toggle(phase, short, 2*short, 3*short, l.Period)
	case triple:
		return toggle(phase, short, 2*short, 3*short, 4*short, 5*short, l.Period)
	case Keyframes:
		return l.keyframeAt(phase)
	case Breathe:
		return motion{level: wave(turn), holds: step}
	case Level:
		// Two waves that seldom line up look like speech.
		slow := l.Period * 27 / 10
		syllables := 0.65*wave(turn) + 0.35*wave(float32(age%slow)/float32(slow))
		if voice < 0 {
			return motion{level: syllables, holds: step}
		}
		return motion{level: voice * (0.8 + 0.2*syllables), holds: step}
	default:
		return motion{level: 1, turn: turn, holds: step}
	}
}

// shape is the level of LED i of count, from 0 to 1.
func (l *Look) shape(m motion, i, count int) float32 {
	place := float32(i) / float32(count)
	switch {
	case l.Pattern == Dots && i%2 == 1:
		return 0
	case l.Pattern == Spin && count == 1:
		return 1 - m.turn
	case l.Pattern == Spin:
		behind := m.turn - place
		if behind < 0 {
			behind++
		}
		// The LED ahead of the comet fades in, so that it glides instead of stepping.
		return max(0, 1-behind*1.5, 1-(1-behind)*float32(count))
	case l.Pattern == Level:
		// The voice swells from the middle outwards.
		fromMiddle := 2*place + 1/float32(count) - 1
		return m.level * (1 - fromMiddle*fromMiddle*(1-m.level))
	}
	return m.level
}

// toggle starts on, and switches at each edge. The last edge is the end of the period.
func toggle(phase time.Duration, edges ...time.Duration) motion {
	i := 0
	for phase >= edges[i] {
		i++
	}
	return motion{level: float32(1 - i%2), holds: edges[i] - phase}
}

// wave goes smoothly from 1 down to 0 and back as turn goes from 0 to 1.
func wave(turn float32) float32 {
	x := max(1-2*turn, 2*turn-1)
	return x * x * (3 - 2*x)
}
