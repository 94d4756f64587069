// Package render turns what the agent is doing into frames of light.
//
// It is pure: a scene and a time go in, and a frame and the time of the next one come out.
package render

import (
	"slices"

	"agentd/light"
)

// Pixel is the light that one LED gives, after gamma correction.
type Pixel struct{ R, G, B uint8 }

var white = light.Color{R: 255, G: 255, B: 255}

// Frame is one Pixel for each LED, in the order in which they are wired.
type Frame []Pixel

// Lit reports whether any LED gives light.
func (f Frame) Lit() bool {
	return slices.ContainsFunc(f, func(pixel Pixel) bool { return pixel != Pixel{} })
}

// gamma turns a perceived level from 0 to 1 into light. It is within 1% of x^2.2, without a table or Pow.
func gamma(x float32) float32 { return x * x * (0.8 + 0.2*x) }

// dimmed is color at a perceived level, with its light scaled by gain.
// What should be lit never rounds to dark.
func dimmed(color light.Color, level, gain float32) Pixel {
	if peak(color) == 0 || level <= 0 || gain <= 0 {
		return Pixel{}
	}
	scale := max(255*gamma(level)*gain, 1/gamma(float32(peak(color))/255))
	channel := func(value uint8) uint8 { return uint8(gamma(float32(value)/255)*scale + 0.5) }
	return Pixel{R: channel(color.R), G: channel(color.G), B: channel(color.B)}
}

// switched is color on an LED that is only on or off: the nearest of its seven colours, above half level.
func switched(color light.Color, level, gain float32) Pixel {
	if level < 0.5 || gain <= 0 {
		return Pixel{}
	}
	half := peak(color) / 2
	channel := func(value uint8) uint8 {
		if value > half {
			return 255
		}
		return 0
	}
	return Pixel{R: channel(color.R), G: channel(color.G), B: channel(color.B)}
}

// mix returns p with a share of other in it.
func (p Pixel) mix(other Pixel, share float32) Pixel {
	channel := func(a, b uint8) uint8 { return uint8(float32(a)*(1-share) + float32(b)*share + 0.5) }
	return Pixel{R: channel(p.R, other.R), G: channel(p.G, other.G), B: channel(p.B, other.B)}
}

func peak(c light.Color) uint8 { return max(c.R, c.G, c.B) }

// fullStrength raises a colour until its strongest channel is 255.
func fullStrength(c light.Color) light.Color {
	channel := func(value uint8) uint8 { return uint8(int(value) * 255 / max(int(peak(c)), 1)) }
	return light.Color{R: channel(c.R), G: channel(c.G), B: channel(c.B)}
}

// blend goes from one colour to another as share goes from 0 to 1.
func blend(from, to light.Color, share float32) light.Color {
	return light.Color(Pixel(from).mix(Pixel(to), share))
}
