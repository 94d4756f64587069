package led

import (
	"cmp"
	"encoding/hex"
	"strings"
	"time"

	"agentd/internal/setting"
	"agentd/led/render"
	"agentd/light"
)

// Theme is the leds.theme section: the name of a theme, and what to change in it.
type Theme struct {
	Name      string `yaml:"name"`
	Idle      Look   `yaml:"idle"`
	Listening Look   `yaml:"listening"`
	Thinking  Look   `yaml:"thinking"`
	Speaking  Look   `yaml:"speaking"`
	Muted     Look   `yaml:"muted"`
	Offline   Look   `yaml:"offline"`
	Error     Look   `yaml:"error"`
}

// Look is how one state appears.
type Look struct {
	Pattern render.Pattern `yaml:"pattern"`
	// Color is "#rrggbb" or a name such as blue.
	Color  string        `yaml:"color"`
	Period time.Duration `yaml:"period"`
}

const (
	shortestPeriod = 100 * time.Millisecond
	longestPeriod  = time.Minute
	// dimmestSignal is the least that the strongest channel of a privacy signal's colour may be.
	dimmestSignal = 0x60
)

// UnmarshalText lets "theme: calm" stand for "theme: {name: calm}".
func (t *Theme) UnmarshalText(name []byte) error {
	t.Name = string(name)
	return nil
}

type namedLook struct {
	key string
	*Look
}

func (t *Theme) looks() []namedLook {
	return []namedLook{
		{"idle", &t.Idle}, {"listening", &t.Listening}, {"thinking", &t.Thinking}, {"speaking", &t.Speaking},
		{"muted", &t.Muted}, {"offline", &t.Offline}, {"error", &t.Error},
	}
}

func (t *Theme) fillFrom(base *Theme) {
	presets := base.looks()
	for i, look := range t.looks() {
		if look.Color != "" && presets[i].Pattern == render.Off {
			fill(&look.Pattern, render.Solid) // A colour would have no effect on a look that is off.
		}
		fill(&look.Pattern, presets[i].Pattern)
		fill(&look.Color, presets[i].Color)
		fill(&look.Period, presets[i].Period)
	}
}

func (t *Theme) validate() error {
	fill(&t.Name, "default")
	base, err := loadPreset[Theme]("themes", "name", &t.Name)
	if err != nil {
		return err
	}
	t.fillFrom(&base)
	for _, look := range t.looks() {
		if err := look.validate(look.key == "listening" || look.key == "muted"); err != nil {
			return setting.Under(look.key, err)
		}
	}
	return nil
}

func (l *Look) validate(private bool) error {
	if err := setting.OneOf("pattern", &l.Pattern, render.Patterns()...); err != nil {
		return err
	}
	color, ok := parseColor(l.Color)
	switch {
	case !ok:
		return setting.Errorf("color", `%q is not a colour; write "#rrggbb" in quotes, or one of red, orange, yellow, green, cyan, blue, purple, magenta, white`, l.Color)
	case l.Period < shortestPeriod || l.Period > longestPeriod:
		return setting.Errorf("period", "%v is out of range; use %v to %v", l.Period, shortestPeriod, longestPeriod)
	case private && l.Pattern == render.Off:
		return setting.Errorf("pattern", "this tells people whether the microphone is live, so it cannot be off; choose another pattern")
	case private && max(color.R, color.G, color.B) < dimmestSignal:
		return setting.Errorf("color", "%q is too dark to tell people whether the microphone is live; raise one channel to %x or more", l.Color, dimmestSignal)
	}
	return nil
}

var namedColors = map[string]string{
	"red": "ff0000", "orange": "ff9800", "yellow": "ffff00", "green": "00ff00", "cyan": "00ffff",
	"blue": "0000ff", "purple": "a000ff", "magenta": "ff00ff", "white": "ffffff",
}

func parseColor(text string) (light.Color, bool) {
	text = strings.ToLower(strings.TrimSpace(text))
	digits := cmp.Or(namedColors[text], strings.TrimPrefix(text, "#"))
	rgb, err := hex.DecodeString(digits)
	if err != nil || len(rgb) != 3 {
		return light.Color{}, false
	}
	return light.Color{R: rgb[0], G: rgb[1], B: rgb[2]}, true
}

func (t *Theme) parsed() render.Theme {
	return render.Theme{
		Idle: t.Idle.parsed(), Listening: t.Listening.parsed(), Thinking: t.Thinking.parsed(), Speaking: t.Speaking.parsed(),
		Muted: t.Muted.parsed(), Offline: t.Offline.parsed(), Error: t.Error.parsed(),
	}
}

func (l Look) parsed() render.Look {
	color, _ := parseColor(l.Color)
	return render.Look{Pattern: l.Pattern, Color: color, Period: l.Period}
}
