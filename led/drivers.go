package led

import (
	"fmt"
	"slices"

	"agentd/led/driver"
	"agentd/led/render"
)

// Driver names a kind of LED hardware.
type Driver string

// The drivers that other packages refer to.
const (
	None Driver = "none"
	GPIO Driver = "gpio"
)

// driverSpec is all that agentd knows about one Driver.
type driverSpec struct {
	name Driver
	// keys are those of Config.driverKeys that the driver takes. The others are refused.
	keys []string
	// validate fills in the driver's defaults, and refuses what cannot work. The other functions get a valid Config.
	validate func(*Config) error
	// layout gives all but the brightness.
	layout   func(*Config) render.Layout
	describe func(*Config) string
	// open takes the hardware, and tells the device how to release it.
	open func(*device, *Config) (Strip, error)
	// check, if set, finds what would keep open from working, and takes nothing. Pins are checked for every driver.
	check func(host, *Config) error
	// transient is set if nothing stays lit once agentd has ended.
	transient bool
}

var drivers = []driverSpec{{
	name: GPIO, keys: []string{"pins", "active_low", "power_pin"},
	validate: func(c *Config) error { return c.Pins.validate("pins", "GPIO17") },
	layout:   func(c *Config) render.Layout { return c.Pins.layout(false) },
	describe: func(c *Config) string { return "GPIO LEDs: " + c.Pins.describe() },
	open:     openGPIO,
}, {
	name: "apa102", keys: []string{"spi", "data_pin", "clock_pin", "order", "count", "rotation", "power_pin", "max_current_ma"},
	validate: validateStrip("bgr", "rgb"), layout: pixelLayout, describe: describeStrip,
	open: openStrip(driver.APA102Clock, driver.NewAPA102), check: checkSPI,
}, {
	name: "ws2812", keys: []string{"spi", "order", "count", "rotation", "power_pin", "max_current_ma"},
	validate: validateStrip("grb", "rgb", "rgbw"), layout: pixelLayout, describe: describeStrip,
	open: openWS2812(driver.NewWS2812), check: checkWS2812,
}, {
	name: "sk6812", keys: []string{"spi", "order", "count", "rotation", "power_pin", "max_current_ma"},
	validate: validateStrip("grbw", "rgb", "rgbw"), layout: pixelLayout, describe: describeStrip,
	open: openWS2812(driver.NewSK6812), check: checkWS2812,
}, {
	name: "sysfs", keys: []string{"names", "dimmable", "power_pin"},
	validate: validateSysfs,
	layout:   func(c *Config) render.Layout { return c.Names.layout(c.Dimmable == nil || *c.Dimmable) },
	describe: func(c *Config) string { return "kernel LEDs: " + c.Names.describe() },
	open:     openSysfs, check: checkSysfs,
}, {
	name: "multicolor", keys: []string{"names", "dimmable", "power_pin"},
	validate: validateMulticolor, layout: multicolorLayout,
	describe: func(c *Config) string { return "the kernel's multicolour LED " + c.Names.LED },
	open:     openMulticolor, check: checkMulticolor,
}, {
	name: "ws2812-pio", keys: []string{"path", "count", "rotation", "power_pin", "max_current_ma"},
	validate: validatePIO, layout: pixelLayout,
	describe: func(c *Config) string { return fmt.Sprintf("%d ws2812 LEDs on %s", c.Count, c.Path) },
	open:     openPIO, check: checkPIO,
}, {
	name: "sj201", keys: []string{"i2c", "count", "rotation", "max_current_ma"},
	validate: validateSJ201, layout: pixelLayout,
	describe: func(c *Config) string { return fmt.Sprintf("the SJ201's %d LEDs on %s", c.Count, c.I2C) },
	open:     openSJ201, check: checkI2C,
}, {
	name: "wled", keys: []string{"host", "count", "rotation", "max_current_ma"},
	validate: validateWLED, layout: pixelLayout,
	describe: func(c *Config) string { return fmt.Sprintf("%d LEDs through WLED at %s", c.Count, c.Host) },
	open:     openWLED, check: checkWLED,
}, xvf3800.spec("xvf3800"), micArray.spec("respeaker-usb"), {
	name: "file", keys: []string{"path", "count", "rotation"},
	validate: validateFile, layout: pixelLayout,
	describe: func(c *Config) string { return fmt.Sprintf("%d pixels written to %s", c.Count, c.Path) },
	open:     openFile, check: checkFile,
}, {
	name: "terminal", keys: []string{"count", "rotation"},
	validate: validateVirtualCount, layout: pixelLayout,
	describe: func(c *Config) string { return fmt.Sprintf("%d pixels in the terminal", c.Count) },
	open:     openTerminal, transient: true,
}}

// Drivers lists the names of the drivers, apart from None.
func Drivers() (names []string) {
	for _, spec := range drivers {
		names = append(names, string(spec.name))
	}
	return names
}

// spec returns the driver's row, which is empty for None.
func (d Driver) spec() driverSpec {
	if i := slices.IndexFunc(drivers, func(spec driverSpec) bool { return spec.name == d }); i >= 0 {
		return drivers[i]
	}
	return driverSpec{}
}

func (s driverSpec) takes(key string) bool { return slices.Contains(s.keys, key) }

// pixelLayout is the layout of a row of colour LEDs that dim.
func pixelLayout(c *Config) render.Layout {
	return render.Layout{Count: c.Count, Rotation: (value(c.Rotation)%c.Count + c.Count) % c.Count, Color: true, Dim: true}
}
