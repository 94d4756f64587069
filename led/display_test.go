package led

import (
	"errors"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"agentd/internal/health"
	"agentd/internal/wake"
	"agentd/state"
)

func onStrip(t *testing.T, test func(*testing.T, running, *fakeStrip, *health.Board)) {
	synctest.Test(t, func(t *testing.T) {
		strip, board := &fakeStrip{}, newBoard()
		display := run(t, NewOn(Config{}, strip, board.Part("leds")))
		require.Equal(t, []Frame{make(Frame, 12)}, strip.take(), "starts dark")
		test(t, display, strip, board)
	})
}

// stateOf tells the default theme's busy states apart.
func stateOf(frame Frame) state.State {
	var r, g, b int
	for _, pixel := range frame {
		r, g, b = r+int(pixel.R), g+int(pixel.G), b+int(pixel.B)
	}
	switch {
	case !frame.Lit():
		return state.Idle
	case g > b:
		return state.Speaking
	case r > g:
		return state.Thinking
	}
	return state.Listening
}

func TestANewStateIsOneWriteAtOnceEvenMidAnimation(t *testing.T) {
	onStrip(t, func(t *testing.T, display running, strip *fakeStrip, _ *health.Board) {
		turn := []state.State{state.Listening, state.Thinking, state.Speaking}
		for i := range 300 {
			display.Show(scene(turn[i%3]))
			frames := strip.take()
			require.Len(t, frames, 1)
			require.Equal(t, turn[i%3], stateOf(frames[0]))
			pass(time.Duration(17+i%40) * time.Millisecond)
			strip.take()
		}
	})
}

func TestAStateThatLastsAMomentGetsItsFrame(t *testing.T) {
	onStrip(t, func(t *testing.T, display running, strip *fakeStrip, _ *health.Board) {
		strip.fail(func() error { time.Sleep(time.Millisecond); return nil })
		turn := []state.State{state.Listening, state.Thinking, state.Speaking}
		for _, s := range turn {
			display.Show(scene(s))
		}
		pass(3 * time.Millisecond)
		frames := strip.take()
		require.Len(t, frames, 3)
		for i, frame := range frames {
			assert.Equal(t, turn[i], stateOf(frame))
		}
	})
}

func TestAFloodIsCappedAndEndsOnTheRightFrame(t *testing.T) {
	onStrip(t, func(t *testing.T, display running, strip *fakeStrip, _ *health.Board) {
		for i := range 10_000 {
			display.Show(scene([]state.State{state.Listening, state.Thinking}[i%2]))
			time.Sleep(100 * time.Microsecond)
		}
		assert.Contains(t, []int{59, 60}, len(strip.take()))
		display.Show(scene(state.Speaking))
		pass(frameInterval)
		frames := strip.take()
		require.NotEmpty(t, frames)
		assert.Equal(t, state.Speaking, stateOf(frames[len(frames)-1]))
	})
}

func TestFramesFlowOnlyWhileThePictureMoves(t *testing.T) {
	onStrip(t, func(t *testing.T, display running, strip *fakeStrip, _ *health.Board) {
		display.Show(scene(state.Thinking))
		pass(10 * time.Second)
		assert.InDelta(t, 300, len(strip.take()), 1)

		display.Show(scene(state.Idle))
		pass(150 * time.Millisecond)
		fade := strip.take()
		assert.Equal(t, make(Frame, 12), fade[len(fade)-1])
		display.Show(scene(state.Idle))
		display.Level(1)
		pass(time.Hour)
		assert.Empty(t, strip.take())
	})
}

func TestAnAnimationKeepsToTheSharedTick(t *testing.T) {
	onStrip(t, func(t *testing.T, display running, strip *fakeStrip, _ *health.Board) {
		pass(wake.UntilTick() + wake.Tick/3)
		display.Show(scene(state.Thinking))
		pass(time.Second)
		pass(wake.UntilTick() - time.Microsecond)
		strip.take()
		pass(time.Microsecond)
		assert.Len(t, strip.take(), 1)
	})
}

func TestAFailedWriteIsReportedAndRetried(t *testing.T) {
	onStrip(t, func(t *testing.T, display running, strip *fakeStrip, board *health.Board) {
		strip.fail(func() error { return errors.New("input/output error") })
		display.Show(Scene{State: state.Idle, Muted: true})
		pass(time.Minute)
		assert.Equal(t, []string{"write_failed"}, codes(board))
		assert.InDelta(t, 15, display.Status().FailedWrites, 3, "backs off")

		strip.fail(nil)
		pass(10 * time.Second)
		assert.Empty(t, codes(board))
		frames := strip.take()
		require.Len(t, frames, 2)
		assert.True(t, frames[1].Lit())
		assert.EqualValues(t, 3, display.Status().Frames)
	})
}

// failOnce is a fault that passes after one write.
func failOnce(strip *fakeStrip) {
	strip.fail(func() error {
		strip.fail(nil)
		return errors.New("input/output error")
	})
}

func TestLEDsThatAFailedWriteLeftLitAreDarkenedBeforeTheRetry(t *testing.T) {
	onStrip(t, func(t *testing.T, display running, strip *fakeStrip, board *health.Board) {
		display.Show(scene(state.Thinking))
		strip.take()
		failOnce(strip)
		display.Show(scene(state.Speaking))
		synctest.Wait()
		assert.Equal(t, []string{"write_failed"}, codes(board))
		display.stop()
		assert.Equal(t, []Frame{make(Frame, 12)}, strip.take())
	})
}

func TestAFailedLastWriteIsTriedAgain(t *testing.T) {
	onStrip(t, func(t *testing.T, display running, strip *fakeStrip, _ *health.Board) {
		display.Show(scene(state.Thinking))
		strip.take()
		failOnce(strip)
		display.stop()
		assert.Equal(t, []Frame{make(Frame, 12)}, strip.take())
	})
}

func TestAHungWriteHoldsUpNothing(t *testing.T) {
	onStrip(t, func(t *testing.T, display running, strip *fakeStrip, board *health.Board) {
		release := make(chan struct{})
		strip.fail(func() error { <-release; return nil })
		began := time.Now()
		for range 100 {
			display.Show(scene(state.Listening))
			display.Show(scene(state.Speaking))
			display.Flash()
			display.Level(1)
		}
		assert.Zero(t, time.Since(began))
		pass(3 * time.Second)
		display.Status()
		assert.Equal(t, []string{"hung"}, codes(board))

		close(release)
		synctest.Wait()
		assert.Empty(t, codes(board))
		display.stop()
		frames := strip.take()
		assert.False(t, frames[len(frames)-1].Lit())
	})
}

func TestAViewShowsTheLatestSceneFromBeforeRunAndIgnoresTheRealLEDs(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		strip, board := &fakeStrip{}, newBoard()
		display := NewOn(Config{Driver: "file", Path: t.TempDir() + "/no/frames", Count: 3}, strip, board.Part("view"))
		display.Show(scene(state.Listening))
		display.Show(scene(state.Speaking))
		display.Level(1)
		assert.Equal(t, 3, display.Status().Count)
		assert.Empty(t, strip.take())

		run(t, display)
		frames := strip.take()
		require.Len(t, frames, 2)
		assert.Len(t, frames[1], 3)
		assert.Equal(t, state.Speaking, stateOf(frames[1]))
		assert.Empty(t, codes(board))
	})
}

func TestABadConfigIsWhatRunReturns(t *testing.T) {
	display := New(Config{Driver: "neopixel"}, newBoard().Part("leds"))
	display.Show(scene(state.Listening))
	display.Flash()
	assert.ErrorContains(t, display.Run(t.Context()), `"neopixel" is not known`)
}

type signalStrip chan struct{}

func (s signalStrip) Write(Frame) error {
	select {
	case s <- struct{}{}:
	default:
	}
	return nil
}

// showAndWait returns a function that changes state and waits for the frame, with the rate cap lifted.
func showAndWait(tb testing.TB) func() {
	written := make(signalStrip, 1)
	display := run(tb, NewOn(Config{}, written, newBoard().Part("leds")))
	<-written
	turn := 0
	return func() {
		display.mu.Lock()
		display.nextSlot = 0
		display.mu.Unlock()
		turn++
		display.Show(scene([]state.State{state.Listening, state.Thinking}[turn%2]))
		<-written
	}
}

func TestAChangeOfStateDoesNotAllocate(t *testing.T) {
	assert.Zero(t, testing.AllocsPerRun(200, showAndWait(t)))
}

// BenchmarkShowToFrame is what the display adds between an event and its write, on 12 LEDs in mid-animation.
func BenchmarkShowToFrame(b *testing.B) {
	change := showAndWait(b)
	b.ReportAllocs()
	for b.Loop() {
		change()
	}
}

func hourTimer() Scene {
	running := scene(state.Idle)
	running.Indicators = state.Indicators{Timers: 1, Timer: state.Timer{Total: time.Hour, Left: time.Hour}}
	return running
}

func TestAnHoursTimerCostsFourWritesAnLED(t *testing.T) {
	onStrip(t, func(t *testing.T, display running, strip *fakeStrip, _ *health.Board) {
		display.Show(hourTimer())
		pass(time.Hour)
		assert.Len(t, strip.take(), 4*12)
	})
}

func TestATimerRunsOnWhileTheLEDsFail(t *testing.T) {
	onStrip(t, func(t *testing.T, display running, strip *fakeStrip, _ *health.Board) {
		strip.fail(func() error { return errors.New("unplugged") })
		display.Show(scene(state.Listening))
		pass(time.Second)
		display.Show(hourTimer())
		pass(30 * time.Minute)
		strip.fail(nil)
		pass(11 * time.Second)
		frames := strip.take()
		last := frames[len(frames)-1]
		assert.True(t, last[5:].Lit())
		assert.False(t, last[6:].Lit())
	})
}

// onDevice runs a display on a fakeStrip, as a device that its driver has set up.
func onDevice(t *testing.T, settings device, test func(*testing.T, running, *fakeStrip, *device, *health.Board)) {
	synctest.Test(t, func(t *testing.T) {
		strip, board := &fakeStrip{}, newBoard()
		settings.Strip, settings.dim, settings.lost = strip, true, make(chan error, 1)
		open := func(*Config) (*device, error) { return &settings, nil }
		display := run(t, newDisplay(Config{Driver: "terminal"}, open, board.Part("leds")))
		require.Len(t, strip.take(), 1)
		test(t, display, strip, &settings, board)
	})
}

func TestASlowDeviceGetsFewerFramesButANewStateAtOnce(t *testing.T) {
	onDevice(t, device{interval: 100 * time.Millisecond}, func(t *testing.T, display running, strip *fakeStrip, _ *device, _ *health.Board) {
		display.Show(scene(state.Thinking))
		pass(10*time.Second + time.Millisecond)
		assert.Len(t, strip.take(), 101)
		for _, s := range []state.State{state.Speaking, state.Listening, state.Thinking} {
			display.Show(scene(s))
			frames := strip.take()
			require.Len(t, frames, 1)
			assert.Equal(t, s, stateOf(frames[0]))
		}
	})
}

func TestTheTimeOfAWriteDoesNotLowerTheRate(t *testing.T) {
	onDevice(t, device{interval: 50 * time.Millisecond}, func(t *testing.T, display running, strip *fakeStrip, _ *device, _ *health.Board) {
		strip.fail(func() error { time.Sleep(12 * time.Millisecond); return nil })
		display.Show(scene(state.Thinking))
		pass(10 * time.Second)
		assert.InDelta(t, 200, len(strip.take()), 1)
	})
}

func TestAStillPictureIsWrittenAgainWhereTheDeviceNeedsIt(t *testing.T) {
	onDevice(t, device{refresh: time.Second}, func(t *testing.T, display running, strip *fakeStrip, _ *device, _ *health.Board) {
		pass(10 * time.Second)
		assert.Len(t, strip.take(), 10, "dark")
		pass(300 * time.Millisecond)
		display.Show(Scene{State: state.Idle, Muted: true})
		muted := strip.take()[0]
		pass(999 * time.Millisecond)
		assert.Empty(t, strip.take())
		pass(time.Millisecond)
		assert.Equal(t, []Frame{muted}, strip.take())
	})
}

func TestADeviceThatIsLostUnderAStillPictureIsOpenedAnew(t *testing.T) {
	onDevice(t, device{}, func(t *testing.T, display running, strip *fakeStrip, opened *device, board *health.Board) {
		display.Show(Scene{State: state.Idle, Muted: true})
		pass(time.Minute)
		muted := strip.take()[0]
		strip.fail(func() error { return errors.New("no such device") })
		opened.lose(errors.New("unplugged"))
		pass(time.Minute)
		assert.NotEmpty(t, codes(board))
		strip.fail(nil)
		pass(10 * time.Second)
		assert.Equal(t, []Frame{make(Frame, 12), muted}, strip.take())
		assert.Empty(t, codes(board))
	})
}

func TestADeviceThatCanRestIsNotRefreshedWhileItStaysDark(t *testing.T) {
	var rests atomic.Int32
	onDevice(t, device{refresh: time.Second, rest: func() { rests.Add(1) }}, func(t *testing.T, display running, strip *fakeStrip, _ *device, _ *health.Board) {
		pass(time.Hour)
		assert.Empty(t, strip.take())
		assert.EqualValues(t, 1, rests.Load())
		display.Show(scene(state.Offline))
		pass(1500 * time.Millisecond)
		assert.Equal(t, []Frame{make(Frame, 12), make(Frame, 12)}, strip.take(), "dark only until offline shows")
		assert.EqualValues(t, 1, rests.Load())
	})
}

func TestFrequentLevelsAreDrawnAsTheyComeAndNoGapIsLong(t *testing.T) {
	const ms = time.Millisecond
	for _, c := range []struct {
		gaps []time.Duration
		// frames is how many there are in ten seconds, and between how many of them no level brought.
		frames, between int
	}{
		{[]time.Duration{30 * ms}, 333, 0},
		{[]time.Duration{20 * ms}, 250, 0},
		{[]time.Duration{21333 * time.Microsecond, 42667 * time.Microsecond}, 312, 0},
		{[]time.Duration{125 * ms}, 300, 300},
	} {
		onStrip(t, func(t *testing.T, display running, strip *fakeStrip, _ *health.Board) {
			display.Show(scene(state.Speaking))
			var brought, between int
			for n, began := -20, time.Now(); time.Since(began) < 10*time.Second; n++ {
				if n == 0 { // The fade is over.
					brought, between, began = 0, 0, time.Now()
				}
				pass(c.gaps[(n+20)%len(c.gaps)])
				between += len(strip.take())
				display.Level(float32((n+20)%5+1) / 5)
				brought += len(strip.take())
			}
			assert.InDelta(t, c.frames, brought+between, 8, "levels %v apart", c.gaps)
			assert.InDelta(t, c.between, between, 8, "levels %v apart", c.gaps)

			pass(46 * ms)
			assert.NotEmpty(t, strip.take(), "the picture goes on when the levels stop")
		})
	}
}
