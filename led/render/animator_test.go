package render_test

import (
	"fmt"
	"math"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"agentd/led"
	"agentd/led/render"
	"agentd/light"
	"agentd/state"
)

var (
	busy = []state.State{state.Listening, state.Thinking, state.Speaking}
	red  = render.Pixel{R: 255}
)

func pixels(count int) led.Config { return led.Config{Driver: "terminal", Count: count} }

func scene(s state.State) render.Scene { return render.Scene{State: s, Light: light.Default()} }

func muted(s state.State) render.Scene {
	return render.Scene{State: s, Muted: true, Light: light.Default()}
}

// stage plays an Animator in virtual time.
type stage struct {
	*render.Animator
	now time.Duration
}

func newStage(t require.TestingT, cfg led.Config) *stage {
	require.NoError(t, cfg.Validate())
	return &stage{Animator: cfg.Animator(), now: time.Hour}
}

func (s *stage) frame() render.Frame {
	frame, _ := s.Draw(s.now)
	return slices.Clone(frame)
}

// show returns the scene's first frame.
func (s *stage) show(scene render.Scene) render.Frame {
	s.Show(s.now, scene)
	return s.frame()
}

// film returns a frame for every 10 ms.
func (s *stage) film(length time.Duration) (frames []render.Frame) {
	for end := s.now + length; s.now < end; {
		s.now += 10 * time.Millisecond
		frames = append(frames, s.frame())
	}
	return frames
}

func (s *stage) after(wait time.Duration) render.Frame {
	s.film(wait)
	return s.frame()
}

func (s *stage) still() bool {
	_, holds := s.Draw(s.now)
	return holds == render.Never
}

func total(frame render.Frame) (sum [3]float64) {
	for _, p := range frame {
		sum[0], sum[1], sum[2] = sum[0]+float64(p.R), sum[1]+float64(p.G), sum[2]+float64(p.B)
	}
	return sum
}

// likeness is 1 for frames of the same overall hue.
func likeness(a, b render.Frame) float64 {
	dot := func(x, y [3]float64) float64 { return x[0]*y[0] + x[1]*y[1] + x[2]*y[2] }
	x, y := total(a), total(b)
	return dot(x, y) / math.Sqrt(dot(x, x)*dot(y, y))
}

func TestTheFirstFrameAlreadyShowsTheNewState(t *testing.T) {
	for _, count := range []int{1, 3, 12, 24} {
		for _, from := range busy {
			for _, to := range busy {
				for age := time.Duration(0); from != to && age < 2*time.Second; age += 170 * time.Millisecond {
					s := newStage(t, pixels(count))
					s.show(scene(from))
					old := s.after(age)
					first := s.show(scene(to))
					pure := newStage(t, pixels(count)).show(scene(to))
					require.Greater(t, likeness(first, pure), max(0.9, likeness(first, old)), "%s to %s on %d at %v", from, to, count, age)
				}
			}
		}
	}
}

func TestIdleFadesToExactlyDarkAndRests(t *testing.T) {
	s := newStage(t, pixels(3))
	assert.False(t, s.frame().Lit())
	assert.True(t, s.still())
	lit := s.show(scene(state.Speaking))
	first := s.show(scene(state.Idle))
	assert.True(t, first.Lit())
	assert.Less(t, total(first)[1], total(lit)[1]/4)
	assert.Equal(t, make(render.Frame, 3), s.after(render.FadeTime))
	assert.True(t, s.still())
}

func TestEveryStateMovesDifferently(t *testing.T) {
	layouts := []led.Config{pixels(1), pixels(3), pixels(24), {Board: "aiy-v1"}, {Driver: "sysfs", Names: led.Roles[string]{LED: "a"}}}
	for _, theme := range led.Themes() {
		for _, cfg := range layouts {
			cfg.Theme.Name = theme
			motions := map[string][]bool{}
			for _, name := range []string{"listening", "thinking", "speaking", "offline", "muted", "error"} {
				s := newStage(t, cfg)
				switch name {
				case "muted":
					s.show(muted(state.Idle))
				case "error":
					s.Flash(s.now)
				case "offline":
					s.show(scene(state.Offline))
					s.film(render.OfflineDelay)
				default:
					s.show(scene(state.State(name)))
				}
				motions[name] = colourBlind(s.film(time.Second))
			}
			for a, x := range motions {
				for b, y := range motions {
					differing := 0
					for i := range x {
						if x[i] != y[i] {
							differing++
						}
					}
					assert.True(t, a == b || differing*10 > len(x), "%s: %s and %s look alike on %+v", theme, a, b, cfg)
				}
			}
		}
	}
}

// colourBlind reduces a film to which LEDs are bright when.
func colourBlind(frames []render.Frame) (bright []bool) {
	var peak uint8
	all := slices.Concat(frames...)
	for _, p := range all {
		peak = max(peak, p.R, p.G, p.B)
	}
	for _, p := range all {
		bright = append(bright, max(p.R, p.G, p.B) > peak/2)
	}
	return bright
}

func TestOfflineShowsOnlyAfterADelay(t *testing.T) {
	s := newStage(t, pixels(3))
	s.Show(s.now, scene(state.Offline))
	frame, holds := s.Draw(s.now)
	assert.False(t, frame.Lit())
	assert.Equal(t, render.OfflineDelay, holds)
	assert.True(t, s.after(render.OfflineDelay).Lit())
}

func TestStandbyScenesSeldomNeedAFrame(t *testing.T) {
	lamps := led.Config{Driver: led.GPIO}
	lamps.Pins.Listening, lamps.Pins.Speaking = "17", "22"
	for _, cfg := range []led.Config{pixels(1), pixels(12), {Board: "aiy-v1"}, lamps} {
		for _, standby := range []render.Scene{scene(state.Offline), muted(state.Idle), muted(state.Offline)} {
			s, draws := newStage(t, cfg), 0
			s.show(standby)
			for end := s.now + time.Minute; s.now < end; draws++ {
				_, holds := s.Draw(s.now)
				s.now += min(holds, time.Minute)
			}
			assert.Less(t, draws, 60, "%+v", standby)
		}
	}
}

func TestMutedPersistsUnderEverything(t *testing.T) {
	s := newStage(t, pixels(3))
	dots := render.Frame{red, {}, red}
	assert.Equal(t, dots, s.show(muted(state.Idle)))
	assert.True(t, s.still())
	for _, over := range append(busy, state.Offline) {
		s.show(muted(over))
		frame := s.after(3 * time.Second)
		assert.Equal(t, red, frame[0], over)
		assert.NotEqual(t, dots, frame, over)
	}
	s.show(muted(state.Idle))
	assert.Equal(t, dots, s.after(render.FadeTime))
}

func TestBothMarksStayInViewDuringATurn(t *testing.T) {
	blue := render.Pixel{G: 44, B: 255}
	for count, marks := range map[int]map[int]render.Pixel{
		2:  {0: red, 1: blue},
		3:  {0: red, 2: blue},
		7:  {0: red, 4: blue},
		8:  {0: red, 2: blue, 4: red, 6: blue},
		12: {0: red, 3: blue, 6: red, 9: blue},
	} {
		for _, over := range []state.State{state.Thinking, state.Speaking} {
			both := muted(over)
			both.Listening = true
			s, plain := newStage(t, pixels(count)), newStage(t, pixels(count))
			s.show(both)
			plain.show(scene(over))
			for range 100 {
				want := plain.after(30 * time.Millisecond)
				for i, mark := range marks {
					want[i] = mark
				}
				require.Equal(t, want, s.after(30*time.Millisecond), "%s on %d", over, count)
			}
			s.show(muted(over))
			assert.NotContains(t, s.after(render.FadeTime), blue, "the microphone has closed")
		}
	}
}

func TestOneLEDMovesLikeTheStateInTheColourOfListening(t *testing.T) {
	for _, over := range []state.State{state.Thinking, state.Speaking} {
		open := muted(over)
		open.Listening = true
		cfg := pixels(1)
		cfg.Theme.Thinking.Color, cfg.Theme.Speaking.Color = "#0070ff", "#0070ff"
		s, recoloured := newStage(t, pixels(1)), newStage(t, cfg)
		assert.Equal(t, recoloured.show(scene(over)), s.show(open))
		assert.Equal(t, colourBlind(recoloured.film(time.Second)), colourBlind(s.film(time.Second)))

		open.Light.Brightness = 0
		s, listening := newStage(t, pixels(1)), newStage(t, pixels(1))
		s.show(open)
		listening.show(render.Scene{State: state.Listening})
		film := s.film(2 * time.Second)
		assert.NotEqual(t, listening.film(2*time.Second), film, "it still moves like the state")
		for _, frame := range film {
			require.Zero(t, frame[0].R, "it does not say muted")
			require.GreaterOrEqual(t, frame[0].B, uint8(12))
		}
	}
}

func TestTheListeningLampStaysLitDuringATurn(t *testing.T) {
	lamps := led.Config{Driver: led.GPIO}
	lamps.Pins.Listening, lamps.Pins.Thinking, lamps.Pins.Speaking = "17", "27", "22"
	s, open := newStage(t, lamps), scene(state.Speaking)
	open.Listening = true
	assert.Equal(t, render.Frame{render.White, {}, render.White}, s.show(open))
	assert.True(t, s.still())
}

func TestAnErrorFlashesAndPasses(t *testing.T) {
	s := newStage(t, pixels(2))
	s.Flash(s.now)
	assert.Equal(t, render.Frame{red, red}, s.frame())
	assert.False(t, s.after(100*time.Millisecond).Lit())
	assert.Equal(t, render.Frame{red, red}, s.after(100*time.Millisecond))
	assert.False(t, s.after(render.FlashTime).Lit())
	assert.True(t, s.still())
}

func TestAnErrorDoesNotHideAnOpenMicrophone(t *testing.T) {
	s := newStage(t, pixels(3))
	s.show(scene(state.Listening))
	s.after(time.Second)
	s.Flash(s.now)
	assert.Equal(t, render.Frame{red, red, {G: 44, B: 255}}, s.frame())
}

func TestANewStateShowsAtOnceAndTheErrorAfterIt(t *testing.T) {
	s := newStage(t, pixels(1))
	s.Flash(s.now)
	s.frame()
	first := s.show(scene(state.Listening))[0]
	assert.Greater(t, first.B, first.R)
	assert.Contains(t, s.film(time.Second), render.Frame{red})
}

func TestAStreamOfErrorsCannotHideListening(t *testing.T) {
	s, blue := newStage(t, pixels(1)), 0
	s.show(scene(state.Listening))
	for range 1000 {
		s.Flash(s.now)
		if s.after(10 * time.Millisecond)[0].B > 0 {
			blue++
		}
	}
	assert.Greater(t, blue, 500)
}

func TestSpeakingFollowsLoudnessAtAnyGain(t *testing.T) {
	for _, gain := range []float32{1, 0.1, 0.01} {
		s := newStage(t, pixels(12))
		s.show(scene(state.Speaking))
		hear := func(peak float32) float64 {
			for range 15 {
				s.Hear(s.now, peak*gain)
				s.now += 20 * time.Millisecond
			}
			return total(s.frame())[1] / 12
		}
		loud, soft, silent := hear(0.8), hear(0.25), hear(0)
		assert.Greater(t, loud, 150.0, gain)
		assert.Less(t, soft, loud/1.5, gain)
		assert.Less(t, silent, soft/2, gain)
		assert.Positive(t, silent, gain)

		s.film(time.Second)
		assert.Greater(t, len(slices.CompactFunc(s.film(time.Second), slices.Equal)), 50, "alive once the levels stop")
	}
}

func TestGlow(t *testing.T) {
	glow := scene(state.Idle)
	glow.Light = light.Settings{On: true, Color: light.Color{R: 255, G: 128}, Effect: light.Solid, Brightness: 255, GlowBrightness: 255}
	s := newStage(t, pixels(2))
	assert.Equal(t, render.Frame{{R: 255, G: 58}, {R: 255, G: 58}}, s.show(glow), "gamma-corrected")
	assert.True(t, s.still())
	glow.Light.GlowBrightness = 51
	s.show(glow)
	assert.Equal(t, render.Pixel{R: 51, G: 12}, s.after(render.FadeTime)[0])

	films := map[string]bool{}
	for _, glow.Light.Effect = range light.Effects() {
		s.show(glow)
		films[fmt.Sprint(s.film(6*time.Second))] = true
	}
	assert.Len(t, films, len(light.Effects()))

	assert.False(t, newStage(t, led.Config{Board: "aiy-v1"}).show(glow).Lit(), "a lone LED that glowed would say listening")
}

func TestAGlowStartsLit(t *testing.T) {
	for _, effect := range light.Effects() {
		for wait := time.Duration(0); wait < 6*time.Second; wait += 500 * time.Millisecond {
			s, glow := newStage(t, pixels(1)), scene(state.Idle)
			s.now += wait
			glow.Light = light.Settings{On: true, Color: light.Color{R: 255}, Effect: effect, Brightness: 255, GlowBrightness: 255}
			assert.Equal(t, render.Frame{red}, s.show(glow), "%s after %s", effect, wait)
		}
	}
}

func TestNoBrightnessDimsAPrivacySignalOutOfSight(t *testing.T) {
	for _, count := range []int{1, 3} {
		for _, signal := range []render.Scene{scene(state.Listening), muted(state.Idle), muted(state.Thinking)} {
			for brightness := range 256 {
				if count == 1 && signal.State == state.Thinking && brightness > 25 {
					break // A lone LED shows the turn once that is bright enough to see.
				}
				signal.Light.Brightness = uint8(brightness)
				s := newStage(t, pixels(count))
				s.show(signal)
				dimmest := uint8(255)
				for _, frame := range s.film(5 * time.Second) {
					dimmest = min(dimmest, max(frame[0].R, frame[0].B))
				}
				require.GreaterOrEqual(t, dimmest, uint8(12), "%+v on %d", signal, count)
			}
		}
	}
}

func TestNoGlowPassesForListeningOrMuted(t *testing.T) {
	for _, count := range []int{1, 3, 12} {
		for color, signal := range map[light.Color]render.Scene{{R: 255}: muted(state.Idle), {G: 0x70, B: 255}: scene(state.Listening)} {
			for _, effect := range light.Effects() {
				glow := scene(state.Idle)
				glow.Light = light.Settings{On: true, Color: color, Effect: effect, Brightness: 255, GlowBrightness: 255}
				signal.Light = glow.Light
				s := newStage(t, pixels(count))
				s.show(glow)
				glowing := colourBlind(s.film(2 * time.Second))
				before := s.frame()
				first := s.show(signal)
				assert.True(t, signal.Muted || !slices.Equal(before, first))
				assert.NotEqual(t, glowing, colourBlind(s.film(2*time.Second)), "%s on %d", effect, count)
			}
		}
	}
}

func TestRotationMovesThePattern(t *testing.T) {
	plain := newStage(t, pixels(12)).show(scene(state.Thinking))
	for _, rotation := range []int{3, -9} {
		cfg := pixels(12)
		cfg.Rotation = &rotation
		assert.Equal(t, slices.Concat(plain[9:], plain[:9]), newStage(t, cfg).show(scene(state.Thinking)))
	}
}

func TestAnySequenceKeepsThePromises(t *testing.T) {
	check(t, func(t *rapid.T) {
		cfg := pixels(rapid.IntRange(1, 24).Draw(t, "count"))
		cfg.Theme.Name = rapid.SampledFrom(led.Themes()).Draw(t, "theme")
		cfg.Brightness = new(rapid.SampledFrom([]float64{0, 0.01, 1}).Draw(t, "brightness"))
		s := newStage(t, cfg)
		for range 20 {
			next := render.Scene{
				State: rapid.SampledFrom(state.States()).Draw(t, "state"),
				Muted: rapid.Bool().Draw(t, "muted"), Listening: rapid.Bool().Draw(t, "listening"),
				Light: light.Settings{
					On: rapid.Bool().Draw(t, "on"), Color: light.Color{B: rapid.Uint8().Draw(t, "blue")},
					Effect: rapid.SampledFrom(light.Effects()).Draw(t, "effect"), Brightness: rapid.Uint8().Draw(t, "level"),
					GlowBrightness: rapid.Uint8().Draw(t, "glow"),
				},
			}
			s.Show(s.now, next)
			s.Hear(s.now, rapid.SampledFrom([]float32{0, 1e-6, 0.5, 7, -1, float32(math.NaN())}).Draw(t, "peak"))
			flashed := rapid.IntRange(0, 9).Draw(t, "flash") == 0
			if flashed {
				s.Flash(s.now)
			}
			mustShow := next.State == state.Listening || next.Listening || next.Muted ||
				next.State.Busy() && next.Light.Brightness > 0 && *cfg.Brightness > 0
			for range rapid.IntRange(1, 30).Draw(t, "frames") {
				frame, holds := s.Draw(s.now)
				require.Positive(t, holds)
				require.True(t, frame.Lit() || !mustShow, "dark")
				s.now += min(holds, time.Second)
			}
		}
	})
}

func TestDrawingDoesNotAllocate(t *testing.T) {
	lamps := led.Config{Driver: led.GPIO}
	lamps.Pins.Listening = "17"
	for _, cfg := range []led.Config{pixels(12), lamps} {
		s := newStage(t, cfg)
		assert.Zero(t, testing.AllocsPerRun(10, func() {
			for _, to := range []state.State{state.Listening, state.Thinking, state.Speaking, state.Idle} {
				s.Show(s.now, render.Scene{State: to, Muted: true, Listening: true})
				s.Draw(s.now)
			}
		}))
	}
}

func BenchmarkDraw12(b *testing.B) {
	s := newStage(b, pixels(12))
	s.show(scene(state.Speaking))
	for b.Loop() {
		s.now += render.Step
		s.Draw(s.now)
	}
}
