package button

import (
	"cmp"

	"agentd/internal/pins"
	"agentd/protocol/problem"
)

// Wiring says how a button or a switch is connected. Without a pin there is none.
type Wiring struct {
	Pin pins.Pin `yaml:"pin"`
	// ActiveLow, the default, suits a contact between the pin and ground. False suits one to 3.3 V.
	ActiveLow *bool `yaml:"active_low"`
}

// UnmarshalText lets "GPIO17" stand for "{pin: GPIO17}".
func (w *Wiring) UnmarshalText(pin []byte) error {
	w.Pin = pins.Pin(pin)
	return nil
}

// Validate refuses a pin that is not one.
func (w *Wiring) Validate() error { return w.Pin.Normalize("pin") }

// Enabled reports whether a valid Wiring names a pin.
func (w Wiring) Enabled() bool { return w.Pin.Used() }

// Describe says in a few words how a valid Wiring is connected.
func (w Wiring) Describe() string {
	if w.activeLow() {
		return string(w.Pin) + ", active low"
	}
	return string(w.Pin) + ", active high"
}

// Check returns what would keep the pin from working. It does not take the pin, so it can run beside the daemon.
func (w Wiring) Check() error { return problem.FromPins(pins.System{}.Check(w.Pin)) }

func (w Wiring) activeLow() bool { return w.ActiveLow == nil || *w.ActiveLow }

// Config is the leds.button section, which is the action button.
type Config struct {
	Wiring  `yaml:",inline"`
	Actions `yaml:",inline"`
}

// Validate refuses a pin or an action that is not one.
func (c *Config) Validate() error { return cmp.Or(c.Wiring.Validate(), c.validate()) }
