package led

import (
	"context"
	"encoding/binary"
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"agentd/internal/health"
	"agentd/internal/usb"
	"agentd/state"
)

const ownEffect = 4

// fakeXVF3800 is a socket that an XVF3800 may be plugged into. Like the real one, the array starts an effect of its own after 2 s.
type fakeXVF3800 struct {
	mu      sync.Mutex
	version []byte
	// plugged and unplugged are closed when that happens.
	plugged, unplugged chan struct{}
	present            bool
	busyUntil          time.Time
	effect             byte
	colors             Frame
	// angles are the talker's, one for each reading. The last one stays. With none, nobody speaks.
	angles []uint16
	// reading, if set, runs in each reading of the direction.
	reading func() error
	counts  arrayCounts
}

type arrayCounts struct{ opens, frames, settings, readings int }

type fakeUSBPort struct {
	*fakeXVF3800
	gone, closed chan struct{}
}

func (x *fakeXVF3800) with(change func()) {
	synctest.Wait()
	x.mu.Lock()
	defer x.mu.Unlock()
	change()
}

func (x *fakeXVF3800) plug(version ...byte) {
	x.with(func() {
		x.present, x.version, x.effect, x.unplugged = true, version, ownEffect, make(chan struct{})
		close(x.plugged)
	})
	time.AfterFunc(2*time.Second, func() {
		x.mu.Lock()
		defer x.mu.Unlock()
		x.effect = ownEffect
	})
}

func (x *fakeXVF3800) unplug() {
	x.with(func() {
		x.present, x.plugged = false, make(chan struct{})
		close(x.unplugged)
	})
}

// shows is the ring's picture, or nil for the array's own effect.
func (x *fakeXVF3800) shows() (frame Frame) {
	x.with(func() {
		if x.effect == 5 && len(x.colors) == 12 || x.effect == 3 && len(x.colors) == 1 {
			frame = x.colors
		}
	})
	return frame
}

func (x *fakeXVF3800) take() (counts arrayCounts) {
	x.with(func() { counts, x.counts = x.counts, arrayCounts{} })
	return counts
}

// brightest is the one LED that outshines the rest, or -1.
func (x *fakeXVF3800) brightest() int {
	frame := x.shows()
	most := slices.MaxFunc(frame, func(a, b Pixel) int { return int(a.B) - int(b.B) })
	if first := slices.Index(frame, most); !slices.Contains(frame[first+1:], most) {
		return first
	}
	return -1
}

func (x *fakeXVF3800) open(usb.Model) (usbPort, error) {
	x.mu.Lock()
	defer x.mu.Unlock()
	if x.counts.opens++; !x.present {
		return nil, usb.ErrAbsent
	}
	return fakeUSBPort{x, x.unplugged, make(chan struct{})}, nil
}

func (x *fakeXVF3800) await(ctx context.Context, _ usb.ID) error {
	x.mu.Lock()
	plugged := x.plugged
	x.mu.Unlock()
	select {
	case <-plugged:
	case <-ctx.Done():
	}
	return ctx.Err()
}

func (p fakeUSBPort) Transfer(r usb.Request, data []byte, _ time.Duration) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	switch {
	case !p.present || p.gone != p.unplugged:
		return syscall.ENODEV
	case r.Value == 0x80 && time.Now().Before(p.busyUntil):
		data[0] = 64
	case r.Value == 0x80:
		copy(data, append([]byte{0}, p.version...))
	case r.Value == 0x80|18:
		return p.readDirection(data)
	case r.Value == 12:
		p.effect = data[0]
		p.counts.settings++
	case r.Value == 16 || r.Value == 19:
		p.colors = nil
		for color := range slices.Chunk(data, 4) {
			p.colors = append(p.colors, Pixel{R: color[2], G: color[1], B: color[0]})
		}
		p.counts.frames++
	}
	return nil
}

func (x *fakeXVF3800) readDirection(reply []byte) error {
	x.counts.readings++
	if len(x.angles) > 0 {
		// The microphones' 0° is at LED 5.
		binary.LittleEndian.PutUint16(reply[1:], (x.angles[0]+210)%360)
		reply[3], x.angles = 1, x.angles[min(1, len(x.angles)-1):]
	}
	if reading := x.reading; reading != nil {
		x.mu.Unlock()
		defer x.mu.Lock()
		return reading()
	}
	return nil
}

func (p fakeUSBPort) AwaitUnplug() bool {
	select {
	case <-p.gone:
		return true
	case <-p.closed:
		return false
	}
}

func (p fakeUSBPort) Close() error {
	close(p.closed)
	return nil
}

const onXVF3800 = "board: respeaker-xvf3800"

func withUSBSocket(t *testing.T, test func(*testing.T, *fakePi, *fakeXVF3800)) {
	onPi(t, func(t *testing.T, pi *fakePi) {
		array := &fakeXVF3800{plugged: make(chan struct{})}
		pi.openUSB, pi.awaitUSB = array.open, array.await
		test(t, pi, array)
	})
}

// withArray starts once the array has booted.
func withArray(t *testing.T, config string, patch byte, test func(*testing.T, running, *fakeXVF3800, *health.Board)) {
	withUSBSocket(t, func(t *testing.T, pi *fakePi, array *fakeXVF3800) {
		array.plug(2, 0, patch)
		display := pi.start(config)
		pass(time.Minute)
		array.take()
		test(t, display, array, pi.board)
	})
}

func mutedScene() Scene {
	muted := scene(state.Idle)
	muted.Muted = true
	return muted
}

var mutedRing = slices.Repeat(Frame{{R: 255}, {}}, 6)

func TestAnArrayIsLeftAloneWhileThePictureIsStill(t *testing.T) {
	withArray(t, onXVF3800, 10, func(t *testing.T, display running, array *fakeXVF3800, _ *health.Board) {
		assert.Equal(t, make(Frame, 12), array.shows())
		display.Show(mutedScene())
		pass(time.Hour)
		assert.Equal(t, mutedRing, array.shows())
		assert.Equal(t, arrayCounts{frames: 1}, array.take())
		display.stop()
		assert.Equal(t, make(Frame, 12), array.shows())
	})
}

func TestAnArrayGetsTwentyFramesASecondAndANewStateAtOnce(t *testing.T) {
	withArray(t, onXVF3800, 10, func(t *testing.T, display running, array *fakeXVF3800, _ *health.Board) {
		display.Show(scene(state.Thinking))
		pass(10*time.Second + time.Millisecond)
		assert.Equal(t, arrayCounts{frames: 201}, array.take())
		for _, s := range []state.State{state.Speaking, state.Listening, state.Thinking} {
			display.Show(scene(s))
			assert.Equal(t, s, stateOf(array.shows()))
		}
	})
}

func TestAnArrayThatIsRepluggedUnderAStillPicture(t *testing.T) {
	withArray(t, onXVF3800, 10, func(t *testing.T, display running, array *fakeXVF3800, board *health.Board) {
		display.Show(mutedScene())
		array.unplug()
		synctest.Wait()
		assert.Equal(t, []string{"no_usb"}, codes(board))
		pass(time.Second)
		array.take()
		pass(time.Hour)
		assert.Zero(t, array.take(), "nothing looks for it")

		array.plug(2, 0, 10)
		assert.Equal(t, mutedRing, array.shows())
		assert.Empty(t, codes(board))
		pass(2*time.Second + bootRefresh)
		assert.Equal(t, mutedRing, array.shows(), "once it has started its own effect")
	})
}

func TestAnArrayThatIsAbsentAtTheStartAndThenSlowToAnswer(t *testing.T) {
	withUSBSocket(t, func(t *testing.T, pi *fakePi, array *fakeXVF3800) {
		display := pi.start(onXVF3800)
		display.Show(scene(state.Listening))
		display.Show(mutedScene())
		pass(time.Hour)
		assert.Equal(t, []string{"no_usb"}, codes(pi.board))
		array.busyUntil = time.Now().Add(time.Second)
		array.plug(2, 0, 10)
		pass(900 * time.Millisecond)
		assert.Equal(t, []string{"usb_no_answer"}, codes(pi.board))
		pass(2 * time.Second)
		assert.Equal(t, mutedRing, array.shows())
		assert.Empty(t, codes(pi.board))
	})
}

func TestOldFirmwareShowsOneColor(t *testing.T) {
	withArray(t, "{board: respeaker-xvf3800, rotation: 3}", 6, func(t *testing.T, display running, array *fakeXVF3800, board *health.Board) {
		always := func(s Scene, ok func(Pixel) bool) {
			display.Show(s)
			pass(200 * time.Millisecond)
			for range 200 {
				require.Len(t, array.shows(), 1)
				require.True(t, ok(array.shows()[0]), "%+v shows %v", s, array.shows())
				pass(30 * time.Millisecond)
			}
		}
		blue := func(p Pixel) bool { return p.B > p.G && p.R == 0 }
		stillOpen := scene(state.Speaking)
		stillOpen.Listening = true
		always(scene(state.Listening), blue)
		always(stillOpen, blue)
		always(mutedScene(), func(p Pixel) bool { return p.R > 0 && p.G == 0 && p.B == 0 })
		always(scene(state.Idle), func(p Pixel) bool { return p == Pixel{} })
		assert.Zero(t, array.take().readings)
		assert.Empty(t, codes(board))

		display.Show(mutedScene())
		array.unplug()
		array.plug(2, 1, 0)
		pass(3 * time.Second)
		assert.ElementsMatch(t, mutedRing, array.shows(), "after an update")
	})
}

func TestListeningPointsAtTheTalker(t *testing.T) {
	for _, config := range []string{onXVF3800, "{board: respeaker-xvf3800, rotation: 4}", "{board: respeaker-xvf3800, brightness: 0}"} {
		withArray(t, config, 10, func(t *testing.T, display running, array *fakeXVF3800, _ *health.Board) {
			hear := func(angles ...uint16) (seen []int) {
				array.with(func() { array.angles = angles })
				for range 200 {
					pass(10 * time.Millisecond)
					seen = append(seen, array.brightest())
					require.NotContains(t, array.shows(), Pixel{}, "no LED goes dark")
				}
				return slices.Compact(seen)
			}
			display.Show(scene(state.Listening))
			assert.Equal(t, []int{-1}, hear(), "silence")
			assert.Equal(t, []int{-1, 3}, hear(90))
			assert.Equal(t, []int{3}, hear(104, 110, 100, 108, 270, 95, 200, 30, 75, 70), "jitter and echoes")
			assert.Equal(t, []int{3}, hear(), "a pause")
			assert.Equal(t, []int{3, 0}, hear(2, 355))
			assert.InDelta(t, 100, array.take().readings, 1)

			display.Show(scene(state.Thinking))
			pass(time.Minute)
			assert.Zero(t, array.take().readings)
			array.with(func() { array.angles = nil })
			display.Show(scene(state.Listening))
			pass(fadeOut)
			assert.Equal(t, []int{-1}, hear(), "the next turn starts afresh")
		})
	}
}

// fadeOut outlasts the fade from one state to the next.
const fadeOut = 200 * time.Millisecond

func TestTheDirectionIsReadOnlyWhileListeningIsThePicture(t *testing.T) {
	withArray(t, onXVF3800, 10, func(t *testing.T, display running, array *fakeXVF3800, _ *health.Board) {
		for _, s := range []state.State{state.Idle, state.Listening, state.Thinking, state.Speaking} {
			for _, c := range []struct{ open, muted bool }{{false, false}, {true, false}, {true, true}} {
				next := scene(s)
				next.Listening, next.Muted = c.open, c.muted
				display.Show(next)
				array.take()
				pass(time.Second)
				assert.Equal(t, !c.muted && (s == state.Listening || s == state.Idle && c.open), array.take().readings > 0, "%s %+v", s, c)
			}
		}
	})
}

func TestAReadingThatHangsOrFailsHoldsUpNoFrame(t *testing.T) {
	withArray(t, onXVF3800, 10, func(t *testing.T, display running, array *fakeXVF3800, board *health.Board) {
		release := make(chan struct{})
		array.reading = func() error { <-release; return syscall.ETIMEDOUT }
		display.Show(scene(state.Listening))
		assert.Equal(t, state.Listening, stateOf(array.shows()))
		pass(10 * time.Second)
		assert.InDelta(t, 200, array.take().frames, 15)
		display.Show(scene(state.Thinking))
		assert.Equal(t, state.Thinking, stateOf(array.shows()))

		close(release)
		display.Show(scene(state.Listening))
		pass(10 * time.Second)
		assert.Equal(t, directionFailures, array.take().readings)
		assert.Equal(t, state.Listening, stateOf(array.shows()))
		assert.Empty(t, codes(board))
	})
}

func TestOffAndTheWalkThroughOnAnArray(t *testing.T) {
	for patch, want := range map[byte]struct {
		count int
		muted string
	}{7: {12, "every other LED, steady"}, 6: {1, "two short blinks, then a pause"}} {
		withUSBSocket(t, func(t *testing.T, pi *fakePi, array *fakeXVF3800) {
			assert.Equal(t, "no_usb", health.AsProblem(pi.off(parse(t, onXVF3800))).Code)
			array.plug(2, 0, patch)
			require.NoError(t, pi.off(parse(t, onXVF3800)))
			assert.Equal(t, make(Frame, want.count), array.shows())

			var out strings.Builder
			require.NoError(t, pi.test(t.Context(), parse(t, onXVF3800), &out))
			assert.Contains(t, out.String(), fmt.Sprintf("(%d of %[1]d)\nAll red", want.count))
			assert.Contains(t, out.String(), "muted: "+want.muted+", in red")
			assert.Equal(t, make(Frame, want.count), array.shows())
		})
	}
}

func TestDoctorOnAnArray(t *testing.T) {
	withUSBSocket(t, func(t *testing.T, pi *fakePi, array *fakeXVF3800) {
		const node = "/dev/bus/usb/001/004"
		fails := func(config, code, text string) {
			t.Helper()
			_, err := pi.check(parse(t, config))
			require.ErrorContains(t, err, text)
			assert.Equal(t, code, health.AsProblem(err).Code)
		}
		fails(onXVF3800, "no_usb", "lsusb -d 2886:001a")
		fails("board: respeaker-usb", "no_usb", "lsusb -d 2886:0018")
		for name, value := range map[string]string{"idVendor": "2886", "idProduct": "001a", "busnum": "1", "devnum": "4"} {
			pi.write("/sys/bus/usb/devices/1-1/"+name, value)
		}
		pi.write(node, "")
		fails("board: respeaker-usb", "no_usb", "set leds.board to respeaker-xvf3800")

		array.plug(2, 0, 6)
		fails(onXVF3800, "old_firmware", "has firmware 2.0.6")
		array.busyUntil = time.Now().Add(time.Second)
		fails(onXVF3800, "usb_no_answer", "still starting")
		pass(time.Second)
		array.version = []byte{2, 0, 7}
		summary, err := pi.check(parse(t, onXVF3800))
		require.NoError(t, err)
		assert.Equal(t, "respeaker-xvf3800: 12 LEDs of a ReSpeaker XVF3800, over USB", summary)
		counts := array.take()
		assert.Zero(t, counts.frames+counts.settings)

		for errno, want := range map[syscall.Errno][2]string{
			syscall.EACCES: {"permission", "may"}, syscall.EPERM: {"permission", "DeviceAllow"}, syscall.ENOENT: {"no_usb", "-v /dev/bus/usb"},
		} {
			pi.openUSB = func(usb.Model) (usbPort, error) {
				return nil, &fs.PathError{Op: "open", Path: pi.Root + node, Err: errno}
			}
			fails(onXVF3800, want[0], want[1])
			fails("board: respeaker-usb", want[0], node)
		}
	})
}
