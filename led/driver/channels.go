package driver

import (
	"slices"

	"periph.io/x/conn/v3/gpio"

	"agentd/led/render"
)

// Channel is one LED of one colour.
type Channel interface {
	Set(level uint8) error
}

// Wire says which colour ('r', 'g' or 'b') of which pixel a Channel shows.
type Wire struct {
	Channel Channel
	Pixel   int
	Color   byte
}

// Channels drives separately wired LEDs.
type Channels struct {
	wires []Wire
	// levels is what each wire was last set to, or -1.
	levels []int
}

// NewChannels returns a driver for the wires.
func NewChannels(wires []Wire) *Channels {
	return &Channels{wires: wires, levels: slices.Repeat([]int{-1}, len(wires))}
}

// Write sets the channels that have changed: first those that go dark, so that two states are never lit together.
func (d *Channels) Write(frame render.Frame) error {
	for _, lit := range [...]bool{false, true} {
		for i, wire := range d.wires {
			level := channel(frame[wire.Pixel], wire.Color)
			if level > 0 != lit || int(level) == d.levels[i] {
				continue
			}
			if err := wire.Channel.Set(level); err != nil {
				return err
			}
			d.levels[i] = int(level)
		}
	}
	return nil
}

// Pin is an LED on a GPIO pin, which is on at any level above 0.
type Pin struct {
	Out       gpio.PinOut
	ActiveLow bool
}

// Set switches the LED.
func (p Pin) Set(level uint8) error { return p.Out.Out(gpio.Level(level > 0 != p.ActiveLow)) }
