package light

// Effect is how the idle glow moves.
type Effect string

// The effects.
const (
	Solid   Effect = "solid"
	Breathe Effect = "breathe"
	Blink   Effect = "blink"
	Spin    Effect = "spin"
)

// Effects lists every Effect.
func Effects() []Effect { return []Effect{Solid, Breathe, Blink, Spin} }

// Color is a colour as a person picks it, before gamma correction.
type Color struct {
	R uint8 `json:"r"`
	G uint8 `json:"g"`
	B uint8 `json:"b"`
}

// Settings are what home automation has asked of the LEDs.
type Settings struct {
	// On, Color and Effect describe the glow shown while the agent is idle.
	On     bool   `json:"on"`
	Color  Color  `json:"color"`
	Effect Effect `json:"effect"`
	// Brightness scales everything but the glow, from 0 to 255. Listening and muted stay visible at any value.
	Brightness uint8 `json:"brightness"`
	// GlowBrightness scales the glow alone, from 0 to 255.
	GlowBrightness uint8 `json:"glow_brightness"`
	// Theme names a built-in theme that takes the place of the config's, or is empty.
	Theme string `json:"theme,omitempty"`
}

// Default is full brightness and no glow.
func Default() Settings {
	return Settings{Color: Color{R: 255, G: 180, B: 107}, Effect: Solid, Brightness: 255, GlowBrightness: 255}
}

// Glows reports whether the glow gives any light.
func (s Settings) Glows() bool { return s.On && s.GlowBrightness > 0 }

// Change sets some of the Settings. A nil field is left as it is.
type Change struct {
	On *bool
	// Toggle turns a dark glow on, and a lit one off.
	Toggle         bool
	Color          *Color
	Effect         *Effect
	Brightness     *uint8
	GlowBrightness *uint8
	Theme          *string
}

// With returns the settings after change. A glow that is turned on at brightness 0 gets full brightness.
func (s Settings) With(change Change) Settings {
	if change.Toggle {
		change.On = new(!s.Glows())
	}
	set(&s.On, change.On)
	set(&s.Color, change.Color)
	set(&s.Effect, change.Effect)
	set(&s.Brightness, change.Brightness)
	set(&s.GlowBrightness, change.GlowBrightness)
	set(&s.Theme, change.Theme)
	if change.On != nil && s.On && s.GlowBrightness == 0 {
		s.GlowBrightness = Default().GlowBrightness
	}
	return s
}

func set[T any](field, value *T) {
	if value != nil {
		*field = *value
	}
}

// Abilities are what a device's LEDs can honour.
type Abilities struct {
	// Glow is false where there are no LEDs, or none that can show an idle glow without looking like a state.
	Glow  bool
	Dim   bool
	Color bool
	// Effects are those that look different from each other on these LEDs.
	Effects []Effect
}
