package render

import (
	"math"

	"agentd/light"
)

const (
	// hueMargin is how many degrees two hues must differ by. It parts red from orange, but not one blue from another.
	hueMargin = 27
	// Below this saturation a colour passes for white, whatever its hue.
	paleSaturation = 0.35
)

// tint is a colour without its brightness: a hue in degrees, and a saturation from 0 to 1.
type tint struct{ hue, saturation float64 }

// tintOf takes a lit pixel. The square root is near enough to undoing gamma.
func tintOf(p Pixel) tint {
	r, g, b := math.Sqrt(float64(p.R)), math.Sqrt(float64(p.G)), math.Sqrt(float64(p.B))
	high := max(r, g, b)
	span := high - min(r, g, b)
	switch {
	case span == 0:
		return tint{}
	case high == r:
		return tint{60 * (g - b) / span, span / high}
	case high == g:
		return tint{120 + 60*(b-r)/span, span / high}
	}
	return tint{240 + 60*(r-g)/span, span / high}
}

func colorTint(c light.Color) tint { return tintOf(dimmed(fullStrength(c), 1, 1)) }

func (t tint) degreesFrom(other tint) float64 {
	apart := math.Abs(t.hue - other.hue)
	return min(apart, 360-apart)
}

func (t tint) like(other tint) bool {
	if max(t.saturation, other.saturation) < paleSaturation {
		return true
	}
	return t.degreesFrom(other) < hueMargin && math.Abs(t.saturation-other.saturation) < 0.5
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
