package button

import "agentd/internal/pins"

// Config is the leds.button section. Without a pin there is no button.
type Config struct {
	Pin pins.Pin `yaml:"pin"`
	// ActiveLow, the default, suits a button between the pin and ground. False suits one to 3.3 V.
	ActiveLow *bool `yaml:"active_low"`
}

// UnmarshalText lets "button: GPIO17" stand for "button: {pin: GPIO17}".
func (c *Config) UnmarshalText(pin []byte) error {
	c.Pin = pins.Pin(pin)
	return nil
}

// Validate refuses a pin that is not one.
func (c *Config) Validate() error { return c.Pin.Normalize("pin") }

// Enabled reports whether a valid Config names a button.
func (c Config) Enabled() bool { return c.Pin.Used() }
