package render_test

import (
	"flag"
	"fmt"
	"math"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"go.yaml.in/yaml/v3"
	"pgregory.net/rapid"

	"agentd/led"
	"agentd/led/render"
	"agentd/light"
	"agentd/state"
)

// check runs a property on the same cases each time, unless -rapid.seed or -rapid.checks asks for others.
func check(t *testing.T, property func(*rapid.T)) {
	if flag.Lookup("rapid.seed").Value.String() == "0" {
		require.NoError(t, flag.Set("rapid.seed", "1"))
	}
	rapid.Check(t, property)
}

// anyRGB favours the colours of listening and muted in the built-in themes.
var anyRGB = rapid.OneOf(
	rapid.SampledFrom([][3]uint8{{255, 0, 0}, {0, 0x70, 255}, {0, 0x50, 255}, {0x40, 0x78, 0xc0}, {0xa0, 0, 0}, {255, 0x80, 0}, {}}),
	rapid.Custom(func(t *rapid.T) [3]uint8 { return [3]uint8(rapid.SliceOfN(rapid.Uint8(), 3, 3).Draw(t, "rgb")) }),
)

var anyColor = rapid.Map(anyRGB, func(c [3]uint8) string { return fmt.Sprintf("#%x", c[:]) })

var anyLook = rapid.Custom(func(t *rapid.T) (look led.Look) {
	anyTime := rapid.SampledFrom([]time.Duration{100 * ms, 1600 * ms, 5 * time.Second})
	if rapid.Bool().Draw(t, "keyframes") {
		for range rapid.IntRange(1, 3).Draw(t, "count") {
			colors := rapid.SliceOfN(anyColor, 1, 4).Draw(t, "colors")
			look.Keyframes = append(look.Keyframes, led.Keyframe{Colors: colors, Hold: anyTime.Draw(t, "hold"), Fade: anyTime.Draw(t, "fade")})
		}
		return look
	}
	return led.Look{
		Pattern: rapid.SampledFrom(render.Patterns()).Draw(t, "pattern"), Period: anyTime.Draw(t, "period"),
		Color: anyColor.Draw(t, "color"), Color2: rapid.OneOf(rapid.Just(""), anyColor).Draw(t, "color2"),
	}
})

// anyConfig has every change to its theme that validation lets through.
func anyConfig(t *rapid.T) (cfg led.Config) {
	require.NoError(t, yaml.Unmarshal([]byte(rapid.SampledFrom([]string{
		"{driver: terminal, count: 1}", "{driver: terminal, count: 2}", "{driver: terminal, count: 3}", "{driver: terminal, count: 9}",
		"{driver: terminal, count: 24, rotation: 5}", "{driver: gpio, pins: {red: 22, green: 23, blue: 24}}", plainLED, lampLEDs,
		"{driver: sysfs, names: {led: a}}", "{driver: gpio, pins: {listening: 17, thinking: 27}}",
	}).Draw(t, "LEDs")), &cfg))
	cfg.Brightness = new(rapid.SampledFrom([]float64{1, 0.3, 0.005}).Draw(t, "brightness"))
	theme := &cfg.Theme
	theme.Name = rapid.SampledFrom(led.Themes()).Draw(t, "theme")
	for _, look := range []*led.Look{&theme.Listening, &theme.Muted, &theme.Timer, &theme.Paused, &theme.Ringing, &theme.Volume, &theme.SpeakerMuted} {
		if *look = anyLook.Draw(t, "look"); rapid.Bool().Draw(t, "built in") || cfg.Validate() != nil {
			*look = led.Look{}
		}
	}
	if theme.Notices = map[string]led.Look{"own": anyLook.Draw(t, "notice")}; cfg.Validate() != nil {
		theme.Notices = nil
	}
	return cfg
}

func anyIndicators(t *rapid.T) state.Indicators {
	share := rapid.Float32Range(0, 1)
	return state.Indicators{
		Timers: rapid.IntRange(0, 1).Draw(t, "timers"),
		Timer: state.Timer{
			Total: time.Duration(rapid.IntRange(0, 60).Draw(t, "total")) * time.Second, Left: time.Duration(rapid.IntRange(0, 60).Draw(t, "left")) * time.Second,
			Paused: rapid.Bool().Draw(t, "paused"), Ringing: rapid.Bool().Draw(t, "ringing"),
		},
		VolumeKnown: true, VolumeChanges: rapid.Uint64Range(0, 1).Draw(t, "changes"),
		Volume: state.Volume{Value: share.Draw(t, "volume"), Muted: rapid.Bool().Draw(t, "silent")},
		Notice: state.Notice{
			ID: rapid.SampledFrom([]string{"own", "x", "setup", ""}).Draw(t, "id"), Priority: rapid.Int().Draw(t, "priority"),
			Pattern: rapid.SampledFrom(append(state.NoticePatterns(), "", "dots", "keyframes")).Draw(t, "pattern"),
			Color:   anyRGB.Draw(t, "color"), HasColor: rapid.Bool().Draw(t, "has color"),
			Progress: share.Draw(t, "progress"), HasProgress: rapid.Bool().Draw(t, "has progress"),
		},
	}
}

// filmOf plays a scene for 6 s, in the theme that it chooses.
func filmOf(t *rapid.T, cfg led.Config, shown render.Scene) []render.Frame {
	s := newStage(t, cfg)
	s.Show(s.now, scene(state.Idle))
	s.Show(s.now, shown)
	return s.film(6 * time.Second)
}

func anyScene(t *rapid.T, states ...state.State) render.Scene {
	shown := scene(rapid.SampledFrom(states).Draw(t, "state"))
	shown.Light.Brightness = rapid.SampledFrom([]uint8{255, 40, 0}).Draw(t, "level")
	shown.Light.Theme = rapid.SampledFrom(append(led.Themes(), "")).Draw(t, "chosen theme")
	return shown
}

func TestNoIndicatorHidesListeningOrMuted(t *testing.T) {
	check(t, func(t *rapid.T) {
		cfg := anyConfig(t)
		for range 5 {
			bare := anyScene(t, state.States()...)
			bare.Muted = rapid.Bool().Draw(t, "muted")
			bare.Listening = !bare.Muted || bare.State == state.Listening || rapid.Bool().Draw(t, "listening")
			want, have := filmOf(t, cfg, bare), filmOf(t, cfg, with(bare, anyIndicators(t)))
			theme := cfg.Looks(bare.Light.Theme)
			for i := range want {
				switch {
				case cfg.Count > 1:
					requireMarks(t, cfg, &theme, bare, want[i], have[i])
				case cfg.Pins.Muted != "":
					require.True(t, have[i][:1].Lit() || !bare.Listening, "the lamp of listening")
					require.Equal(t, bare.Muted, have[i][2:].Lit(), "the lamp of muted")
				default:
					require.True(t, slices.Equal(want[i], have[i]), "with no room for a mark, nothing may change")
				}
			}
		}
	})
}

// requireMarks looks on a strip for each signal's pixel: as it is without indicators, or else as a full mark.
func requireMarks(t *rapid.T, cfg led.Config, theme *render.Theme, shown render.Scene, bare, frame render.Frame) {
	count := len(frame)
	find := func(on bool, color light.Color, place int) {
		if cfg.Rotation != nil {
			place = (place + *cfg.Rotation) % count
		}
		if pixel := frame[place]; on && pixel != bare[place] && !passesFor(pixel, color) {
			t.Fatalf("LED %d of %v does not show %v", place, frame, color)
		}
	}
	find(shown.Muted, theme.Muted.Color, 0)
	if count >= 8 {
		find(shown.Listening, theme.Listening.Color, count/4)
	} else {
		find(shown.Listening, theme.Listening.Color, (count+1)/2)
	}
}

// passesFor compares light with a colour by the angle between them, so that it shares no code with the renderer.
func passesFor(pixel render.Pixel, color light.Color) bool { return cosine(pixel, color) > 0.9 }

func cosine(pixel render.Pixel, color light.Color) float64 {
	seen := func(value uint8) float64 { return math.Pow(float64(value), 1/2.2) }
	r, g, b := seen(pixel.R), seen(pixel.G), seen(pixel.B)
	x, y, z := float64(color.R), float64(color.G), float64(color.B)
	return (r*x + g*y + b*z) / math.Sqrt((r*r+g*g+b*b)*(x*x+y*y+z*z))
}

func TestNoIndicatorImitatesListeningOrMuted(t *testing.T) {
	check(t, func(t *rapid.T) {
		cfg := anyConfig(t)
		for range 10 {
			shown := with(anyScene(t, state.Idle), anyIndicators(t))
			film, theme := filmOf(t, cfg, shown), cfg.Looks(shown.Light.Theme)
			if cfg.Count == 0 {
				requireOnlyBlinks(t, cfg, shown, film)
				continue
			}
			// The colour of a signal may show only as a blink of 300 ms, on all but the mark of a muted speaker.
			run := 0
			for _, frame := range film {
				copies := len(slices.DeleteFunc(frame, func(p render.Pixel) bool {
					return !(cosine(p, theme.Listening.Color) > 0.995 || cosine(p, theme.Muted.Color) > 0.995)
				}))
				if run++; copies == 0 {
					run = 0
				}
				require.LessOrEqual(t, run, 30)
				require.True(t, copies == 0 || copies >= cfg.Count-1 && theme.Listening.Pattern != render.Blink && theme.Muted.Pattern != render.Blink)
			}
		}
	})
}

func requireOnlyBlinks(t *rapid.T, cfg led.Config, shown render.Scene, film []render.Frame) {
	lit := func(film []render.Frame) (all []bool) {
		for _, frame := range film {
			all = append(all, frame.Lit())
		}
		return all
	}
	for _, signal := range []render.Scene{scene(state.Listening), muted(state.Idle)} {
		signal.Light = shown.Light
		require.NotEqual(t, lit(filmOf(t, cfg, signal)), lit(film))
	}
	run := 0
	for _, frame := range film {
		if run++; !frame.Lit() {
			run = 0
		}
		require.LessOrEqual(t, run, 35, "a steady light means listening")
		require.False(t, cfg.Pins.Listening != "" && frame[:1].Lit() || cfg.Pins.Muted != "" && frame[2:].Lit(), "the lamp of a signal is lit")
	}
}
