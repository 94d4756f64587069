package driver

import (
	"io"
	"strconv"

	"agentd/led/render"
)

// Kernel is an LED under /sys/class/leds.
type Kernel struct {
	// Brightness is the LED's brightness file, and Max the value of its max_brightness.
	Brightness io.WriterAt
	Max        int
	// Inverted is for an on/off LED that is lit at brightness 0.
	Inverted bool
	text     [12]byte
}

// Set dims the LED.
func (k *Kernel) Set(level uint8) error {
	switch {
	case k.Inverted && level > 0:
		level = 0
	case k.Inverted:
		level = 255
	}
	_, err := k.Brightness.WriteAt(append(k.appendLevel(k.text[:0], level), '\n'), 0)
	return err
}

// appendLevel rounds up, so that what is lit stays lit.
func (k *Kernel) appendLevel(text []byte, level uint8) []byte {
	return strconv.AppendInt(text, (int64(level)*int64(k.Max)+254)/255, 10)
}

// Multicolor is an LED of the kernel's multicolour class. It stays at full brightness while lit, and its intensities dim it.
type Multicolor struct {
	led       *Kernel
	intensity io.WriterAt
	colors    []string
	lit       bool
	text      []byte
}

// NewMulticolor returns a driver for an LED, given its multi_intensity file and the words of its multi_index.
func NewMulticolor(led *Kernel, intensity io.WriterAt, colors []string) *Multicolor {
	return &Multicolor{led: led, intensity: intensity, colors: colors, text: make([]byte, 0, 12*len(colors))}
}

// Write shows the frame's one pixel. Any colour but red, green and blue stays dark.
func (d *Multicolor) Write(frame render.Frame) error {
	if !frame.Lit() {
		d.lit = false
		return d.led.Set(0)
	}
	text := d.text
	for _, color := range d.colors {
		var level uint8
		if color == "red" || color == "green" || color == "blue" {
			level = channel(frame[0], color[0])
		}
		text = append(d.led.appendLevel(text, level), ' ')
	}
	text[len(text)-1] = '\n'
	if _, err := d.intensity.WriteAt(text, 0); err != nil || d.lit {
		return err
	}
	d.lit = true
	return d.led.Set(255)
}
