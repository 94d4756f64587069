package led

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"periph.io/x/conn/v3/gpio"
	"periph.io/x/conn/v3/physic"
	"periph.io/x/conn/v3/spi"

	"agentd/internal/pins"
	"agentd/internal/setting"
	"agentd/led/driver"
	"agentd/protocol/problem"
)

// validateStrip is for a strip on SPI, or on two pins, whose order may be any arrangement of one of channelSets.
func validateStrip(defaultOrder string, channelSets ...string) func(*Config) error {
	return func(c *Config) error {
		if err := cmp.Or(validateCount(c), validateCurrent(c)); err != nil {
			return err
		}
		c.Order = strings.ToLower(strings.TrimSpace(c.Order))
		fill(&c.Order, defaultOrder)
		sorted := func(text string) string { return string(slices.Sorted(slices.Values([]byte(text)))) }
		switch {
		case !slices.ContainsFunc(channelSets, func(set string) bool { return sorted(set) == sorted(c.Order) }):
			return setting.Errorf("order", "%q is not a colour order of %s; use r, g and b once each, such as grb (or grbw for an RGBW sk6812)", c.Order, c.Driver)
		case c.DataPin.Used() && !c.ClockPin.Used():
			return setting.Errorf("data_pin", "it needs a clock; add clock_pin")
		case c.ClockPin.Used() && !c.DataPin.Used():
			return setting.Errorf("clock_pin", "it needs a data line; add data_pin")
		case c.DataPin.Used() && c.SPI != "":
			return setting.Errorf("spi", "the strip is on SPI or on data_pin and clock_pin, not both; remove one")
		case c.DataPin.Used():
			return nil
		}
		fill(&c.SPI, "/dev/spidev0.0")
		if _, _, ok := parseSPI(c.SPI); !ok {
			return setting.Errorf("spi", "%q is not an SPI device; write it like /dev/spidev0.0", c.SPI)
		}
		return nil
	}
}

func parseSPI(device string) (bus, chipSelect int, ok bool) {
	const form = "/dev/spidev%d.%d"
	_, err := fmt.Sscanf(device, form, &bus, &chipSelect)
	return bus, chipSelect, err == nil && min(bus, chipSelect) >= 0 && device == fmt.Sprintf(form, bus, chipSelect)
}

// spiPins lists the data and clock pins of an SPI device, if its bus is one of the header's usual two.
func spiPins(device string) []pins.Pin {
	switch bus, _, ok := parseSPI(device); {
	case ok && bus == 0:
		return []pins.Pin{"GPIO10", "GPIO11"}
	case ok && bus == 1:
		return []pins.Pin{"GPIO20", "GPIO21"}
	}
	return nil
}

func describeStrip(c *Config) string {
	if c.SPI != "" {
		return fmt.Sprintf("%d %s LEDs on %s", c.Count, c.Driver, c.SPI)
	}
	return fmt.Sprintf("%d %s LEDs on %s (data) and %s (clock)", c.Count, c.Driver, c.DataPin, c.ClockPin)
}

func openStrip[S Strip](clock physic.Frequency, newEncoder func(bus driver.Bus, count int, order string) S) func(*device, *Config) (Strip, error) {
	return func(d *device, c *Config) (Strip, error) {
		bus, err := openBus(d, c, clock)
		return c.capped(newEncoder(bus, c.Count, c.Order)), err
	}
}

// openWS2812 is the only way to such a strip, so nothing is written to one whose timing is in doubt.
func openWS2812(newEncoder func(bus driver.Bus, count int, order string) *driver.WS2812) func(*device, *Config) (Strip, error) {
	return func(d *device, c *Config) (Strip, error) {
		strip, err := openStrip(driver.WS2812Clock, newEncoder)(d, c)
		timing := checkTiming(d.host, c)
		d.host.recordCoreClock(c.SPI, timing)
		return strip, cmp.Or(err, timing)
	}
}

func openBus(d *device, c *Config, clock physic.Frequency) (driver.Bus, error) {
	if c.DataPin.Used() {
		dataLine, err := d.output(c.DataPin, gpio.Low)
		if err != nil {
			return nil, err
		}
		clockLine, err := d.output(c.ClockPin, gpio.Low)
		return driver.BitBang{Data: dataLine, Clock: clockLine}, err
	}
	bus, chipSelect, _ := parseSPI(c.SPI)
	port, err := d.host.openSPI(bus, chipSelect)
	if err != nil {
		// periph keeps only the text of the cause, so find it again.
		return nil, cmp.Or(checkSPI(d.host, c), err)
	}
	d.onClose(func() { port.Close() })
	return port.Connect(clock, spi.Mode0, 8)
}

func checkSPI(h host, c *Config) error {
	if c.SPI == "" {
		return nil
	}
	if _, err := os.Stat(h.Root + c.SPI); err == nil {
		return h.CheckAccess(h.Root + c.SPI)
	}
	// The pattern leaves out spidev10.0, which a Pi 5 always has for its boot EEPROM.
	if others, _ := filepath.Glob(h.Root + "/dev/spidev?.?"); len(others) > 0 {
		return problem.WrongSPI.With(c.SPI, strings.TrimPrefix(others[0], h.Root))
	}
	return problem.NoSPI.With(c.SPI)
}

func checkWS2812(h host, c *Config) error { return cmp.Or(checkSPI(h, c), checkTiming(h, c)) }
