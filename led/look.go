package led

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"agentd/internal/color"
	"agentd/internal/setting"
	"agentd/led/render"
	"agentd/light"
)

// Look is how one thing appears: a pattern in one or two colours, or keyframes.
type Look struct {
	Pattern render.Pattern `yaml:"pattern"`
	// Color is "#rrggbb" or a name such as blue. Color2 shows where the pattern would be dark.
	Color     string        `yaml:"color"`
	Color2    string        `yaml:"color2"`
	Period    time.Duration `yaml:"period"`
	Keyframes []Keyframe    `yaml:"keyframes"`
}

// Keyframe is one picture of an animation. It holds, and then fades into the next.
type Keyframe struct {
	// Colors share the LEDs equally, in order.
	Colors []string      `yaml:"colors"`
	Hold   time.Duration `yaml:"hold"`
	Fade   time.Duration `yaml:"fade"`
}

// lookKind decides which rules a look must keep.
type lookKind int

const (
	stateKind lookKind = iota
	// privateKind is for listening and muted.
	privateKind
	indicatorKind
	// markKind is for one steady LED.
	markKind
)

const (
	shortestPeriod   = 100 * time.Millisecond
	longestPeriod    = time.Minute
	shortestKeyframe = 50 * time.Millisecond
	maxKeyframes     = 64
	// dimmestSignal is the least that the strongest channel of a privacy signal's colour may be.
	dimmestSignal = 0x60
)

func (l Look) isZero() bool {
	return l.Pattern == "" && l.Color == "" && l.Color2 == "" && l.Period == 0 && l.Keyframes == nil
}

// describe takes a whole look.
func (l Look) describe() string {
	switch {
	case l.Keyframes != nil:
		return fmt.Sprintf("%d keyframes", len(l.Keyframes))
	case l.Pattern == render.Off:
		return string(l.Pattern)
	case l.Pattern == render.Solid:
		return "solid " + l.Color
	}
	return fmt.Sprintf("%s %s every %v", l.Pattern, l.Color, l.Period)
}

// over returns l with what it leaves out taken from base. Any change replaces the keyframes of base.
func (l Look) over(base Look) Look {
	if l.isZero() {
		return base
	}
	if l.Color != "" && base.Pattern == render.Off || base.Keyframes != nil {
		base.Pattern = render.Solid // A colour would have no effect on a look that is off.
	}
	l.Pattern = render.Pattern(strings.ToLower(strings.TrimSpace(string(cmp.Or(l.Pattern, base.Pattern)))))
	fill(&l.Color, base.Color)
	fill(&l.Color2, base.Color2)
	fill(&l.Period, base.Period)
	return l
}

// validate takes the look as the config has it, and whole, which is the same over its theme.
func (l Look) validate(kind lookKind, whole Look) error {
	if err := cmp.Or(checkColor("color", whole.Color), checkColor("color2", cmp.Or(whole.Color2, "black"))); err != nil {
		return err
	}
	switch {
	case kind == privateKind && peak(colorOf(whole.Color)) < dimmestSignal:
		return setting.Errorf("color", "%q is too dark to tell people whether the microphone is live; raise one channel to %x or more", whole.Color, dimmestSignal)
	case kind == privateKind && l.Color2 != "":
		return setting.Errorf("color2", "this tells people whether the microphone is live, so it has one colour; remove color2")
	case kind == markKind && (l.Color2 != "" || l.Keyframes != nil):
		return errors.New("this is one steady LED, so it takes no color2 or keyframes; give a color")
	case whole.Keyframes != nil:
		return l.validateKeyframes(kind, whole)
	}
	if err := setting.OneOf("pattern", &whole.Pattern, render.Patterns()...); err != nil {
		return err
	}
	switch {
	case whole.Period < shortestPeriod || whole.Period > longestPeriod:
		return setting.Errorf("period", "%v is out of range; use %v to %v", whole.Period, shortestPeriod, longestPeriod)
	case kind == privateKind && whole.Pattern == render.Off:
		return setting.Errorf("pattern", "this tells people whether the microphone is live, so it cannot be off; choose another pattern")
	case kind == indicatorKind && whole.Pattern == render.Dots:
		return setting.Errorf("pattern", "dots would look like muted; choose another pattern")
	case kind == markKind && whole.Pattern != render.Solid && whole.Pattern != render.Off:
		return setting.Errorf("pattern", "this is one steady LED; use solid or off")
	}
	return nil
}

func (l Look) validateKeyframes(kind lookKind, whole Look) error {
	if l.Pattern != "" || l.Period != 0 || l.Color2 != "" || l.Color != "" && kind != privateKind {
		return setting.Errorf("keyframes", "they take the place of pattern, period and the colours; remove those, or the keyframes")
	}
	if n := len(whole.Keyframes); n < 1 || n > maxKeyframes {
		return setting.Errorf("keyframes", "%d is out of range; give 1 to %d keyframes", n, maxKeyframes)
	}
	for i, key := range whole.Keyframes {
		if err := key.validate(kind, whole.Color); err != nil {
			return setting.Under(keyframeKey(i), err)
		}
	}
	if length := whole.parsed().Period; length < shortestPeriod || length > longestPeriod {
		return setting.Errorf("keyframes", "together they last %v; keep that within %v to %v", length, shortestPeriod, longestPeriod)
	}
	return nil
}

// keyframeKey names a keyframe in errors, so that they get its own line.
func keyframeKey(index int) string { return fmt.Sprint("keyframes.", index+1) }

func (k Keyframe) validate(kind lookKind, main string) error {
	switch {
	case len(k.Colors) < 1 || len(k.Colors) > maxCount:
		return fmt.Errorf("it has %d colors; give 1 to %d, as in colors: [green, black]", len(k.Colors), maxCount)
	case min(k.Hold, k.Fade) < 0 || max(k.Hold, k.Fade) > longestPeriod || k.Hold+k.Fade < shortestKeyframe:
		return fmt.Errorf("a hold of %v and a fade of %v are out of range; together they must last %v to %v", k.Hold, k.Fade, shortestKeyframe, longestPeriod)
	}
	for _, text := range k.Colors {
		if err := checkColor("colors", text); err != nil {
			return err
		}
		if shade := colorOf(text); kind == privateKind && peak(shade) > 0 && !render.Alike(shade, colorOf(main)) {
			return fmt.Errorf("this look tells people whether the microphone is live, so it has one colour; replace %q by black or a shade of its color, %q", text, main)
		}
	}
	return nil
}

// avoids refuses a color2 or a keyframe in the colour of listening or muted.
func (l Look) avoids(listening, muted Look) error {
	for i, key := range l.Keyframes {
		for _, text := range key.Colors {
			if err := checkUnreserved(text, listening, muted); err != nil {
				return setting.Under(keyframeKey(i), err)
			}
		}
	}
	if err := checkUnreserved(l.Color2, listening, muted); err != nil {
		return setting.Errorf("color2", "%v", err)
	}
	return nil
}

func checkUnreserved(text string, listening, muted Look) error {
	for _, signal := range []role[string]{{"listening", &listening.Color}, {"muted", &muted.Color}} {
		if render.Alike(colorOf(text), colorOf(*signal.value)) {
			return fmt.Errorf("%q would be taken for %s, which is %q; choose another colour", text, signal.key, *signal.value)
		}
	}
	return nil
}

func checkColor(key, text string) error {
	if _, ok := color.Parse(text); ok {
		return nil
	}
	return setting.Errorf(key, `%q is not a colour; write "#rrggbb" in quotes, or one of %s`, text, color.Names)
}

// colorOf is black for what is not a colour.
func colorOf(text string) light.Color {
	rgb, _ := color.Parse(text)
	return light.Color{R: rgb[0], G: rgb[1], B: rgb[2]}
}

func peak(c light.Color) uint8 { return max(c.R, c.G, c.B) }

func (l Look) parsed() render.Look {
	if l.Keyframes == nil {
		return render.Look{Pattern: l.Pattern, Color: colorOf(l.Color), Color2: colorOf(l.Color2), Period: l.Period}
	}
	look := render.Look{Pattern: render.Keyframes}
	var all []light.Color
	for _, key := range l.Keyframes {
		var colors []light.Color
		for _, text := range key.Colors {
			colors = append(colors, colorOf(text))
		}
		look.Keyframes = append(look.Keyframes, render.Keyframe{Colors: colors, Hold: key.Hold, Fade: key.Fade})
		look.Period += key.Hold + key.Fade
		all = append(all, colors...)
	}
	// Where there is room for only one colour, the brightest stands for them all.
	look.Color = slices.MaxFunc(all, func(a, b light.Color) int { return cmp.Compare(peak(a), peak(b)) })
	return look
}
