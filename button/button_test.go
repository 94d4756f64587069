package button

import (
	"context"
	"fmt"
	"log/slog"
	"os"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"
	"periph.io/x/conn/v3/gpio"
	"periph.io/x/conn/v3/gpio/gpiotest"

	"agentd/internal/health"
	"agentd/internal/pins"
	"agentd/internal/retry"
	"agentd/state"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// rig is a watched control. As on a real line, Halt ends only a wait that has begun.
type rig struct {
	gpiotest.Pin
	halt       chan struct{}
	board      *health.Board
	waits      atomic.Int32
	open, gone atomic.Bool
	// closed is whether the contact is made, and activeLevel is the level that the pin then has.
	closed      atomic.Bool
	activeLevel gpio.Level
	began       time.Time
	inputs      chan string
}

func (r *rig) WaitForEdge(timeout time.Duration) bool {
	r.waits.Add(1)
	if r.gone.Load() {
		return false
	}
	select {
	case <-r.EdgesChan:
		return true
	case <-r.halt:
	case <-time.After(timeout):
	}
	return false
}

func (r *rig) Halt() error {
	select {
	case r.halt <- struct{}{}:
	default:
	}
	return nil
}

func (r *rig) Close() { r.open.Store(false) }

// In leaves the level to the contact, as a real pull resistor does.
func (r *rig) In(pull gpio.Pull, _ gpio.Edge) error {
	r.activeLevel = pull == gpio.PullDown
	return nil
}

func (r *rig) Read() gpio.Level { return r.activeLevel == gpio.Level(r.closed.Load()) }

// move changes the contact at each of these milliseconds from the start.
func (r *rig) move(times ...int) {
	for _, ms := range times {
		r.until(ms)
		r.closed.Store(!r.closed.Load())
		r.EdgesChan <- gpio.High
	}
}

func (r *rig) until(ms int) {
	time.Sleep(time.Until(r.began.Add(time.Duration(ms) * time.Millisecond)))
	synctest.Wait()
}

// fail breaks the line, so that it cannot be waited on or opened.
func (r *rig) fail() {
	r.gone.Store(true)
	_ = r.Halt()
	synctest.Wait()
}

func (r *rig) emit(inputs ...state.Input) {
	names := map[state.Kind]string{state.ButtonDown: "down", state.ButtonUp: "up", state.ToggleMute: "toggle"}
	for _, in := range inputs {
		name := names[in.Kind] + string(in.Gesture) + string(in.Action)
		if in.Kind == state.SetMuted {
			name = fmt.Sprint("muted=", in.On)
		}
		r.inputs <- fmt.Sprint(time.Since(r.began).Milliseconds(), " ", name)
	}
}

// taken lets a minute pass, and returns what has been emitted since the last call.
func (r *rig) taken() (inputs []string) {
	time.Sleep(time.Minute)
	for len(r.inputs) > 0 {
		inputs = append(inputs, <-r.inputs)
	}
	return inputs
}

type setup struct {
	kind               Kind
	closed, activeHigh bool
}

func (s setup) run(t *testing.T, test func(*testing.T, *rig)) {
	synctest.Test(t, func(t *testing.T) {
		r := &rig{halt: make(chan struct{}), board: health.NewBoard(slog.New(slog.DiscardHandler)), began: time.Now(), inputs: make(chan string, 100)}
		r.EdgesChan = make(chan gpio.Level, 16)
		r.closed.Store(s.closed)
		part := r.board.Part("button")
		control := New(Wiring{Pin: "GPIO17", ActiveLow: new(!s.activeHigh)}, s.kind, r.emit, part)
		control.open = func(pin pins.Pin) (pins.Line, error) {
			if r.gone.Load() {
				return nil, pins.Refused(pin, os.ErrNotExist)
			}
			r.open.Store(true)
			return r, nil
		}
		ctx, cancel := context.WithCancel(t.Context())
		go retry.Supervise(ctx, control, part)
		test(t, r)
		synctest.Wait()
		assert.Equal(t, gpio.Level(s.activeHigh), r.activeLevel, "pulled away from the active level")
		assert.Empty(t, r.board.Problems())
		cancel()
		time.Sleep(5 * time.Millisecond)
		assert.False(t, r.open.Load(), "released promptly")
	})
}

// Every input comes 20 ms after its edge, which is when the contact has settled.
func TestTimelines(t *testing.T) {
	action, talk, volume := setup{kind: ActionButton}, setup{kind: PushToTalk}, setup{kind: Repeating(state.AskVolumeUp)}
	for name, c := range map[string]struct {
		setup
		moves []int
		want  []string
	}{
		"a single press":              {action, []int{100, 200}, []string{"120 down", "470 single"}},
		"the slowest single press":    {action, []int{100, 1099}, []string{"120 down", "1369 single"}},
		"a long press":                {action, []int{100, 1101}, []string{"120 down", "1120 long"}},
		"a very long press":           {action, []int{100, 30_000}, []string{"120 down", "1120 long"}},
		"a double press":              {action, []int{100, 200, 449, 600}, []string{"120 down", "870 double"}},
		"two single presses":          {action, []int{100, 200, 451, 600}, []string{"120 down", "470 single", "471 down", "870 single"}},
		"a triple press":              {action, []int{100, 200, 300, 400, 500, 600}, []string{"120 down", "870 triple"}},
		"four presses":                {action, []int{100, 200, 300, 400, 500, 600, 700, 800}, []string{"120 down", "1070 triple"}},
		"a tap and then a hold":       {action, []int{100, 200, 300, 2000}, []string{"120 down", "1320 long"}},
		"a press after a long one":    {action, []int{100, 1500, 1600, 1700}, []string{"120 down", "1120 long", "1620 down", "1970 single"}},
		"bounce at both ends":         {action, []int{100, 102, 103, 106, 108, 300, 301, 304}, []string{"128 down", "574 single"}},
		"a spike":                     {action, []int{100, 101}, nil},
		"a spike while held":          {action, []int{100, 600, 601, 1500}, []string{"120 down", "1120 long"}},
		"a button held at the start":  {setup{kind: ActionButton, closed: true}, []int{2000, 3000, 3100}, []string{"3020 down", "3370 single"}},
		"a button to 3.3 V":           {setup{kind: ActionButton, activeHigh: true}, []int{100, 200}, []string{"120 down", "470 single"}},
		"push-to-talk":                {talk, []int{100, 3000}, []string{"120 down", "120 single", "3020 up"}},
		"push-to-talk twice":          {talk, []int{100, 200, 300, 400}, []string{"120 down", "120 single", "220 up", "320 down", "320 single", "420 up"}},
		"two taps on volume":          {volume, []int{100, 200, 300, 400}, []string{"120 volume_up", "320 volume_up"}},
		"volume held":                 {volume, []int{100, 1100}, []string{"120 volume_up", "620 volume_up", "820 volume_up", "1020 volume_up"}},
		"the mute button":             {setup{kind: MuteButton}, []int{100, 3000, 3100, 3200}, []string{"120 toggle", "3120 toggle"}},
		"a switch that starts off":    {setup{kind: MuteSwitch}, []int{100, 102, 104, 900}, []string{"20 muted=false", "124 muted=true", "920 muted=false"}},
		"a switch that starts on":     {setup{kind: MuteSwitch, closed: true}, nil, []string{"20 muted=true"}},
		"a switch with a bad contact": {setup{kind: MuteSwitch, closed: true}, []int{100, 105}, []string{"20 muted=true"}},
	} {
		t.Run(name, func(t *testing.T) {
			c.run(t, func(t *testing.T, r *rig) {
				r.move(c.moves...)
				assert.Equal(t, c.want, r.taken())
			})
		})
	}
}

func TestPull(t *testing.T) {
	for want, wiring := range map[gpio.Pull]Wiring{
		gpio.PullUp: {ActiveLow: new(false), Pull: "up"}, gpio.PullDown: {Pull: "down"}, gpio.Float: {Pull: "none"},
	} {
		line := &pulledPin{}
		line.EdgesChan = make(chan gpio.Level, 1)
		contact, err := newContact(wiring, line)
		require.NoError(t, err)
		assert.Equal(t, want, line.P)
		assert.Equal(t, gpio.Level(!wiring.activeLow()), contact.activeLevel)
	}
}

type pulledPin struct{ gpiotest.Pin }

func (*pulledPin) Close() {}

func TestAStuckVolumeButtonStopsRepeating(t *testing.T) {
	setup{kind: Repeating(state.AskVolumeDown)}.run(t, func(t *testing.T, r *rig) {
		r.move(100)
		assert.Len(t, r.taken(), 50)
		r.move(70_000, 71_000, 71_100)
		assert.Equal(t, []string{"71020 volume_down"}, r.taken())
	})
}

func TestAnUntouchedControlSleeps(t *testing.T) {
	for _, kind := range []Kind{ActionButton, PushToTalk, Repeating(state.AskVolumeUp), MuteButton, MuteSwitch} {
		setup{kind: kind}.run(t, func(t *testing.T, r *rig) {
			r.move(100, 200)
			r.taken()
			before := r.waits.Load()
			time.Sleep(3 * longWait)
			assert.Empty(t, r.taken())
			assert.LessOrEqual(t, r.waits.Load()-before, int32(6), "it wakes once a day")
			r.move(0)
			assert.NotEmpty(t, r.taken())
		})
	}
}

func TestALineThatFailsIsReportedAndTakenAgain(t *testing.T) {
	for name, c := range map[string]struct {
		kind Kind
		want []string
	}{
		"half a gesture is none":     {ActionButton, []string{"120 down"}},
		"push-to-talk is released":   {PushToTalk, []string{"120 down", "120 single", "300 up"}},
		"volume does not run away":   {Repeating(state.AskVolumeUp), []string{"120 volume_up"}},
		"the switch does not unmute": {MuteSwitch, []string{"20 muted=false", "120 muted=true"}},
	} {
		t.Run(name, func(t *testing.T) {
			setup{kind: c.kind}.run(t, func(t *testing.T, r *rig) {
				r.move(100)
				r.until(300)
				r.fail()
				assert.Equal(t, c.want, r.taken())
				require.Len(t, r.board.Problems(), 1)
				assert.Equal(t, "pin_busy", r.board.Problems()[0].Code)
				r.gone.Store(false)
				r.taken()
				r.move(200_000, 201_000)
				assert.NotEmpty(t, r.taken())
			})
		})
	}
}

func TestASwitchThatMovedWhileItsLineWasDownIsReadAgain(t *testing.T) {
	setup{kind: MuteSwitch}.run(t, func(t *testing.T, r *rig) {
		r.until(100)
		r.fail()
		r.closed.Store(true)
		assert.Equal(t, []string{"20 muted=false"}, r.taken())
		r.gone.Store(false)
		inputs := r.taken()
		require.Len(t, inputs, 1)
		assert.Contains(t, inputs[0], "muted=true")
	})
}
