package render_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.yaml.in/yaml/v3"

	"agentd/led"
	"agentd/led/render"
	"agentd/light"
	"agentd/state"
)

const (
	ms = time.Millisecond

	plainLED = "board: aiy-v1"
	lampLEDs = "{driver: gpio, pins: {listening: 17, thinking: 27, muted: 22}}"
)

// staged starts on a config's text, with a first scene that is idle.
func staged(t require.TestingT, text string) *stage {
	var cfg led.Config
	require.NoError(t, yaml.Unmarshal([]byte(text), &cfg))
	s := newStage(t, cfg)
	s.show(scene(state.Idle))
	return s
}

func with(scene render.Scene, shown state.Indicators) render.Scene {
	scene.Indicators = shown
	return scene
}

func idle(shown state.Indicators) render.Scene { return with(scene(state.Idle), shown) }

func timer(left, total time.Duration) state.Indicators {
	return state.Indicators{Timers: 1, Timer: state.Timer{Left: left, Total: total}}
}

func ringing() state.Indicators {
	return state.Indicators{Timers: 1, Timer: state.Timer{Ringing: true}}
}

func volume(changes uint64, value float32, muted bool) state.Indicators {
	return state.Indicators{VolumeKnown: true, VolumeChanges: changes, Volume: state.Volume{Value: value, Muted: muted}}
}

func notice(n state.Notice) state.Indicators { return state.Indicators{Notice: n} }

// letters names each LED's colour by the channels that have over a third of the strongest's light.
// A capital is an LED at full strength, and a full stop is a dark one.
func letters(frame render.Frame) string {
	var text []byte
	for _, p := range frame {
		peak, index := max(p.R, p.G, p.B), 0
		for bit, channel := range []uint8{p.R, p.G, p.B} {
			if channel > peak/3 {
				index |= 1 << bit
			}
		}
		if peak == 255 {
			index += 8
		}
		text = append(text, ".rgybmcw.RGYBMCW"[index])
	}
	return string(text)
}

// changes lists the pictures of the next while, without repeats.
func (s *stage) changes(length time.Duration) []string {
	seen := []string{letters(s.frame())}
	for _, frame := range s.film(length - 10*ms) {
		seen = append(seen, letters(frame))
	}
	return slices.Compact(seen)
}

func (s *stage) skip(wait time.Duration) string {
	s.now += wait
	return letters(s.frame())
}

func TestATimersArcShrinksByItself(t *testing.T) {
	for count, want := range map[int][]string{
		3:  {"YYY", "Yy.", "y..", "y.."},
		24: {"YYYYYYYYYYYYYYYYYYYYYYYY", "YYYYYYYYYYYY............", "Yy......................", "y......................."},
	} {
		s := newStage(t, pixels(count))
		have := []string{letters(s.show(idle(timer(8*time.Minute, 8*time.Minute)))), s.skip(4 * time.Minute), s.skip(210 * time.Second), s.skip(time.Hour)}
		assert.Equal(t, want, have)
		assert.True(t, s.still(), "an overdue timer waits for its source")
	}
	s := newStage(t, pixels(1))
	last := s.show(idle(timer(8*time.Minute, 8*time.Minute)))[0]
	for range 7 {
		s.now += time.Minute
		next := s.frame()[0]
		assert.True(t, next.R < last.R && next.R > 12, "one LED dims, and stays in sight: %v", next)
		last = next
	}
}

func TestEachWakeUpOfATimerChangesAPixel(t *testing.T) {
	for count, want := range map[int]int{1: 7, 3: 11, 24: 95} {
		for _, length := range []time.Duration{time.Minute, time.Hour, 24*time.Hour + 1} {
			s, wakeUps := newStage(t, pixels(count)), 0
			last := s.show(idle(timer(length, length)))
			for _, holds := s.Draw(s.now); holds != render.Never; _, holds = s.Draw(s.now) {
				s.now += holds - 1
				require.Equal(t, last, s.frame(), "nothing is missed between wake-ups")
				s.now++
				require.NotEqual(t, last, s.frame())
				last, wakeUps = s.frame(), wakeUps+1
			}
			assert.Equal(t, want, wakeUps, "%v on %d", length, count)
		}
	}
}

func TestATimerPausesRingsAndLeavesTheGlow(t *testing.T) {
	s := staged(t, "{driver: terminal, count: 4}")
	show := func(shown state.Indicators) string {
		glowing := idle(shown)
		glowing.Light.On, glowing.Light.Color = true, light.Color{G: 255}
		return letters(s.show(glowing))
	}
	assert.Equal(t, "GGGG", show(state.Indicators{}))
	assert.Equal(t, "YY..", show(timer(2*time.Minute, 4*time.Minute)), "the rest is dark over the glow")
	paused := timer(2*time.Minute, 4*time.Minute)
	paused.Timer.Paused = true
	assert.Equal(t, "ww..", show(paused))
	assert.True(t, s.still())
	assert.Equal(t, "ww..", s.skip(time.Hour))
	show(timer(2*time.Minute, 4*time.Minute))
	assert.Equal(t, "Y...", s.skip(time.Minute))
	show(ringing())
	assert.Equal(t, []string{"YYYY", "....", "YYYY", "...."}, s.changes(time.Second))
	assert.Equal(t, "GGGG", show(state.Indicators{}))
}

func TestTheArcCanBeTurnedOffButNotTheBell(t *testing.T) {
	s := staged(t, "{driver: terminal, count: 3, timer_arc: false}")
	paused := timer(time.Minute, time.Hour)
	for _, paused.Timer.Paused = range []bool{false, true} {
		assert.Equal(t, "...", letters(s.show(idle(paused))))
		assert.True(t, s.still())
	}
	assert.Equal(t, "YYY", letters(s.show(idle(ringing()))))
}

func TestATimersLastMinuteShowsBesideTheMarkOfMuted(t *testing.T) {
	assert.Equal(t, "Ry.", letters(newStage(t, pixels(3)).show(with(muted(state.Idle), timer(time.Minute, time.Hour)))))
}

func TestVolumeShowsForAMoment(t *testing.T) {
	for count, want := range map[int]string{1: "w", 3: "Ww.", 24: "WWWWWWWWWWWW............"} {
		s := newStage(t, pixels(count))
		assert.False(t, s.show(idle(volume(7, 0.4, false))).Lit(), "changes from before the first scene are history")
		assert.Equal(t, want, letters(s.show(idle(volume(8, 0.5, false)))))
		s.now += time.Second
		s.show(idle(volume(9, 0.5, false)))
		assert.Equal(t, want, s.skip(render.VolumeTime-ms), "each change renews it")
		assert.False(t, s.after(10*ms).Lit())
		assert.True(t, s.still())
	}
}

func TestVolumeCoversAReplyButNotListening(t *testing.T) {
	s := staged(t, "{driver: terminal, count: 3}")
	open := with(scene(state.Speaking), volume(1, 1, false))
	open.Listening = true
	assert.Equal(t, "WWB", letters(s.show(open)))
	s.show(with(scene(state.Listening), volume(2, 1, false)))
	assert.Equal(t, "bbb", s.skip(300*ms))
}

func TestAMutedSpeakerKeepsAMark(t *testing.T) {
	for _, silent := range []state.Indicators{volume(1, 0.5, true), volume(1, 0, false)} {
		s := staged(t, "{driver: terminal, count: 3}")
		assert.Equal(t, map[bool]string{true: ".w.", false: "ww."}[silent.Volume.Muted], letters(s.show(idle(silent))), "0% has the shortest arc")
		assert.Equal(t, ".w.", s.skip(time.Minute))
		assert.True(t, s.still())
		s.show(with(muted(state.Idle), silent))
		assert.Equal(t, "RwR", s.skip(time.Second))
		s.show(with(scene(state.Speaking), silent))
		assert.NotContains(t, s.skip(time.Second), "w", "3 LEDs have none to spare in a turn")

		s = staged(t, "{driver: terminal, count: 24}")
		s.show(with(scene(state.Speaking), silent))
		assert.Regexp(t, "^[Gg]{23}w$", s.skip(2*time.Second))

		s = staged(t, "{driver: terminal, count: 1}")
		s.show(idle(silent))
		assert.Equal(t, []string{"w", ".", "w", "."}, s.changes(16*time.Second))
	}
}

func TestANoticeChangesTheLookThatItNames(t *testing.T) {
	const config = "{driver: terminal, count: 4, theme: {notices: {Door: {pattern: blink, color: green, period: 1s}, message: {color: cyan}}}}"
	for n, want := range map[state.Notice][]string{
		{ID: "door"}: {"GGGG", "...."},
		{ID: "door", HasColor: true, Color: [3]uint8{255, 0, 255}}:       {"MMMM", "...."},
		{ID: "door", Pattern: "solid"}:                                   {"GGGG"},
		{ID: "door", HasProgress: true, Progress: 0.5}:                   {"GG.."},
		{ID: "door", HasProgress: true}:                                  {"g..."},
		{ID: "door", HasProgress: true, Progress: 0.99}:                  {"GGGg"},
		{ID: "door", HasProgress: true, Progress: 0.5, Pattern: "blink"}: {"GG..", "...."},
		{ID: "unknown"}: {"CCCC"},
	} {
		s := staged(t, config)
		s.show(idle(notice(n)))
		assert.Equal(t, want, s.changes(time.Second), "%+v", n)
	}
}

func TestEachPatternAndLookOfANoticeIsItsOwn(t *testing.T) {
	var notices []state.Notice
	for _, pattern := range state.NoticePatterns() {
		notices = append(notices, state.Notice{ID: "x", Pattern: pattern, HasColor: true, Color: [3]uint8{0, 255, 0}})
	}
	for _, id := range []string{"booting", "setup", "updating", "low_battery", "message"} {
		notices = append(notices, state.Notice{ID: id})
	}
	for _, theme := range led.Themes() {
		for _, count := range []string{"1", "3", "24"} {
			var films [][]render.Frame
			for _, n := range notices {
				s := staged(t, "{driver: terminal, count: "+count+", theme: "+theme+"}")
				require.True(t, s.show(idle(notice(n))).Lit(), "%+v", n)
				film := s.film(2 * time.Second)
				require.False(t, slices.ContainsFunc(films, func(other []render.Frame) bool { return slices.EqualFunc(film, other, slices.Equal) }), "%+v", n)
				films = append(films, film)
			}
		}
	}
}

func TestTheOrderOfLayers(t *testing.T) {
	s := staged(t, "{driver: terminal, count: 4}")
	green := state.Notice{ID: "x", HasColor: true, Color: [3]uint8{0, 255, 0}, Priority: 100}
	s.show(with(scene(state.Offline), notice(green)))
	assert.Equal(t, "GGGG", s.skip(time.Minute), "a notice covers offline")

	both := timer(time.Hour, 2*time.Hour)
	both.Notice = green
	s.show(idle(both))
	assert.Equal(t, "YY..", s.skip(time.Second), "a timer covers a notice that has stood for long")
	both.Notice.ID = "y"
	assert.Equal(t, "GGGG", letters(s.show(idle(both))), "a new notice shows first")
	assert.Equal(t, "YY..", s.skip(10*time.Second))
	both.Notice.ID, both.Notice.Lasts = "z", time.Minute
	s.show(idle(both))
	assert.Equal(t, "GGGG", s.skip(50*time.Second), "one with an end shows until then")

	both.Timer.Ringing = true
	assert.Equal(t, "YYYY", letters(s.show(idle(both))), "the bell covers any notice")
	s.show(with(scene(state.Thinking), both))
	assert.Regexp(t, "^[Mm]+$", s.skip(time.Second), "and a turn covers the bell")
}

func TestPlainLEDsCountTheirBlinks(t *testing.T) {
	for shown, blinks := range map[state.Indicators]int{
		timer(time.Minute, time.Hour): 0, volume(0, 1, true): 0, volume(1, 0.5, false): 1,
		notice(state.Notice{ID: "x", Pattern: "solid"}): 3, notice(state.Notice{ID: "x", HasProgress: true}): 3, ringing(): 8,
	} {
		for config, lit := range map[string]string{plainLED: "W", lampLEDs: ".W."} {
			s := staged(t, config)
			s.show(idle(shown))
			seen := slices.DeleteFunc(s.changes(3*time.Second), func(picture string) bool { return picture == "." || picture == "..." })
			assert.Equal(t, slices.Repeat([]string{lit}, blinks), seen, "%+v on %s", shown, config)
		}
	}
}

func TestAStreamOfNoticesCannotHoldABlinkSteady(t *testing.T) {
	for _, config := range []string{plainLED, "{driver: terminal, count: 3}"} {
		s, lit := staged(t, config), 0
		for i := range 1000 {
			s.now += 10 * ms
			if s.show(idle(notice(state.Notice{ID: "x", Priority: i, HasColor: true, Color: [3]uint8{0, 0, 255}}))).Lit() {
				lit++
			}
		}
		assert.InDelta(t, 525, lit, 100, config)
	}
}

func TestANoticeRightAfterAnotherStartsLit(t *testing.T) {
	s := staged(t, "{driver: terminal, count: 3}")
	s.show(idle(notice(state.Notice{ID: "booting"})))
	s.now += 500 * ms
	assert.Equal(t, "YYY", letters(s.show(idle(notice(state.Notice{ID: "x", Pattern: "beacon"})))))
}

func TestARedNoticeBlinksAndARedArcChangesColour(t *testing.T) {
	s, alarm := staged(t, "{driver: terminal, count: 3}"), state.Notice{ID: "x", Pattern: "solid", HasColor: true, Color: [3]uint8{255, 0, 0}}
	s.show(idle(notice(alarm)))
	assert.Equal(t, []string{"RRR", "...", "RRR", "..."}, s.changes(1200*ms))
	alarm.HasProgress, alarm.Progress = true, 0.34
	assert.Equal(t, "Y..", letters(s.show(idle(notice(alarm)))))
}

func TestBuiltInLooksMakeWayForTheConfigsListening(t *testing.T) {
	s := staged(t, "{driver: terminal, count: 3, theme: {listening: {color: yellow}}}")
	assert.Equal(t, "GGG", letters(s.show(idle(timer(time.Hour, time.Hour)))))
	s.show(idle(notice(state.Notice{ID: "message"})))
	assert.Equal(t, []string{"GGG", "ggg"}, s.changes(time.Second), "it still breathes")
}

func TestTwoColours(t *testing.T) {
	s := staged(t, "{driver: terminal, count: 4, theme: {timer: {color2: green}, ringing: {color2: magenta}}}")
	assert.Equal(t, "YYGG", letters(s.show(idle(timer(time.Minute, 2*time.Minute)))))
	s.show(idle(ringing()))
	assert.Equal(t, []string{"YYYY", "MMMM"}, s.changes(500*ms))
}

func TestKeyframesHoldFadeAndRepeat(t *testing.T) {
	s := staged(t, `{driver: terminal, count: 4, theme: {notices: {x: {keyframes: [
		{colors: [green, black], hold: 1s}, {colors: [white], hold: 500ms, fade: 1s}]}}}}`)
	assert.Equal(t, "GG..", letters(s.show(idle(notice(state.Notice{ID: "x"})))))
	_, holds := s.Draw(s.now)
	assert.Equal(t, time.Second, holds, "a hold costs no frames")
	assert.Equal(t, []string{"WWWW", "WWWW", "GGww", "GG.."}, []string{s.skip(time.Second), s.skip(500 * ms), s.skip(500 * ms), s.skip(500 * ms)})
}

func TestListeningsKeyframesNeverGoDark(t *testing.T) {
	const theme = "theme: {listening: {keyframes: [{colors: [blue, black], hold: 1s}, {colors: [black], hold: 1s}]}}"
	s := staged(t, "{driver: terminal, count: 2, "+theme+"}")
	s.show(scene(state.Listening))
	assert.Equal(t, []string{"Bb", "bb"}, s.changes(2*time.Second))
	s = staged(t, "{board: aiy-v1, "+theme+"}")
	s.show(scene(state.Listening))
	assert.Equal(t, []string{"W"}, s.changes(2*time.Second))
}

func TestTheGlowAndTheRestHaveABrightnessEach(t *testing.T) {
	s, night := staged(t, "{driver: terminal, count: 3}"), scene(state.Idle)
	night.Light.On, night.Light.Color, night.Light.GlowBrightness = true, light.Color{G: 255}, 13
	assert.Equal(t, render.Pixel{G: 13}, s.show(night)[0])
	s.show(with(night, timer(time.Hour, time.Hour)))
	assert.Equal(t, "YYY", s.skip(time.Second))
	night.Light.Brightness = 0
	s.show(with(night, timer(time.Hour, time.Hour)))
	assert.Equal(t, render.Pixel{G: 13}, s.after(time.Second)[0], "an unseen timer leaves the glow")
}

func TestAChosenThemeGoesUnderTheConfigsChanges(t *testing.T) {
	s := staged(t, "{driver: terminal, count: 1, theme: {name: calm, thinking: {pattern: solid}, notices: {x: {color: green}}}}")
	for theme, want := range map[string]string{"contrast": "Y", "default": "M", "": "m", "gone": "m"} {
		thinking, shown := scene(state.Thinking), idle(notice(state.Notice{ID: "x"}))
		thinking.Light.Theme, shown.Light.Theme = theme, theme
		s.show(thinking)
		assert.Equal(t, want, s.skip(time.Second), theme)
		assert.True(t, s.still(), "the pattern is still the config's")
		s.show(shown)
		assert.Equal(t, "G", s.skip(time.Second))
	}
}

func TestANoticeIsJudgedByTheLightThatItGives(t *testing.T) {
	for _, theme := range led.Themes() {
		for _, color := range [][3]uint8{{0, 0, 255}, {0x10, 0, 255}, {0x50, 0, 255}, {0x28, 0, 0x80}, {0, 0xa0, 255}} {
			s := staged(t, "{driver: terminal, count: 3, theme: "+theme+"}")
			s.show(idle(notice(state.Notice{ID: "x", Pattern: "breathe", HasColor: true, Color: color})))
			assert.Equal(t, "...", s.skip(400*ms), "%x in %s blinks fully dark", color, theme)
		}
	}
}

func TestTheMarkOfMutedStandsApartFromANoticeNearItsColour(t *testing.T) {
	for count, want := range map[int]string{2: "Rx", 3: "R.x", 6: "R.xxx.", 12: "R.xxx.R.xxx."} {
		for _, color := range [][3]uint8{{255, 0x80, 0}, {255, 0xa8, 0}, {255, 0, 0}} {
			shown := notice(state.Notice{ID: "x", HasColor: true, Color: color})
			frame := newStage(t, pixels(count)).show(with(muted(state.Idle), shown))
			assert.Regexp(t, "^"+strings.NewReplacer("x", "[RY]", ".", `\.`).Replace(want)+"$", letters(frame), "%x", color)
		}
	}
	green := notice(state.Notice{ID: "x", HasColor: true, Color: [3]uint8{0, 255, 0}})
	assert.Equal(t, "RGG", letters(newStage(t, pixels(3)).show(with(muted(state.Idle), green))))
}

func TestANoticeThatComesBackGetsNoNewLead(t *testing.T) {
	s, machine := staged(t, "{driver: terminal, count: 4}"), state.New(nil, time.Hour)
	apply := func(in state.Input) string {
		machine.Apply(s.now, in)
		return letters(s.show(idle(machine.Indicators(s.now))))
	}
	message := state.Input{Kind: state.ShowNotice, Notice: state.Notice{ID: "message", Pattern: "solid"}}
	apply(state.Input{Kind: state.SetTimer, Timer: state.Timer{ID: "a", Left: time.Hour, Total: 2 * time.Hour}})
	assert.Equal(t, "YYYY", apply(message))
	assert.Equal(t, "YY..", s.skip(10*time.Second))
	assert.Equal(t, "YY..", apply(message), "a repeat is no news")
	door := state.Notice{ID: "door", HasColor: true, Color: [3]uint8{0, 255, 0}, Lasts: time.Second}
	assert.Equal(t, "GGGG", apply(state.Input{Kind: state.ShowNotice, Notice: door}))
	s.now += 500 * ms
	assert.Equal(t, "YY..", apply(state.Input{Kind: state.ClearNotice, Notice: door}))
}

func TestATimerRingsAtBrightnessZero(t *testing.T) {
	for _, config := range []string{"{driver: terminal, count: 1}", "{driver: terminal, count: 12}", plainLED, lampLEDs} {
		s, dark := staged(t, config), idle(ringing())
		dark.Light.Brightness = 0
		assert.GreaterOrEqual(t, total(s.show(dark))[0], 25.0, config)
		assert.False(t, s.after(300*ms).Lit(), "it still blinks on %s", config)
	}
}

func BenchmarkDrawNotice12(b *testing.B) {
	s := newStage(b, pixels(12))
	s.show(idle(notice(state.Notice{ID: "setup"})))
	for b.Loop() {
		s.now += render.Step
		s.Draw(s.now)
	}
}
