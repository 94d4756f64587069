package led

import (
	"cmp"
	"slices"
	"strings"

	"periph.io/x/conn/v3/gpio"

	"agentd/internal/pins"
	"agentd/internal/setting"
	"agentd/led/driver"
	"agentd/led/render"
	"agentd/state"
)

// Roles says what separately wired LEDs are for. Set one of three groups:
// LED; Red, Green and Blue; or any of the rest. Muted can go beside the first two.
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

// used lists the LEDs that make up the picture, which a mute LED beside them does not.
func (r *Roles[T]) used() []role[T] {
	return slices.DeleteFunc(r.all(), func(one role[T]) bool { return one.value == &r.Muted && r.isOneLED() })
}

// isOneLED reports whether a single LED, plain or RGB, shows every state.
func (r *Roles[T]) isOneLED() bool {
	return slices.ContainsFunc(r.all(), func(one role[T]) bool { return !one.isLamp() })
}

// all lists the roles that have an LED, in the order of Roles.
func (r *Roles[T]) all() []role[T] {
	return slices.DeleteFunc([]role[T]{
		{"led", &r.LED}, {"red", &r.Red}, {"green", &r.Green}, {"blue", &r.Blue},
		{string(state.Idle), &r.Idle}, {string(state.Listening), &r.Listening},
		{string(state.Thinking), &r.Thinking}, {string(state.Speaking), &r.Speaking},
		{string(render.MutedLamp), &r.Muted}, {string(state.Offline), &r.Offline}, {string(render.ErrorLamp), &r.Error},
	}, func(r role[T]) bool { return !isWired(*r.value) })
}

func isWired[T ~string](led T) bool { return pins.Pin(led).Used() }

// fillFrom takes a board's LEDs if r has none. A mute LED alone goes beside them, unless it is one of them.
func (r *Roles[T]) fillFrom(board Roles[T]) {
	muted := role[T]{value: &r.Muted}
	if *r != (Roles[T]{Muted: r.Muted}) || r.Muted != board.Muted && slices.ContainsFunc(board.all(), muted.sameValue) {
		return
	}
	board.Muted = cmp.Or(r.Muted, board.Muted)
	*r = board
}

func (r role[T]) isColor() bool { return r.key == "red" || r.key == "green" || r.key == "blue" }

func (r role[T]) isLamp() bool { return r.key != "led" && !r.isColor() }

func (r role[T]) sameValue(other role[T]) bool {
	return strings.EqualFold(string(*r.value), string(*other.value))
}

func (r *Roles[T]) validate(key, example string) error {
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

func (r *Roles[T]) layout(dim bool) render.Layout {
	layout := render.Layout{Dim: dim}
	for _, role := range r.used() {
		layout.Color = role.isColor()
		if role.isLamp() {
			layout.Lamps = append(layout.Lamps, render.Lamp(role.key))
		}
	}
	layout.Count = max(1, len(layout.Lamps))
	return layout
}

func (r *Roles[T]) describe() string {
	var parts []string
	for _, role := range r.used() {
		parts = append(parts, role.key+" on "+string(*role.value))
	}
	return strings.Join(parts, ", ")
}

// open opens an LED for each role, and connects it to its part of the frame.
func (r *Roles[T]) open(openLED func(T) (driver.Channel, error)) (Strip, error) {
	var wires []driver.Wire
	for i, role := range r.used() {
		channel, err := openLED(*role.value)
		if err != nil {
			return nil, err
		}
		wire := driver.Wire{Channel: channel, Pixel: i, Color: 'r'}
		if role.isColor() {
			wire.Pixel, wire.Color = 0, role.key[0]
		}
		wires = append(wires, wire)
	}
	return driver.NewChannels(wires), nil
}

func openGPIO(d *device, c *Config) (Strip, error) {
	activeLow := value(c.ActiveLow)
	return c.Pins.open(func(pin pins.Pin) (driver.Channel, error) {
		line, err := d.output(pin, gpio.Level(activeLow))
		return driver.Pin{Out: line, ActiveLow: activeLow}, err
	})
}
