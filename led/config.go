package led

import (
	"cmp"
	"slices"

	"agentd/button"
	"agentd/internal/pins"
	"agentd/led/render"
	"agentd/light"
	"agentd/state"
)

// Driver is a kind of LED hardware.
type Driver string

// The drivers.
const (
	None     Driver = "none"
	GPIO     Driver = "gpio"
	APA102   Driver = "apa102"
	WS2812   Driver = "ws2812"
	SK6812   Driver = "sk6812"
	Sysfs    Driver = "sysfs"
	File     Driver = "file"
	Terminal Driver = "terminal"
)

// MaxCount is the most LEDs whose frame fits the 4096 bytes of one SPI transfer or one write to a pipe.
const MaxCount = 240

// Config is the leds section. The zero value touches nothing.
// A pointer is nil where the user has set nothing, so that false and 0 can override a board.
type Config struct {
	// Board names a preset, which gives every key that is not set here.
	Board  string `yaml:"board"`
	Driver Driver `yaml:"driver"`

	// Pins and ActiveLow are for the gpio driver.
	Pins      Roles[pins.Pin] `yaml:"pins"`
	ActiveLow *bool           `yaml:"active_low"`

	// Names are folders under /sys/class/leds, for the sysfs driver.
	Names    Roles[string] `yaml:"names"`
	Dimmable *bool         `yaml:"dimmable"`

	// SPI is a strip's device. An APA102 strip can be on DataPin and ClockPin instead.
	SPI      string   `yaml:"spi"`
	DataPin  pins.Pin `yaml:"data_pin"`
	ClockPin pins.Pin `yaml:"clock_pin"`
	// Order is that of the colours on the wire, such as grb.
	Order string `yaml:"order"`

	// Path is where the file driver writes.
	Path string `yaml:"path"`

	Count int `yaml:"count"`
	// Rotation is the LED, counted from 0, on which patterns start.
	Rotation *int `yaml:"rotation"`
	// PowerPin is held high while the LEDs are in use.
	PowerPin pins.Pin `yaml:"power_pin"`
	// Brightness is from 0 to 1.
	Brightness *float64 `yaml:"brightness"`
	// I2S says that GPIO18 to GPIO21 carry audio.
	I2S *bool `yaml:"i2s"`

	Theme  Theme         `yaml:"theme"`
	Button button.Config `yaml:"button"`
}

// Roles says what separately wired LEDs are for. Set one of three groups:
// LED alone; Red, Green and Blue; or any of the rest.
type Roles[T ~string] struct {
	LED T `yaml:"led"`

	Red   T `yaml:"red"`
	Green T `yaml:"green"`
	Blue  T `yaml:"blue"`

	Idle      T `yaml:"idle"`
	Listening T `yaml:"listening"`
	Thinking  T `yaml:"thinking"`
	Speaking  T `yaml:"speaking"`
	Muted     T `yaml:"muted"`
	Offline   T `yaml:"offline"`
	Error     T `yaml:"error"`
}

// role is one key of Roles that is set.
type role[T ~string] struct {
	key   string
	value *T
}

// used lists the roles that have an LED, in the order of Roles.
func (r *Roles[T]) used() []role[T] {
	return slices.DeleteFunc([]role[T]{
		{"led", &r.LED}, {"red", &r.Red}, {"green", &r.Green}, {"blue", &r.Blue},
		{string(state.Idle), &r.Idle}, {string(state.Listening), &r.Listening},
		{string(state.Thinking), &r.Thinking}, {string(state.Speaking), &r.Speaking},
		{string(render.MutedLamp), &r.Muted}, {string(state.Offline), &r.Offline}, {string(render.ErrorLamp), &r.Error},
	}, func(r role[T]) bool { return *r.value == "" || *r.value == T(pins.None) })
}

func (r role[T]) isColor() bool { return r.key == "red" || r.key == "green" || r.key == "blue" }

func (r role[T]) isLamp() bool { return r.key != "led" && !r.isColor() }

// arrange sets the layout's count, colour and lamps.
func (r *Roles[T]) arrange(layout *render.Layout) {
	for _, role := range r.used() {
		layout.Color = role.isColor()
		if role.isLamp() {
			layout.Lamps = append(layout.Lamps, render.Lamp(role.key))
		}
	}
	layout.Count = max(1, len(layout.Lamps))
}

// enabled reports whether there are LEDs to drive.
func (c *Config) enabled() bool { return c.Driver != "" && c.Driver != None }

// layout describes the LEDs of a valid Config.
func (c *Config) layout() render.Layout {
	layout := render.Layout{Count: c.Count, Color: true, Dim: true, Brightness: float32(*cmp.Or(c.Brightness, new(1.0)))}
	switch c.Driver {
	case GPIO:
		c.Pins.arrange(&layout)
		layout.Dim = false
	case Sysfs:
		c.Names.arrange(&layout)
		layout.Dim = *cmp.Or(c.Dimmable, new(true))
	default:
		layout.Rotation = (value(c.Rotation)%c.Count + c.Count) % c.Count
	}
	return layout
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
func value[T any](p *T) (v T) {
	if p != nil {
		v = *p
	}
	return v
}
