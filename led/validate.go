package led

import (
	"fmt"
	"slices"
	"strings"

	"agentd/internal/pins"
	"agentd/internal/setting"
)

// Validate fills what is not set from the board, the theme and the defaults, and refuses what cannot work.
// It can be called again on its result.
func (c *Config) Validate() error {
	for _, step := range []func() error{c.normalize, c.fillFromBoard, c.checkKeys, c.checkDriver, c.checkPins} {
		if err := step(); err != nil {
			return err
		}
	}
	if b := value(c.Brightness); !(b >= 0 && b <= 1) {
		return setting.Errorf("brightness", "%v is out of range; use 0 to 1, such as 0.5 for half", b)
	}
	if !c.enabled() && c.Theme == (Theme{}) {
		return nil
	}
	return setting.Under("theme", c.Theme.validate())
}

func (d Driver) strip() bool { return d == APA102 || d == WS2812 || d == SK6812 }

// counted reports whether the driver has a row of pixels.
func (d Driver) counted() bool { return d.strip() || d == File || d == Terminal }

func (c *Config) normalize() error {
	if c.Board = strings.ToLower(strings.TrimSpace(c.Board)); c.Board == "none" {
		c.Board = ""
	}
	c.Order = strings.ToLower(strings.TrimSpace(c.Order))
	for _, pin := range append(c.ledPins(), role[pins.Pin]{"button.pin", &c.Button.Pin}) {
		if err := pin.value.Normalize(pin.key); err != nil {
			return err
		}
	}
	if c.Driver == "" {
		return nil
	}
	return setting.OneOf("driver", &c.Driver, GPIO, APA102, WS2812, SK6812, Sysfs, File, Terminal, None)
}

// ledPins lists the pins that the LEDs use, by key.
func (c *Config) ledPins() []role[pins.Pin] {
	all := c.Pins.used()
	for i := range all {
		all[i].key = "pins." + all[i].key
	}
	all = append(all, []role[pins.Pin]{{"data_pin", &c.DataPin}, {"clock_pin", &c.ClockPin}, {"power_pin", &c.PowerPin}}...)
	return slices.DeleteFunc(all, func(pin role[pins.Pin]) bool { return !pin.value.Used() })
}

// checkKeys refuses a key that the driver would ignore. The driver none is exempt: it switches a section off.
func (c *Config) checkKeys() error {
	if c.Driver == None {
		return nil
	}
	for _, key := range []struct {
		name        string
		set, suited bool
		drivers     string
	}{
		{"pins", len(c.Pins.used()) > 0, c.Driver == GPIO, "gpio"},
		{"active_low", value(c.ActiveLow), c.Driver == GPIO, "gpio"},
		{"names", len(c.Names.used()) > 0, c.Driver == Sysfs, "sysfs"},
		{"dimmable", c.Dimmable != nil, c.Driver == Sysfs, "sysfs"},
		{"spi", c.SPI != "", c.Driver.strip(), "apa102, ws2812 or sk6812"},
		{"order", c.Order != "", c.Driver.strip(), "apa102, ws2812 or sk6812"},
		{"data_pin", c.DataPin.Used(), c.Driver == APA102, "apa102"},
		{"clock_pin", c.ClockPin.Used(), c.Driver == APA102, "apa102"},
		{"path", c.Path != "", c.Driver == File, "file"},
		{"count", c.Count != 0, c.Driver.counted(), "apa102, ws2812, sk6812, file or terminal"},
		{"rotation", value(c.Rotation) != 0, c.Driver.counted(), "apa102, ws2812, sk6812, file or terminal"},
		{"power_pin", c.PowerPin.Used(), c.Driver.strip() || c.Driver == GPIO || c.Driver == Sysfs, "gpio, apa102, ws2812, sk6812 or sysfs"},
	} {
		if key.set && !key.suited {
			return setting.Errorf(key.name, "this needs the driver %s; set that driver, or remove the key", key.drivers)
		}
	}
	return nil
}

func (c *Config) checkDriver() error {
	c.fillDefaults()
	if c.Driver.counted() && (c.Count < 1 || c.Count > MaxCount) {
		return setting.Errorf("count", "%d is out of range; give the number of LEDs, from 1 to %d", c.Count, MaxCount)
	}
	switch {
	case c.Driver == GPIO:
		return c.Pins.check("pins", "GPIO17")
	case c.Driver == Sysfs:
		return c.checkNames()
	case c.Driver == File && c.Path == "":
		return setting.Errorf("path", "the file driver needs one; add path: /run/agentd/frames")
	case c.Driver.strip():
		return c.checkStrip()
	}
	return nil
}

func (r *Roles[T]) check(key, example string) error {
	used := r.used()
	if len(used) == 0 {
		return setting.Errorf(key, "no LED is given; add %s: {led: %s}, or red, green and blue, or listening, thinking and speaking", key, example)
	}
	first, last := used[0], used[len(used)-1]
	if first.isColor() != last.isColor() || first.isLamp() != last.isLamp() {
		return setting.Errorf(key+"."+last.key, "this cannot go with %s; give one led, or red, green and blue, or one LED a state", first.key)
	}
	if first.isColor() && len(used) != 3 {
		return setting.Errorf(key, "an RGB LED has three colours; give red, green and blue")
	}
	return nil
}

func (c *Config) checkNames() error {
	used := c.Names.used()
	for i, name := range used {
		if strings.Contains(*name.value, "/") || strings.HasPrefix(*name.value, ".") {
			return setting.Errorf("names."+name.key, "%q is not an LED's name; use one that `ls /sys/class/leds` prints", *name.value)
		}
		if j := slices.IndexFunc(used, func(other role[string]) bool { return *other.value == *name.value }); j < i {
			return setting.Errorf("names."+name.key, "%q is already used by names.%s; choose another LED", *name.value, used[j].key)
		}
	}
	return c.Names.check("names", "ACT")
}

func (c *Config) checkStrip() error {
	letters := []byte(c.Order)
	slices.Sort(letters)
	if sorted := string(letters); sorted != "bgr" && (sorted != "bgrw" || c.Driver == APA102) {
		return setting.Errorf("order", "%q is not a colour order of %s; use r, g and b once each, such as grb (or grbw for an RGBW sk6812)", c.Order, c.Driver)
	}
	switch {
	case c.DataPin.Used() && !c.ClockPin.Used():
		return setting.Errorf("data_pin", "it needs a clock; add clock_pin")
	case c.ClockPin.Used() && !c.DataPin.Used():
		return setting.Errorf("clock_pin", "it needs a data line; add data_pin")
	case c.DataPin.Used() && c.SPI != "":
		return setting.Errorf("spi", "the strip is on SPI or on data_pin and clock_pin, not both; remove one")
	case c.DataPin.Used():
		return nil
	}
	if _, _, ok := parseSPI(c.SPI); !ok {
		return setting.Errorf("spi", "%q is not an SPI device; write it like /dev/spidev0.0", c.SPI)
	}
	return nil
}

func parseSPI(device string) (bus, chipSelect int, ok bool) {
	const form = "/dev/spidev%d.%d"
	_, err := fmt.Sscanf(device, form, &bus, &chipSelect)
	return bus, chipSelect, err == nil && min(bus, chipSelect) >= 0 && device == fmt.Sprintf(form, bus, chipSelect)
}

// spiPins lists the data and clock pins of the strip's SPI bus, if it is one of the header's usual two.
func (c *Config) spiPins() []pins.Pin {
	switch bus, _, ok := parseSPI(c.SPI); {
	case ok && bus == 0:
		return []pins.Pin{"GPIO10", "GPIO11"}
	case ok && bus == 1:
		return []pins.Pin{"GPIO20", "GPIO21"}
	}
	return nil
}

// checkPins refuses a pin that has two jobs.
func (c *Config) checkPins() error {
	var all []role[pins.Pin]
	for _, pin := range c.spiPins() {
		all = append(all, role[pins.Pin]{"spi", &pin})
	}
	// The button comes first, so that a clash with a board's button is blamed on the key that the user wrote.
	if c.Button.Enabled() {
		all = append(all, role[pins.Pin]{"button.pin", &c.Button.Pin})
	}
	if c.enabled() {
		all = append(all, c.ledPins()...)
	}
	for i, pin := range all {
		if j := slices.IndexFunc(all, func(other role[pins.Pin]) bool { return *other.value == *pin.value }); j < i {
			return setting.Errorf(pin.key, "%s is already used by %s; choose another pin", *pin.value, all[j].key)
		}
		if pin.value.I2S() && value(c.I2S) {
			return setting.Errorf(pin.key, "%s carries I2S audio, and taking it would silence the sound card; choose a pin outside GPIO18 to GPIO21", *pin.value)
		}
	}
	return nil
}
