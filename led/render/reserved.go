package render

import (
	"math"

	"agentd/light"
)

const (
	// hueMargin is how many degrees two hues must differ by. It parts red from orange, but not one blue from another.
	hueMargin = 27
	// lightHueMargin is the same for the hue of the light. Two colours must keep both margins.
	lightHueMargin = 18
	// blueMargin takes its place between two blues, which the eye parts less well.
	blueMargin = 25
	// neighbourMargin is how many degrees an LED's hue must differ by from that of a mark beside it.
	neighbourMargin = 45
	// Below this saturation a colour passes for white, whatever its hue.
	paleSaturation = 0.35
)

// tint is a colour without its brightness.
type tint struct {
	// hue and saturation are as a screen would show them, in degrees and from 0 to 1.
	hue, saturation float64
	// lightHue is the hue of the light itself. On an LED the strongest channel drowns a weak one, so #5000ff is plain blue.
	lightHue float64
}

// tintOf takes a lit pixel. The square root is near enough to undoing gamma.
func tintOf(p Pixel) (t tint) {
	r, g, b := float64(p.R), float64(p.G), float64(p.B)
	t.lightHue, _ = hueOf(r, g, b)
	t.hue, t.saturation = hueOf(math.Sqrt(r), math.Sqrt(g), math.Sqrt(b))
	return t
}

func hueOf(r, g, b float64) (hue, saturation float64) {
	high := max(r, g, b)
	span := high - min(r, g, b)
	switch {
	case span == 0:
		return 0, 0
	case high == r:
		return 60 * (g - b) / span, span / high
	case high == g:
		return 120 + 60*(b-r)/span, span / high
	}
	return 240 + 60*(r-g)/span, span / high
}

func colorTint(c light.Color) tint { return tintOf(dimmed(fullStrength(c), 1, 1)) }

func degreesApart(a, b float64) float64 {
	apart := math.Abs(a - b)
	return min(apart, 360-apart)
}

func (t tint) degreesFrom(other tint) float64 { return degreesApart(t.hue, other.hue) }

// blue reports whether blue is the strongest channel.
func (t tint) blue() bool { return degreesApart(t.hue, 240) < 60 }

// crowds reports whether an LED of this tint makes one of the other hard to pick out beside it.
func (t tint) crowds(other tint) bool {
	return t.like(other) || min(t.saturation, other.saturation) >= paleSaturation && t.degreesFrom(other) < neighbourMargin
}

func (t tint) like(other tint) bool {
	if max(t.saturation, other.saturation) < paleSaturation {
		return true
	}
	margin := choose[float64](t.blue() && other.blue(), blueMargin, lightHueMargin)
	near := t.degreesFrom(other) < hueMargin || degreesApart(t.lightHue, other.lightHue) < margin
	return near && math.Abs(t.saturation-other.saturation) < 0.5
}

// Alike reports whether two colours could be taken for each other at some brightness. Black is like no colour.
func Alike(a, b light.Color) bool {
	return peak(a) > 0 && peak(b) > 0 && colorTint(a).like(colorTint(b))
}

// reserved holds the tints of listening and muted, which timers, volume and notices may not show.
type reserved struct{ listening, muted tint }

func (r reserved) has(t tint) bool { return t.like(r.listening) || t.like(r.muted) }

// avoid moves a pixel of a reserved tint to the nearest of four hues that is free.
// It takes the finished pixel, since a blend can pass through any hue, and a dim orange rounds to red.
func (r reserved) avoid(p Pixel) Pixel {
	if p == (Pixel{}) {
		return p
	}
	asked := tintOf(p)
	if !r.has(asked) {
		return p
	}
	on, nearest := max(p.R, p.G, p.B), math.Inf(1)
	for _, spare := range [...]Pixel{{R: on, G: on}, {G: on, B: on}, {R: on, B: on}, {G: on}} {
		if t := tintOf(spare); !r.has(t) && t.degreesFrom(asked) < nearest {
			p, nearest = spare, t.degreesFrom(asked)
		}
	}
	return p
}
