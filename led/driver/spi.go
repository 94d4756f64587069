// Package driver puts frames on hardware. A driver is handed its port and never opens one,
// makes its buffer once, and does not allocate in Write.
package driver

import (
	"periph.io/x/conn/v3/physic"

	"agentd/led/render"
)

// Bus sends bytes, most significant bit first. A spi.Conn is one, and so is BitBang.
type Bus interface {
	Tx(write, read []byte) error
}

// The SPI clocks that the drivers need, in mode 0.
const (
	APA102Clock = 8 * physic.MegaHertz
	// WS2812Clock makes four SPI bits last the 1.25 µs of one LED bit.
	WS2812Clock = 3200 * physic.KiloHertz
)

// APA102 drives APA102, SK9822 and DotStar LEDs.
type APA102 struct {
	bus    Bus
	order  string
	buffer []byte
}

// NewAPA102 returns a driver for count LEDs that take their colours in order, such as "bgr".
func NewAPA102(bus Bus, count int, order string) *APA102 {
	// Zeros start a frame. They also end it: 32 clocks to latch, and half a clock for each LED to pass the data on.
	// That is at least the 36 that a Blinkt needs.
	return &APA102{bus: bus, order: order, buffer: make([]byte, 4+4*count+4+(count+15)/16)}
}

// Write shows a frame.
func (d *APA102) Write(frame render.Frame) error {
	for i, pixel := range frame {
		led := d.buffer[4+4*i:]
		led[0] = 0xff // Full global brightness: the chip's own dimming flickers at 580 Hz.
		for j := range 3 {
			led[1+j] = channel(pixel, d.order[j])
		}
	}
	return d.bus.Tx(d.buffer, nil)
}

// The four SPI bits for an LED bit of 0, and of 1. Each is high for 312 ns.
const (
	zeroBit   = 0b1000
	ws2812One = 0b1110
	sk6812One = 0b1100
)

// Zero bytes around the data. The lead ends any high level at which the line rested, which would
// turn the first LED green; the latch is 300 µs.
const (
	leadBytes  = 32
	latchBytes = 120
)

// WS2812 drives WS2812 and SK6812 LEDs from the data line of an SPI bus.
type WS2812 struct {
	bus    Bus
	order  string
	one    byte
	buffer []byte
}

// NewWS2812 returns a driver for count LEDs that take their colours in order, such as "grb".
func NewWS2812(bus Bus, count int, order string) *WS2812 {
	return &WS2812{bus: bus, order: order, one: ws2812One, buffer: make([]byte, WS2812Size(count, order))}
}

// WS2812Size is the bytes of one frame, which must go in one transfer.
func WS2812Size(count int, order string) int { return leadBytes + 4*len(order)*count + latchBytes }

// NewSK6812 is NewWS2812 with the SK6812's shorter pulse. Its RGBW kind has the order "grbw".
func NewSK6812(bus Bus, count int, order string) *WS2812 {
	d := NewWS2812(bus, count, order)
	d.one = sk6812One
	return d
}

// Write shows a frame.
func (d *WS2812) Write(frame render.Frame) error {
	bits := [2]byte{zeroBit, d.one}
	out := d.buffer[leadBytes:leadBytes]
	for _, pixel := range frame {
		var white uint8
		if len(d.order) == 4 {
			white = min(pixel.R, pixel.G, pixel.B)
		}
		for _, letter := range []byte(d.order) {
			value := white
			if letter != 'w' {
				value = channel(pixel, letter) - white
			}
			for shift := 6; shift >= 0; shift -= 2 {
				out = append(out, bits[value>>(shift+1)&1]<<4|bits[value>>shift&1])
			}
		}
	}
	return d.bus.Tx(d.buffer, nil)
}

func channel(pixel render.Pixel, letter byte) uint8 {
	switch letter {
	case 'r':
		return pixel.R
	case 'g':
		return pixel.G
	}
	return pixel.B
}
