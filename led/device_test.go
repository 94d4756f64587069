package led

import (
	"bytes"
	"context"
	"os"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"periph.io/x/conn/v3/gpio"
	"periph.io/x/conn/v3/physic"
	"periph.io/x/conn/v3/spi"

	"agentd/internal/health"
	"agentd/internal/pins"
	"agentd/protocol"
	"agentd/state"
)

const threeLamps = "{driver: gpio, pins: {listening: GPIO17, thinking: gpio27, speaking: 22}"

func onPi(t *testing.T, test func(*testing.T, *fakePi)) {
	synctest.Test(t, func(t *testing.T) { test(t, newFakePi(t)) })
}

func TestOneLEDAState(t *testing.T) {
	for config, want := range map[string]map[state.State][]int{
		threeLamps + "}":                   {state.Idle: nil, state.Listening: {17}, state.Thinking: {27}, state.Speaking: {22}},
		threeLamps + ", active_low: true}": {state.Idle: {17, 22, 27}, state.Listening: {22, 27}, state.Thinking: {17, 22}, state.Speaking: {17, 27}},
	} {
		onPi(t, func(t *testing.T, pi *fakePi) {
			display := pi.start(config)
			assert.Equal(t, want[state.Idle], pi.high())
			for _, s := range []state.State{state.Listening, state.Thinking, state.Speaking, state.Idle, state.Speaking} {
				next := scene(s)
				next.Muted, next.Light.On = s.Busy(), true
				display.Show(next)
				display.Level(0)
				assert.Equal(t, [][]int{want[s]}, pi.watch(6*time.Second), s)
			}
			display.stop()
			assert.Equal(t, want[state.Idle], pi.high())
			assert.False(t, pi.lines[22].open)
		})
	}
}

func TestWhatHasNoLEDOfItsOwnBlinksThemAll(t *testing.T) {
	onPi(t, func(t *testing.T, pi *fakePi) {
		display, all := pi.start(threeLamps+"}"), []int{17, 22, 27}
		display.Show(Scene{State: state.Idle, Muted: true})
		assert.Equal(t, [][]int{all, nil, all, nil}, pi.watch(4*time.Second))
		display.Show(scene(state.Offline))
		assert.Equal(t, [][]int{nil, all, nil}, pi.watch(4*time.Second))
		display.Show(scene(state.Speaking))
		pass(time.Second)
		display.Flash()
		assert.Equal(t, slices.Repeat([][]int{all, {22}}, 4), pi.watch(4*time.Second))
	})
}

func TestMutedErrorAndOfflineOnTheirOwnLEDs(t *testing.T) {
	onPi(t, func(t *testing.T, pi *fakePi) {
		display := pi.start("{driver: gpio, pins: {idle: 7, listening: 8, muted: 4, offline: 5, error: 6}}")
		assert.Equal(t, [][]int{{7}}, pi.watch(time.Second))
		display.Show(Scene{State: state.Listening, Muted: true})
		assert.Equal(t, [][]int{{4, 8}}, pi.watch(time.Second), "at brightness 0")
		display.Show(scene(state.Offline))
		assert.Equal(t, [][]int{nil, {5}}, pi.watch(9*time.Second))
		display.Flash()
		assert.Equal(t, [][]int{{5, 6}, {5}}, pi.watch(2*time.Second))
	})
}

func TestRGBLED(t *testing.T) {
	onPi(t, func(t *testing.T, pi *fakePi) {
		const red, green, blue = 4, 5, 6
		display := pi.start("{driver: gpio, pins: {red: 4, green: 5, blue: 6}}")
		for _, c := range []struct {
			scene Scene
			want  []int
		}{
			{scene(state.Listening), []int{blue}}, {scene(state.Thinking), []int{red, blue}}, {scene(state.Speaking), []int{green}},
			{Scene{State: state.Idle, Muted: true}, []int{red}}, {scene(state.Idle), nil},
		} {
			display.Show(c.scene)
			assert.Equal(t, c.want, pi.high(), c.scene)
		}
		display.Show(scene(state.Offline))
		assert.Equal(t, [][]int{nil, {red, green}, nil}, pi.watch(3*time.Second))
	})
}

func TestSingleLED(t *testing.T) {
	onPi(t, func(t *testing.T, pi *fakePi) {
		display := pi.start("board: aiy-v1")
		for _, c := range []struct {
			state   state.State
			changes int
		}{{state.Listening, 1}, {state.Thinking, 4}, {state.Speaking, 14}} {
			display.Show(scene(c.state))
			seen := pi.watch(1790 * time.Millisecond)
			assert.Equal(t, []int{25}, seen[0], c.state)
			assert.Len(t, seen, c.changes, c.state)
		}
	})
}

func TestReSpeakerRing(t *testing.T) {
	onPi(t, func(t *testing.T, pi *fakePi) {
		wire := func(led ...byte) []byte {
			return slices.Concat(make([]byte, 4), bytes.Repeat(led, 12), make([]byte, 5))
		}
		display := pi.start("board: respeaker-4mic")
		assert.Equal(t, []int{5}, pi.high(), "power")
		display.Show(scene(state.Listening))
		synctest.Wait()
		display.stop()

		assert.Equal(t, [2]int{0, 1}, pi.spi.device)
		assert.Equal(t, 8*physic.MegaHertz, pi.spi.clock)
		assert.Equal(t, spi.Mode0, pi.spi.mode)
		require.Len(t, pi.spi.Ops, 3)
		assert.Equal(t, wire(0xff, 0, 0, 0), pi.spi.Ops[0].W)
		assert.Equal(t, wire(0xff, 0xff, 0x2c, 0), pi.spi.Ops[1].W)
		assert.Equal(t, wire(0xff, 0, 0, 0), pi.spi.Ops[2].W)
		assert.Empty(t, pi.high())
	})
}

func TestSK6812Ring(t *testing.T) {
	onPi(t, func(t *testing.T, pi *fakePi) {
		pi.start("{driver: sk6812, count: 24}")
		assert.Equal(t, 3200*physic.KiloHertz, pi.spi.clock)
		assert.Equal(t, 24*16, bytes.Count(pi.spi.Ops[0].W, []byte{0x88}))
	})
}

func TestKernelLEDs(t *testing.T) {
	for highest, dims := range map[string]bool{"255": true, "1": false} {
		onPi(t, func(t *testing.T, pi *fakePi) {
			brightness := func() string {
				synctest.Wait()
				text, err := os.ReadFile(pi.Root + "/sys/class/leds/status/brightness")
				require.NoError(t, err)
				first, _, _ := strings.Cut(string(text), "\n")
				return first
			}
			display := pi.start("{driver: sysfs, names: {led: status}}")
			assert.Equal(t, []string{"no_led"}, codes(pi.board))
			pi.write("/sys/class/leds/status/brightness", "1\n")
			pi.write("/sys/class/leds/status/max_brightness", highest+"\n")
			pass(time.Second)
			assert.Empty(t, codes(pi.board))
			assert.Equal(t, "0", brightness())

			display.Show(scene(state.Listening))
			assert.Equal(t, highest, brightness())
			pass(800 * time.Millisecond)
			assert.Equal(t, dims, brightness() != highest, "breathes")
			display.Show(scene(state.Thinking))
			pass(600 * time.Millisecond)
			assert.Equal(t, dims, brightness() != "0", "pulses if it can dim, and else blinks")
			display.stop()
			assert.Equal(t, "0", brightness())
		})
	}
}

func TestAPinThatCannotBeHadIsRetriedAndHoldsNoOther(t *testing.T) {
	onPi(t, func(t *testing.T, pi *fakePi) {
		open, freeAt := pi.openPin, time.Now().Add(time.Minute)
		pi.openPin = func(pin pins.Pin) (pins.Line, error) {
			if pin == "GPIO22" && time.Now().Before(freeAt) {
				return nil, pins.Refused(pin, os.ErrExist)
			}
			return open(pin)
		}
		display := pi.start(threeLamps + "}")
		assert.Equal(t, []string{"pin_busy"}, codes(pi.board))
		assert.False(t, pi.lines[17].open)
		display.Show(scene(state.Listening))
		display.Show(scene(state.Speaking))
		assert.Equal(t, [][]int{nil, {22}}, pi.watch(71*time.Second))
		assert.Empty(t, codes(pi.board))
	})
}

func TestOffLeavesPinsPulledToRest(t *testing.T) {
	onPi(t, func(t *testing.T, pi *fakePi) {
		pi.lines[22].L = gpio.High
		require.NoError(t, pi.off(parse(t, threeLamps+"}")))
		assert.Empty(t, pi.high())
		assert.Equal(t, gpio.PullDown, pi.lines[22].P)

		require.NoError(t, pi.off(parse(t, threeLamps+", active_low: true}")))
		assert.Equal(t, []int{17, 22, 27}, pi.high())
		assert.Equal(t, gpio.PullUp, pi.lines[22].P)

		require.NoError(t, pi.off(parse(t, "board: respeaker-2mic")))
		assert.Equal(t, []byte{0, 0, 0, 0, 0xff, 0, 0, 0, 0xff, 0, 0, 0, 0xff, 0, 0, 0, 0, 0, 0, 0, 0}, pi.spi.Ops[0].W)
	})
}

func TestTheZeroConfigTouchesNothing(t *testing.T) {
	var nothing host // Using it would panic.
	display := run(t, newDisplay(Config{}, nothing.open, newBoard().Part("leds")))
	display.Show(scene(state.Listening))
	display.Flash()
	display.Level(1)
	display.stop()
	assert.Equal(t, protocol.LEDStatus{Driver: string(None)}, display.Status())
	require.NoError(t, nothing.off(Config{}))
	assert.Equal(t, "no_leds", health.AsProblem(nothing.test(t.Context(), Config{}, nil)).Code)
}

func TestTheWalkThrough(t *testing.T) {
	onPi(t, func(t *testing.T, pi *fakePi) {
		var out strings.Builder
		require.NoError(t, pi.test(t.Context(), parse(t, "board: respeaker-2mic"), &out))
		assert.Equal(t, `Testing respeaker-2mic: 3 apa102 LEDs on /dev/spidev0.0, button on GPIO17
LED 0 alone (1 of 3)
LED 1 alone (2 of 3)
LED 2 alone (3 of 3)
All red (if not, the colour order or the wiring is wrong)
All green
All blue
idle: dark
listening: breathing, in blue
thinking: going round, in purple
speaking: flickering like speech, in green
muted: every other LED, steady, in red
offline: one short blink, then a pause, in orange
error: blinking, in red
Done: all dark
`, out.String())
		assert.Equal(t, []byte{0xff, 0, 0, 0, 0xff, 64, 64, 64, 0xff, 0, 0, 0}, pi.spi.Ops[1].W[4:16])
		assert.Equal(t, []byte{0xff, 0, 0, 64}, pi.spi.Ops[3].W[4:8])
	})
}

func TestAnInterruptedWalkThroughEndsDark(t *testing.T) {
	onPi(t, func(t *testing.T, pi *fakePi) {
		ctx, cancel := context.WithTimeout(t.Context(), 1500*time.Millisecond)
		defer cancel()
		var out strings.Builder
		require.NoError(t, pi.test(ctx, parse(t, threeLamps+"}"), &out))
		assert.Contains(t, out.String(), "The thinking LED alone\nDone")
		assert.Empty(t, pi.high())
	})
}
