package driver

import "agentd/led/render"

// What a common 5 V LED draws.
const (
	channelMilliamps = 20
	darkMilliamps    = 1
	// LeastMilliamps is the lowest cap for each LED at which hues can still be told apart.
	LeastMilliamps = 3
)

// Strip is a driver of a row of LEDs.
type Strip interface {
	Write(render.Frame) error
}

// Capped dims frames as a whole, so that a strip draws no more than a current.
type Capped struct {
	strip Strip
	// budget is the most that a frame's channels may add up to.
	budget int
	frame  render.Frame
}

// NewCapped returns a driver that holds count LEDs to milliamps, which is at least LeastMilliamps for each.
func NewCapped(strip Strip, count, milliamps int) *Capped {
	milliamps = min(milliamps, 100*count) // More could overflow, and is never drawn.
	budget := (milliamps - darkMilliamps*count) * 255 / channelMilliamps
	// Rounding can add one to each channel.
	return &Capped{strip: strip, budget: budget - 3*count, frame: make(render.Frame, count)}
}

// Write shows a frame. Every lit LED stays lit.
func (d *Capped) Write(frame render.Frame) error {
	gain := d.gain(frame)
	if gain >= 1 {
		return d.strip.Write(frame)
	}
	for i, pixel := range frame {
		scale := max(gain, 1/float32(max(pixel.R, pixel.G, pixel.B, 1)))
		dim := func(value uint8) uint8 { return uint8(float32(value)*scale + 0.5) }
		d.frame[i] = render.Pixel{R: dim(pixel.R), G: dim(pixel.G), B: dim(pixel.B)}
	}
	return d.strip.Write(d.frame)
}

// gain does not cut every bright frame to the same level, which would make listening's breathing look like a steady glow.
// It spreads the levels from half the budget up to the picture at its brightest over the budget's upper half.
func (d *Capped) gain(frame render.Frame) float32 {
	var sum int
	var peak uint8
	for _, pixel := range frame {
		sum += int(pixel.R) + int(pixel.G) + int(pixel.B)
		peak = max(peak, pixel.R, pixel.G, pixel.B)
	}
	level, half := float32(sum), float32(d.budget)/2
	brightest := level * 255 / float32(max(peak, 1))
	if level <= half || brightest <= 2*half {
		return 1
	}
	return (half + half*(level-half)/(brightest-half)) / level
}
