package driver

import (
	"cmp"

	"periph.io/x/conn/v3/gpio"
)

// BitBang is a write-only SPI bus in mode 0 on any two pins.
type BitBang struct {
	Data, Clock gpio.PinOut
}

// Tx clocks out write. Each change of a pin is a system call, which is slow enough for any LED.
func (b BitBang) Tx(write, _ []byte) error {
	var data gpio.Level
	for i := range 8 * len(write) {
		bit := gpio.Level(write[i/8]&(0x80>>(i%8)) != 0)
		if i == 0 || bit != data {
			if err := b.Data.Out(bit); err != nil {
				return err
			}
			data = bit
		}
		if err := cmp.Or(b.Clock.Out(gpio.High), b.Clock.Out(gpio.Low)); err != nil {
			return err
		}
	}
	return nil
}
