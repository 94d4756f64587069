package led

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"agentd/internal/pins"
	"agentd/internal/setting"
)

// Validate fills what is not set from the board, the theme and the defaults, and refuses what cannot work.
// It can be called again on its result.
func (c *Config) Validate() error {
	for _, step := range []func() error{c.normalize, c.fillFromBoard, c.validateMuteLED, c.validateDriver, c.validatePins} {
		if err := step(); err != nil {
			return err
		}
	}
	if b := value(c.Brightness); !(b >= 0 && b <= 1) {
		return setting.Errorf("brightness", "%v is out of range; use 0 to 1, such as 0.5 for half, or a percentage such as 50%%", b)
	}
	if !c.enabled() && reflect.ValueOf(c.Theme).IsZero() {
		return nil
	}
	return setting.Under("theme", c.Theme.Validate())
}

func (c *Config) normalize() error {
	if c.Board = strings.TrimSpace(c.Board); strings.EqualFold(c.Board, "none") {
		c.Board, c.Driver = "", cmp.Or(c.Driver, None)
	}
	for _, name := range c.Names.all() {
		if setting.IsOff(*name.value) {
			*name.value = string(pins.None)
		}
	}
	for _, pin := range append(c.pinKeys(c.Pins.all()), role[pins.Pin]{"button.pin", &c.Button.Pin}) {
		if err := pin.value.Normalize(pin.key); err != nil {
			return err
		}
	}
	if c.Driver == "" {
		return nil
	}
	return setting.OneOf("driver", (*string)(&c.Driver), append(Drivers(), string(None))...)
}

// ledPins lists the pins that the driver opens, by key.
func (c *Config) ledPins() []role[pins.Pin] {
	own := c.withoutMuteLED()
	return c.pinKeys(own.Pins.all())
}

// pinKeys lists the given LEDs' pins, and the other pins that are set.
func (c *Config) pinKeys(all []role[pins.Pin]) []role[pins.Pin] {
	for i := range all {
		all[i].key = "pins." + all[i].key
	}
	all = append(all, []role[pins.Pin]{{"data_pin", &c.DataPin}, {"clock_pin", &c.ClockPin}, {"power_pin", &c.PowerPin}}...)
	return slices.DeleteFunc(all, func(pin role[pins.Pin]) bool { return !pin.value.Used() })
}

// takenPins lists the pins that agentd opens. The button comes first, so that a clash with a board's button
// is blamed on the key that the user wrote.
func (c *Config) takenPins() (all []role[pins.Pin]) {
	if c.Button.Pin.Used() {
		all = append(all, role[pins.Pin]{"button.pin", &c.Button.Pin})
	}
	if c.enabled() {
		all = append(all, c.pinKeys(c.Pins.all())...)
	}
	return all
}

// validateDriver refuses a key that the driver would ignore, and then asks the driver.
// The driver none is exempt, since it switches a section off.
func (c *Config) validateDriver() error {
	whole := *c
	*c = c.withoutMuteLED()
	defer func() {
		c.Pins.Muted, c.Names.Muted, c.ActiveLow = whole.Pins.Muted, whole.Names.Muted, whole.ActiveLow
	}()
	spec := c.Driver.spec()
	for _, key := range c.driverKeys() {
		switch {
		case !key.set || spec.takes(key.name) || c.Driver == None:
		case (key.name == "data_pin" || key.name == "pins") && spec.takes("spi") && !spec.takes("data_pin"):
			return setting.Errorf(key.name, "a %s strip is driven by SPI, so its data wire must be on GPIO10 (header pin 19), and this key can go; "+
				"on a Pi 5, `driver: ws2812-pio` can use any pin", c.Driver)
		default:
			return setting.Errorf(key.name, "this needs the driver %s; set that driver, or remove the key", driversTaking(key.name))
		}
	}
	if !c.enabled() {
		return nil
	}
	return spec.validate(c)
}

func driversTaking(key string) string {
	var names []string
	for _, spec := range drivers {
		if spec.takes(key) {
			names = append(names, string(spec.name))
		}
	}
	return strings.Join(names, " or ")
}

// maxCount is the most LEDs whose frame fits the 4096 bytes of one SPI transfer or one write to a pipe.
const maxCount = 240

func validateCount(c *Config) error {
	if c.Count == 0 {
		return setting.Errorf("count", "missing; give the number of LEDs, from 1 to %d", maxCount)
	}
	if c.Count < 1 || c.Count > maxCount {
		return setting.Errorf("count", "%d is out of range; give the number of LEDs, from 1 to %d", c.Count, maxCount)
	}
	return nil
}

// RotationWarning says so if the rotation of a valid Config looks like degrees, and is otherwise "".
func (c *Config) RotationWarning() string {
	if !c.enabled() {
		return ""
	}
	if count, rotation := c.layout().Count, value(c.Rotation); max(rotation, -rotation) > count {
		return fmt.Sprintf("this counts LEDs, not degrees; write 0 to %d", count-1)
	}
	return ""
}

// busyPins lists every pin that has a job, those of the SPI bus first.
func (c *Config) busyPins() (all []role[pins.Pin]) {
	for _, pin := range spiPins(c.SPI) {
		all = append(all, role[pins.Pin]{"spi", &pin})
	}
	return append(all, c.takenPins()...)
}

// validatePins refuses a pin that has two jobs.
func (c *Config) validatePins() error {
	all := c.busyPins()
	for i, pin := range all {
		if err := c.checkFree(*pin.value, all[:i], ""); err != nil {
			return setting.Under(pin.key, err)
		}
	}
	return nil
}

// CheckFree refuses a pin that the LEDs, the button, the board or the sound card of a valid Config use.
func (c *Config) CheckFree(pin pins.Pin) error { return c.checkFree(pin, c.busyPins(), "leds.") }

func (c *Config) checkFree(pin pins.Pin, busy []role[pins.Pin], section string) error {
	if i := slices.IndexFunc(busy, role[pins.Pin]{value: &pin}.sameValue); i >= 0 {
		return fmt.Errorf("%s is already used by %s%s; choose another pin", pin, section, busy[i].key)
	}
	if c.Preset != nil {
		for reserved, job := range c.Preset.Reserved {
			if pin.SameOnHeader(reserved) {
				return fmt.Errorf("%s is reserved on this board, as %q; choose another pin", pin, job)
			}
		}
	}
	if pin.I2S() && value(c.I2S) {
		return fmt.Errorf("%s carries I2S audio, and taking it would silence the sound card; choose a pin outside GPIO18 to GPIO21", pin)
	}
	return nil
}
