// Package respeaker drives the LED rings of Seeed's USB microphone arrays, and asks them where the talker is.
//
// Each Model lists the requests that package usb lets through to it. None of them saves to the flash, sets a pin
// or changes the audio.
package respeaker

import (
	"context"
	"time"

	"agentd/internal/usb"
	"agentd/led/render"
)

// LEDs is the size of both rings.
const LEDs = 12

const (
	// commandTimeout is long enough for an array that is busy, and shorter than what the display calls a hang.
	commandTimeout = 500 * time.Millisecond
	// directionTimeout is short because requests share one endpoint, on which a frame waits its turn.
	directionTimeout = 50 * time.Millisecond
)

const seeed = 0x2886

// Port is an open array. A *usb.Device is one.
type Port interface {
	Transfer(request usb.Request, data []byte, timeout time.Duration) error
}

// Ring is an array's LEDs. Direction may run beside the other methods.
type Ring interface {
	// Write sets the colours. They show once TakeOver has been called.
	Write(render.Frame) error
	// TakeOver ends the array's own effects.
	TakeOver() error
	// Direction gives the talker's angle in degrees, from LED 0 towards LED 1. heard is false if nobody speaks.
	Direction(context.Context) (degrees int, heard bool, err error)
}

// Model is a kind of array.
type Model struct {
	usb.Model
	Name string
	// Open returns the ring on a port. It only reads.
	Open func(Port) (Ring, Firmware, error)
}

// Firmware says what an array's firmware can do.
type Firmware struct {
	// Version is empty where it makes no difference.
	Version string
	// OneColor is set if the whole ring can only show the first pixel of a frame.
	OneColor bool
}
