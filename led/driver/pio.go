package driver

import (
	"io"
	"math"

	"agentd/led/render"
)

// PIO drives a WS2812 strip through a Pi 5's ws2812-pio device.
type PIO struct {
	device io.WriterAt
	// levels undoes gamma correction, which the kernel does again.
	levels [256]byte
	buffer []byte
}

// NewPIO returns a driver for count LEDs, which is the overlay's num_leds.
func NewPIO(device io.WriterAt, count int) *PIO {
	d := &PIO{device: device, buffer: make([]byte, 4*count)}
	// The kernel gives 255·(level/255)^(1/0.45), rounded down. Each entry is the highest level that gives no more
	// than the light asked for, so that a cap on the current holds.
	for light := 1; light < 256; light++ {
		d.levels[light] = byte(math.Ceil(255*math.Pow(float64(light+1)/255, 0.45)) - 1)
	}
	return d
}

// Write shows a frame. The kernel takes red, green, blue and white for each LED, and puts them in the wire's order.
func (d *PIO) Write(frame render.Frame) error {
	out := d.buffer[:0]
	for _, pixel := range frame {
		out = append(out, d.levels[pixel.R], d.levels[pixel.G], d.levels[pixel.B], 0)
	}
	// The device cannot seek, and a plain write would go on from the last one's end.
	_, err := d.device.WriteAt(out, 0)
	return err
}
