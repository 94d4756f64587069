//go:build pi

package pi

import (
	"fmt"
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

const (
	listeningPin, thinkingPin, speakingPin = 17, 27, 22
	// soundPin is high while the sound card plays something audible. See guest/bin/sound-pin.
	soundPin = 24
	// serverPin is high from the server's speaking=true until its false.
	serverPin = 25

	// levelRegister is GPLEV0 of the BCM2837: one bit for each of GPIO 0 to 31.
	levelRegister = "3f200034"
	// clockRegister is the low word of its system timer, which counts the guest's microseconds.
	clockRegister = "3f003004"
)

// sample is the level of every pin at one moment.
type sample struct {
	levels uint32
	// In a trace, the levels were read between these two times from its start.
	after, before time.Duration
}

func (s sample) isHigh(pin int) bool { return s.levels>>pin&1 == 1 }

func (b *board) sample(t *testing.T) sample {
	t.Helper()
	return sample{levels: b.register(t, levelRegister)}
}

func (b *board) register(t *testing.T, address string) uint32 {
	t.Helper()
	b.monitor.writeLine(t, "xp /1wx 0x"+address)
	value, err := strconv.ParseUint(b.monitor.readUntil(t, address+": "), 0, 32)
	require.NoError(t, err)
	return uint32(value)
}

// trace is samples in the order of their time.
type trace []sample

// watchTurn samples the pins from the server's true until the server, the sound and the light have all been off for a second.
func (b *board) watchTurn(t *testing.T) (seen trace) {
	t.Helper()
	b.awaitPin(t, serverPin, true)
	start := b.register(t, clockRegister)
	var now, lastActive time.Duration
	eventually(t, func() (string, bool) {
		s := b.sample(t)
		s.after, s.before = now, time.Duration(b.register(t, clockRegister)-start)*time.Microsecond
		now = s.before
		seen = append(seen, s)
		if s.isHigh(serverPin) || s.isHigh(soundPin) || s.isHigh(speakingPin) {
			lastActive = now
		}
		return fmt.Sprintf("the pins at %032b", s.levels), s.after-lastActive > time.Second
	})
	return seen
}

// whileHigh keeps the samples in which a pin is high.
func (tr trace) whileHigh(pin int) trace {
	return slices.DeleteFunc(slices.Clone(tr), func(s sample) bool { return !s.isHigh(pin) })
}

// edge is the two times between which a pin fell.
type edge struct{ after, before time.Duration }

func (e edge) String() string {
	return fmt.Sprintf("%.2f to %.2f s", e.after.Seconds(), e.before.Seconds())
}

// lastFall finds a pin's last edge in a trace that ends with it low.
func (tr trace) lastFall(t *testing.T, pin int) edge {
	t.Helper()
	for i, s := range slices.Backward(tr) {
		if s.isHigh(pin) {
			return edge{after: s.after, before: tr[i+1].before}
		}
	}
	require.Failf(t, "a pin never rose", "GPIO%d", pin)
	return edge{}
}

// lamps returns those of the three state pins that are high.
func (b *board) lamps(t *testing.T) []int {
	t.Helper()
	s := b.sample(t)
	return slices.DeleteFunc([]int{listeningPin, thinkingPin, speakingPin}, func(pin int) bool { return !s.isHigh(pin) })
}

// awaitLamps waits until just these of the three state pins are high.
func (b *board) awaitLamps(t *testing.T, want ...int) {
	t.Helper()
	eventually(t, func() (string, bool) {
		high := b.lamps(t)
		return fmt.Sprintf("pins %v high, not %v", high, want), slices.Equal(high, want)
	})
}

// awaitPin waits until one pin has a level.
func (b *board) awaitPin(t *testing.T, pin int, high bool) {
	t.Helper()
	eventually(t, func() (string, bool) {
		return fmt.Sprintf("GPIO%d at the other level", pin), b.sample(t).isHigh(pin) == high
	})
}
