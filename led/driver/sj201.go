package driver

import (
	"slices"

	"agentd/led/render"
)

// The ring of a Mycroft Mark II's SJ201 board, revision 6.
const (
	SJ201Address = 0x04
	SJ201Count   = 12
	// sj201Block is the most LEDs in one write, as in the maker's code, which keeps to SMBus's 32 bytes.
	sj201Block = 10
)

// SJ201 drives that ring through the microcontroller on its I2C bus.
type SJ201 struct {
	device Bus
	buffer [1 + 3*sj201Block]byte
}

// NewSJ201 returns a driver for the ring at SJ201Address.
func NewSJ201(device Bus) *SJ201 { return &SJ201{device: device} }

// Write shows a frame. Each write starts with the number of its first LED.
func (d *SJ201) Write(frame render.Frame) error {
	var first byte
	for block := range slices.Chunk(frame, sj201Block) {
		if err := d.device.Tx(appendRGB(append(d.buffer[:0], first), block), nil); err != nil {
			return err
		}
		first += sj201Block
	}
	return nil
}

func appendRGB(out []byte, frame render.Frame) []byte {
	for _, pixel := range frame {
		out = append(out, pixel.R, pixel.G, pixel.B)
	}
	return out
}
