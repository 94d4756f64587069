package led

import (
	"io"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"agentd/led/render"
	"agentd/state"
)

func TestWhereTheMuteLEDIs(t *testing.T) {
	for text, want := range map[string][2]string{
		"{board: respeaker-4mic, pins: {muted: 6}, active_low: true}":       {"12 apa102 LEDs on /dev/spidev0.1", "muted on GPIO6"},
		"{driver: gpio, pins: {red: 4, green: 5, blue: 6, muted: 'io:1'}}":  {"red on GPIO4, green on GPIO5, blue on GPIO6", "muted on io:1"},
		"{board: aiy-v1, button: none, pins: {muted: 6}}":                   {"GPIO LEDs: led on GPIO25", "muted on GPIO6"},
		"{board: aiy-v1, button: none, pins: {muted: 25}}":                  {"GPIO LEDs: muted on GPIO25"},
		"{driver: gpio, pins: {listening: 4, muted: 6}}":                    {"listening on GPIO4, muted on GPIO6"},
		"{board: act, pins: {muted: 6}}":                                    {"led on ACT", "muted on GPIO6"},
		"{board: act, names: {muted: PWR}}":                                 {"led on ACT", "kernel LEDs: muted on PWR"},
		"{driver: terminal, names: {muted: micmute}}":                       {"in the terminal", "kernel LEDs: muted on micmute"},
		"{board: respeaker-4mic, pins: {muted: none}, active_low: true}":    {"/dev/spidev0.1"},
		"{board: respeaker-4mic, driver: none, pins: {muted: 6}, count: 3}": {"no LEDs are configured"},
	} {
		cfg := valid(t, text)
		assert.True(t, strings.HasSuffix(cfg.describe(), want[0]), "%s: %s", text, cfg.describe())
		mute, ok := cfg.MuteLED()
		assert.Equal(t, want[1] != "", ok, text)
		assert.Contains(t, mute.describe(), want[1], text)
	}
}

func TestEveryPresetTakesAMuteLED(t *testing.T) {
	for _, board := range Boards() {
		cfg := valid(t, "{board: "+board+", pins: {muted: 'expander:1'}, active_low: true}")
		_, ok := cfg.MuteLED()
		assert.True(t, ok, board)
	}
}

func TestBadMuteLEDs(t *testing.T) {
	for text, want := range map[string]string{
		"{board: respeaker-4mic, pins: {muted: 5}}":           "GPIO5 is already used by pins.muted",
		"{board: respeaker-2mic, pins: {muted: 17}}":          "pins.muted: GPIO17 is already used by button.pin",
		"{board: respeaker-2mic, pins: {muted: 37}}":          "pins.muted: GPIO37 is wired to Wi-Fi",
		"{board: respeaker-2mic, pins: {muted: 4, error: 5}}": "pins: this needs the driver gpio",
		"{board: respeaker-2mic, active_low: true}":           "active_low: this needs the driver gpio",
		"{board: blinkt, names: {muted: ../x}}":               `names.muted: "../x" is not an LED's name`,
		"{board: act, names: {led: a, muted: a}}":             `names.muted: "a" is already used by names.led`,
		"{board: act, names: {muted: a}, pins: {muted: 4}}":   "pins.muted is a mute LED already",
	} {
		cfg := parse(t, text)
		assert.ErrorContains(t, cfg.Validate(), want, text)
	}
}

func TestTheMuteLEDIsLitExactlyWhileMuted(t *testing.T) {
	for _, activeLow := range []bool{false, true} {
		onPi(t, func(t *testing.T, pi *fakePi) {
			cfg := valid(t, "{board: respeaker-2mic, brightness: 0, pins: {muted: 6}, theme: {muted: {pattern: blink}}}")
			cfg.ActiveLow = &activeLow
			mute, _ := cfg.MuteLED()
			display := run(t, newDisplay(mute, pi.open, pi.board.Part("mute_led")))
			high := map[bool][][]int{activeLow: {nil}, !activeLow: {{6}}}
			for _, s := range []state.State{state.Idle, state.Listening, state.Thinking, state.Speaking, state.Offline} {
				for _, muted := range []bool{true, false} {
					next := scene(s)
					next.Muted, next.Light.On = muted, true
					if muted {
						next.Light.Brightness = 0
					}
					next.Indicators = state.Indicators{Timers: 1, Timer: state.Timer{Ringing: true}, Notice: state.Notice{ID: "alarm"}}
					display.Show(next)
					display.Flash()
					assert.Equal(t, high[muted], pi.watch(6*time.Second), "%s, muted %t", s, muted)
				}
			}
			display.Show(Scene{State: state.Idle, Muted: true})
			synctest.Wait()
			display.stop()
			assert.Equal(t, high[false][0], pi.high())
		})
	}
}

func TestAMuteLEDNeedsNoTimer(t *testing.T) {
	mute, _ := valid(t, "{board: act, pins: {muted: 6}}").MuteLED()
	animator := mute.Animator()
	animator.Show(0, scene(state.Offline))
	_, holds := animator.Draw(time.Minute)
	assert.Equal(t, render.Never, holds)
}

func TestOffAndTestReachTheMuteLED(t *testing.T) {
	onPi(t, func(t *testing.T, pi *fakePi) {
		cfg := parse(t, "{board: aiy-v1, pins: {muted: 6}}")
		pi.lines[6].L = true
		require.NoError(t, pi.off(cfg))
		assert.Empty(t, pi.high())

		done := make(chan error)
		go func() { done <- pi.test(t.Context(), cfg, io.Discard) }()
		assert.Equal(t, [][]int{{6}, {25}}, pi.watch(1500*time.Millisecond))
		require.NoError(t, <-done)
	})
}
