package led

import (
	"context"
	"errors"
	"fmt"
	"net"
	"slices"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"

	"agentd/protocol/problem"
	"agentd/state"
)

// fakeWLED is a UDP socket on loopback, which can be read without waiting, as virtual time needs.
type fakeWLED struct{ fd, port int }

// listenAsWLED listens on 127.0.0.last, at any port if it is given 0.
func listenAsWLED(tb testing.TB, last byte, port int) fakeWLED {
	fd, err := unix.Socket(unix.AF_INET, unix.SOCK_DGRAM|unix.SOCK_NONBLOCK|unix.SOCK_CLOEXEC, 0)
	require.NoError(tb, err)
	tb.Cleanup(func() { unix.Close(fd) })
	require.NoError(tb, unix.Bind(fd, &unix.SockaddrInet4{Addr: [4]byte{127, 0, 0, last}, Port: port}))
	address, err := unix.Getsockname(fd)
	require.NoError(tb, err)
	return fakeWLED{fd, address.(*unix.SockaddrInet4).Port}
}

func (w fakeWLED) config(more string) string {
	return fmt.Sprintf("{driver: wled, host: 'wled.local:%d', count: 2, %s}", w.port, more)
}

// take returns the packets that have come since the last take.
func (w fakeWLED) take() (packets [][]byte) {
	for {
		packet := make([]byte, 1500)
		n, err := unix.Read(w.fd, packet)
		if err != nil {
			return packets
		}
		packets = append(packets, packet[:n])
	}
}

func (w fakeWLED) after(d time.Duration) [][]byte {
	pass(d)
	return w.take()
}

// refuse makes the kernel refuse packets to the port, as if it were closed, while no other test can take it.
func (w fakeWLED) refuse(t *testing.T) {
	require.NoError(t, unix.Connect(w.fd, &unix.SockaddrInet4{Addr: [4]byte{127, 0, 0, 1}, Port: w.port}))
}

func onLoopback(context.Context, string) ([]string, error) { return []string{"::1", "127.0.0.1"}, nil }

func withWLED(t *testing.T, test func(*testing.T, *fakePi, fakeWLED)) {
	onPi(t, func(t *testing.T, pi *fakePi) {
		pi.lookup = onLoopback
		test(t, pi, listenAsWLED(t, 1, 0))
	})
}

const steadyListening = "theme: {listening: {pattern: solid}}"

var (
	wledBlue    = []byte{2, 2, 0, 0x2c, 0xff, 0, 0x2c, 0xff}
	wledDark    = []byte{2, 2, 0, 0, 0, 0, 0, 0}
	wledRelease = []byte{2, 0}
)

func TestWLEDIsHeldForAStillPictureAndHandedBackAtIdle(t *testing.T) {
	withWLED(t, func(t *testing.T, pi *fakePi, wled fakeWLED) {
		display := pi.start(wled.config(steadyListening))
		assert.Empty(t, wled.after(time.Minute), "a start leaves WLED's own light alone")

		display.Show(scene(state.Listening))
		assert.Equal(t, [][]byte{wledBlue}, wled.after(0))
		for range 100 {
			assert.Equal(t, [][]byte{wledBlue}, wled.after(450*time.Millisecond))
		}

		display.Show(scene(state.Idle))
		packets := wled.after(time.Second)
		assert.Equal(t, [][]byte{wledDark, wledRelease}, packets[len(packets)-2:])
		frames := display.Status().Frames
		assert.Empty(t, wled.after(time.Hour))
		assert.Equal(t, frames, display.Status().Frames, "nothing wakes up")

		display.Show(scene(state.Listening))
		assert.Equal(t, [][]byte{wledBlue}, wled.after(0))
		display.stop()
		assert.Equal(t, [][]byte{wledDark, wledRelease}, wled.take())
		require.NoError(t, pi.off(parse(t, wled.config(""))))
		assert.Equal(t, [][]byte{wledRelease}, wled.take())
	})
}

func TestWLEDIsHeldThroughTheDarkOfABlink(t *testing.T) {
	withWLED(t, func(t *testing.T, pi *fakePi, wled fakeWLED) {
		pi.start(wled.config("theme: {idle: {keyframes: [{colors: [green], hold: 1s}, {colors: [black], hold: 9s}]}}")).Show(scene(state.Idle))
		wled.after(2 * time.Second)
		assert.Equal(t, slices.Repeat([][]byte{wledDark}, 10), wled.after(4500*time.Millisecond))
	})
}

func TestWLEDIsFollowedToANewAddressAndNoLookupHoldsUpAFrame(t *testing.T) {
	withWLED(t, func(t *testing.T, pi *fakePi, old fakeWLED) {
		moved := listenAsWLED(t, 2, old.port)
		var lookups atomic.Int32
		pi.lookup = func(ctx context.Context, name string) ([]string, error) {
			assert.Equal(t, "wled.local", name)
			switch lookups.Add(1) {
			case 1:
				return []string{"127.0.0.1"}, nil
			case 2:
				<-ctx.Done()
				return nil, ctx.Err()
			}
			return []string{"127.0.0.2"}, nil
		}
		display := pi.start(old.config(steadyListening))
		pass(time.Hour)
		assert.EqualValues(t, 1, lookups.Load(), "none while idle")

		display.Show(scene(state.Listening))
		assert.Len(t, old.after(0), 1)
		assert.Len(t, old.after(9*time.Second), 20, "during and after a lookup that hangs")
		old.after(22 * time.Second)
		assert.Empty(t, old.after(time.Second))
		assert.Contains(t, moved.take(), wledBlue)
		assert.Zero(t, display.Status().FailedWrites)
	})
}

func TestAMissingWLEDIsReported(t *testing.T) {
	withWLED(t, func(t *testing.T, pi *fakePi, wled fakeWLED) {
		wled.refuse(t)
		display := pi.start(wled.config(""))
		display.Show(scene(state.Listening))
		pass(time.Minute)
		assert.NotZero(t, display.Status().FailedWrites)
		display.stop()

		pi.lookup = func(context.Context, string) ([]string, error) { return nil, errors.New("no such host") }
		pi.start(wled.config(""))
		synctest.Wait()
		assert.Equal(t, []string{"no_wled"}, codes(pi.board))
		assert.Contains(t, pi.problem(wled.config("")).Fix, "avahi-daemon")
	})
}

func TestAWLEDThatIsOffStaysAProblemUntilItTakesPackets(t *testing.T) {
	withWLED(t, func(t *testing.T, pi *fakePi, wled fakeWLED) {
		var moved atomic.Bool
		pi.lookup = func(ctx context.Context, name string) ([]string, error) {
			if moved.Load() {
				return []string{"127.0.0.2"}, nil
			}
			return onLoopback(ctx, name)
		}
		wled.refuse(t)
		pi.start(wled.config(steadyListening)).Show(scene(state.Listening))
		pass(time.Second)
		for range 300 {
			require.Equal(t, []string{"write_failed"}, codes(pi.board))
			pass(100 * time.Millisecond)
		}

		back := listenAsWLED(t, 2, wled.port)
		moved.Store(true)
		assert.Contains(t, back.after(21*time.Second), wledBlue)
		assert.Empty(t, codes(pi.board))
	})
}

func TestCheckWLED(t *testing.T) {
	t.Parallel()
	wled, h := listenAsWLED(t, 1, 0), host{lookup: onLoopback}
	_, err := h.check(parse(t, wled.config("")))
	require.NoError(t, err)
	assert.Equal(t, [][]byte{{2}}, wled.take())
	wled.refuse(t)
	_, err = h.check(parse(t, wled.config("")))
	assert.ErrorIs(t, err, problem.WLEDUnreachable)
}

// BenchmarkWLEDPacket is a frame of 60 LEDs with its system call, on loopback.
func BenchmarkWLEDPacket(b *testing.B) {
	cfg := Config{Driver: "wled", Count: 60, Host: net.JoinHostPort("127.0.0.1", fmt.Sprint(listenAsWLED(b, 1, 0).port))}
	device, err := realHost().open(&cfg)
	require.NoError(b, err)
	defer device.close()
	frame := slices.Repeat(Frame{{B: 255}}, cfg.Count)
	for b.Loop() {
		if err := device.show(frame); err != nil {
			b.Fatal(err)
		}
	}
}
