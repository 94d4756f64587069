package led

import (
	"cmp"
	"fmt"
	"slices"

	"agentd/button"
	"agentd/internal/pins"
	"agentd/led/render"
	"agentd/light"
)

// Config is the leds section. The zero value touches nothing.
// A pointer is nil where the user has set nothing, so that false and 0 can override a board.
type Config struct {
	// Board names a preset or a file, which gives every key that is not set here.
	Board string `yaml:"board"`
	// Preset is that board. Validate finds a built-in one, and whoever reads the config reads a file.
	Preset *Board `yaml:"-"`
	Driver Driver `yaml:"driver"`

	// Pins and ActiveLow are for the gpio driver. Any other driver can have Pins.Muted beside its own LEDs.
	Pins      Roles[pins.Pin] `yaml:"pins"`
	ActiveLow *bool           `yaml:"active_low"`
	// muteActiveLow, if set, is the polarity of a mute LED beside a board's LED on pins.
	muteActiveLow *bool

	// Names are folders under /sys/class/leds, for the sysfs and multicolor drivers.
	Names    Roles[string] `yaml:"names"`
	Dimmable *bool         `yaml:"dimmable"`

	// SPI is a strip's device. An APA102 strip can be on DataPin and ClockPin instead.
	SPI      string   `yaml:"spi"`
	DataPin  pins.Pin `yaml:"data_pin"`
	ClockPin pins.Pin `yaml:"clock_pin"`
	// Order is that of the colours on the wire, such as grb.
	Order string `yaml:"order"`

	// MaxCurrentMA is the most that a strip may draw, in milliamperes. 0 is no limit.
	MaxCurrentMA *int `yaml:"max_current_ma"`

	// Path is where the file and ws2812-pio drivers write.
	Path string `yaml:"path"`
	// Host is the name or address of a WLED controller, with or without a port.
	Host string `yaml:"host"`
	// I2C is the device of an I2C ring's bus.
	I2C string `yaml:"i2c"`

	Count int `yaml:"count"`
	// Rotation is the LED, counted from 0, on which patterns start.
	Rotation *int `yaml:"rotation"`
	// PowerPin is held high while the LEDs are in use.
	PowerPin pins.Pin `yaml:"power_pin"`
	// Brightness is from 0 to 1.
	Brightness *float64 `yaml:"brightness"`
	// I2S says that GPIO18 to GPIO21 carry audio.
	I2S *bool `yaml:"i2s"`

	// TimerArc is false where a running timer must stay dark.
	TimerArc *bool `yaml:"timer_arc"`

	Theme  Theme         `yaml:"theme"`
	Button button.Config `yaml:"button"`
}

// driverKey is a key that only some drivers take.
type driverKey struct {
	name string
	set  bool
	// inherit takes the board's value, if the key has none.
	inherit func(board *Config)
}

func (c *Config) driverKeys() []driverKey {
	return []driverKey{
		{"pins", len(c.Pins.used()) > 0, func(board *Config) { c.Pins.fillFrom(board.Pins) }},
		{"active_low", value(c.ActiveLow), func(board *Config) { fill(&c.ActiveLow, board.ActiveLow) }},
		{"names", len(c.Names.used()) > 0, func(board *Config) { c.Names.fillFrom(board.Names) }},
		{"dimmable", c.Dimmable != nil, func(board *Config) { fill(&c.Dimmable, board.Dimmable) }},
		{"spi", c.SPI != "", func(board *Config) { fill(&c.SPI, board.SPI) }},
		{"order", c.Order != "", func(board *Config) { fill(&c.Order, board.Order) }},
		{"data_pin", c.DataPin.Used(), func(board *Config) { fill(&c.DataPin, board.DataPin) }},
		{"clock_pin", c.ClockPin.Used(), func(board *Config) { fill(&c.ClockPin, board.ClockPin) }},
		{"path", c.Path != "", func(board *Config) { fill(&c.Path, board.Path) }},
		{"host", c.Host != "", func(board *Config) { fill(&c.Host, board.Host) }},
		{"i2c", c.I2C != "", func(board *Config) { fill(&c.I2C, board.I2C) }},
		{"max_current_ma", value(c.MaxCurrentMA) != 0, func(board *Config) { fill(&c.MaxCurrentMA, board.MaxCurrentMA) }},
		{"count", c.Count != 0, func(board *Config) { fill(&c.Count, board.Count) }},
		{"rotation", value(c.Rotation) != 0, func(board *Config) { fill(&c.Rotation, board.Rotation) }},
		{"power_pin", c.PowerPin.Used(), func(board *Config) { fill(&c.PowerPin, board.PowerPin) }},
	}
}

// enabled reports whether there are LEDs to drive.
func (c *Config) enabled() bool { return c.Driver != "" && c.Driver != None }

// layout describes the LEDs of a valid Config.
func (c *Config) layout() render.Layout {
	layout := c.Driver.spec().layout(c)
	layout.Brightness = float32(*cmp.Or(c.Brightness, new(1.0)))
	return layout
}

// Animator returns what draws the pictures of a valid Config that has LEDs.
func (c *Config) Animator() *render.Animator { return render.New(c.Looks, c.layout()) }

// Looks is a theme under the changes of a valid Config. A name that is not known stands for the Config's own.
func (c Config) Looks(name string) render.Theme {
	own := c.Theme
	if slices.Contains(Themes(), name) {
		own.Name = name
	}
	// Validate has seen that the Config's own name loads.
	merged, _ := own.merged()
	theme := merged.parsed()
	if c.TimerArc != nil && !*c.TimerArc {
		theme.Timer.Pattern, theme.Paused.Pattern = render.Off, render.Off
	}
	return theme
}

// DescribeWiring says which LEDs a valid Config drives, or is "" if it has none.
func (c *Config) DescribeWiring() string {
	if !c.enabled() {
		return ""
	}
	return c.Driver.spec().describe(c)
}

// Describe adds to the wiring the board, the brightness and the theme, with each look that the Config changes.
func (c *Config) Describe() string {
	if !c.enabled() {
		return ""
	}
	text := c.DescribeWiring()
	if c.Board != "" {
		text = c.Board + ", " + text
	}
	if limit := value(c.MaxCurrentMA); limit != 0 {
		text += fmt.Sprintf(", at most %d mA", limit)
	}
	text += fmt.Sprintf(", brightness %.3g%%, theme %s", 100*c.layout().Brightness, c.Theme.Name)
	merged, _ := c.Theme.merged()
	for i, own := range c.Theme.looks() {
		if !own.isZero() {
			text += fmt.Sprintf(", %s: %s", own.key, merged.looks()[i].describe())
		}
	}
	return text
}

// describe says in a line what a valid Config drives.
func (c *Config) describe() string {
	text := cmp.Or(c.DescribeWiring(), "no LEDs are configured")
	if c.Button.Enabled() {
		text += ", button on " + c.Button.Name()
	}
	if c.Board != "" {
		text = c.Board + ": " + text
	}
	return text
}

// Abilities says which light settings these LEDs can honour.
func (c Config) Abilities() light.Abilities {
	if c.Validate() != nil || !c.enabled() {
		return light.Abilities{}
	}
	layout := c.layout()
	if !layout.Glows() {
		return light.Abilities{Dim: layout.Dim}
	}
	effects := light.Effects()
	if layout.Count == 1 {
		effects = slices.DeleteFunc(effects, func(effect light.Effect) bool { return effect == light.Spin })
	}
	return light.Abilities{Glow: true, Dim: true, Color: true, Effects: effects}
}

// value is *p, or zero for nil.
func value[T any](p *T) T { return *cmp.Or(p, new(T)) }
