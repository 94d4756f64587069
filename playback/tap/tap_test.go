package tap_test

import (
	"bufio"
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"os"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"agentd/playback"
	"agentd/playback/tap"
	"agentd/protocol"
	"agentd/test/testbed"
)

const (
	ms = time.Millisecond

	silence, hiss, loud = 0, 30, 8000
)

var format = playback.Format{Rate: 8000, Channels: 1, Encoding: playback.S16LE}

// rig is a tap between a player and a daemon, in virtual time.
type rig struct {
	*testbed.Observer
	t      *testing.T
	began  time.Time
	stdin  *io.PipeWriter
	exited chan error
	random *rand.Rand

	mu     sync.Mutex
	down   bool
	thaw   time.Time
	client net.Conn
}

func withRig(t *testing.T, test func(*rig)) {
	synctest.Test(t, func(t *testing.T) {
		in, stdin := io.Pipe()
		r := &rig{Observer: testbed.NewObserver(t), t: t, began: time.Now(), stdin: stdin, exited: make(chan error), random: rand.New(rand.NewPCG(1, 2))}
		go func() { r.exited <- tap.Run(t.Context(), in, format, r.dial) }()
		synctest.Wait()
		test(r)
	})
}

func (r *rig) dial() (net.Conn, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.down {
		return nil, os.ErrNotExist
	}
	theirs, ours := net.Pipe()
	r.client = ours
	go func() {
		for lines := bufio.NewScanner(ours); lines.Scan(); {
			line, err := protocol.Parse(lines.Text())
			assert.NoError(r.t, err)
			o, err := playback.DecodeLine(line)
			assert.NoError(r.t, err)
			r.Observe(o)
			r.mu.Lock()
			frozen := time.Until(r.thaw)
			r.mu.Unlock()
			time.Sleep(frozen)
		}
	}()
	return theirs, nil
}

func (r *rig) setDown(down bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.down = down
	r.client.Close()
}

// write gives the tap noise of some length at once, and fails if that takes any time.
func (r *rig) write(amplitude int, length time.Duration) {
	var pcm []byte
	for range 8 * length.Milliseconds() {
		pcm = binary.LittleEndian.AppendUint16(pcm, uint16(r.random.IntN(amplitude+1)))
	}
	before := time.Now()
	_, err := r.stdin.Write(pcm)
	require.NoError(r.t, err)
	require.Zero(r.t, time.Since(before), "the tap held up the player")
}

// play writes each period as a device finishes it.
func (r *rig) play(amplitude int, length, period time.Duration) {
	for range length / period {
		time.Sleep(period)
		r.write(amplitude, period)
	}
}

// finish ends the PCM, and returns how long the tap took to exit.
func (r *rig) finish() time.Duration {
	before := time.Now()
	r.stdin.Close()
	require.NoError(r.t, <-r.exited)
	synctest.Wait()
	return time.Since(before)
}

func (r *rig) frames() (n int) {
	for _, seen := range r.All(playback.Levels) {
		n += len(seen.Peaks)
	}
	return n
}

func TestLiveSoundPassesStraightThrough(t *testing.T) {
	withRig(t, func(r *rig) {
		r.play(loud, time.Second, 10*ms)
		r.play(silence, 4*time.Second, 10*ms)
		assert.Zero(t, r.finish())

		r.Await(playback.Ready)
		assert.Less(t, r.Await(playback.Opened).Age, 40*ms)
		frames := 0
		for _, seen := range r.All(playback.Levels) {
			frames += len(seen.Peaks)
			require.LessOrEqual(t, len(seen.Peaks), 3)
			require.WithinDuration(t, r.began.Add(time.Duration(frames)*10*ms), seen.At, 15*ms)
		}
		assert.Equal(t, 500, frames)
		assert.Equal(t, time.Now(), r.Await(playback.Closed).At)
	})
}

func TestALiveWritesLevelsNeedNoLaterWakeUp(t *testing.T) {
	withRig(t, func(r *rig) {
		r.play(loud, time.Second, 20*ms)
		synctest.Wait()
		assert.Equal(t, 100, r.frames())

		r.play(loud, 20*ms, 20*ms)
		r.write(loud, 200*ms)
		synctest.Wait()
		assert.LessOrEqual(t, r.frames(), 102, "sound that is far ahead waits for its time")
		r.finish()
	})
}

func TestSoundThatComesAtOnceIsPaced(t *testing.T) {
	for _, length := range []time.Duration{300 * ms, 20 * time.Second} {
		withRig(t, func(r *rig) {
			r.write(loud, length)
			assert.InDelta(t, length, r.finish(), float64(25*ms))
			frames, last := r.Loud(1)
			assert.EqualValues(t, length/playback.FrameLength, frames)
			assert.WithinDuration(t, r.began.Add(length), last, 25*ms)
			assert.Equal(t, last, r.Await(playback.Closed).At)
		})
	}
}

// The file plugin keeps back one buffer, and writes it when the device has drained or been stopped.
func TestThePluginsLastBufferIsNotWaitedFor(t *testing.T) {
	for name, test := range map[string]struct{ playing, draining time.Duration }{
		"drained":     {2400 * ms, 480 * ms},
		"interrupted": {2400 * ms, 0},
		"short":       {0, 480 * ms},
	} {
		t.Run(name, func(t *testing.T) {
			withRig(t, func(r *rig) {
				r.play(loud, test.playing, 120*ms)
				time.Sleep(test.draining)
				r.write(loud, 480*ms)
				assert.Zero(t, r.finish())
				assert.EqualValues(t, (test.playing+480*ms)/playback.FrameLength, r.frames())
				assert.Len(t, r.All(playback.Closed), 1)
			})
		})
	}
}

func TestSteadyQuietIsBatchedUntilThereIsSound(t *testing.T) {
	for _, quiet := range []int{silence, hiss} {
		withRig(t, func(r *rig) {
			r.write(quiet, 700*ms) // what piled up while the tap started
			r.play(quiet, 10*time.Second, 20*ms)
			before := len(r.All(playback.Levels))
			r.play(quiet, 61*time.Second, 20*ms)
			assert.LessOrEqual(t, len(r.All(playback.Levels))-before, 13)

			r.play(500, 20*ms, 20*ms)
			time.Sleep(25 * ms)
			frames, _ := r.Loud(1)
			assert.Equal(t, 2, frames)
			assert.Equal(t, 70+7100+2, r.frames())
			assert.Empty(t, r.All(playback.Closed))
			r.finish()
		})
	}
}

func TestAFastCardBuildsUpNoLag(t *testing.T) {
	withRig(t, func(r *rig) {
		for range 6000 {
			time.Sleep(100*ms - 50*time.Microsecond)
			r.write(loud, 100*ms)
		}
		synctest.Wait()
		assert.InDelta(t, 60000, r.frames(), 2)
		r.finish()
	})
}

func TestAStreamThatStopsIsClosedUntilItGoesOn(t *testing.T) {
	withRig(t, func(r *rig) {
		for range 2 {
			r.play(loud, 500*ms, 20*ms)
			stopped := time.Now()
			time.Sleep(time.Hour)
			assert.Less(t, r.Await(playback.Opened).Age, 40*ms)
			assert.Equal(t, time.Second, r.Await(playback.Closed).At.Sub(stopped))
		}
		r.finish()
		assert.Equal(t, 100, r.frames())
	})
}

func TestARestartedDaemonGetsTheAgeAndNoOldLevels(t *testing.T) {
	withRig(t, func(r *rig) {
		r.play(loud, time.Second, 20*ms)
		r.Await(playback.Opened)
		r.setDown(true)
		r.play(loud, 3*time.Second, 20*ms)
		r.setDown(false)
		r.play(silence, time.Second, 20*ms)
		r.finish()

		r.Await(playback.Ready)
		assert.InDelta(t, 4*time.Second, r.Await(playback.Opened).Age, float64(300*ms))
		frames, _ := r.Loud(1)
		assert.InDelta(t, 100, frames, 4)
	})
}

func TestAFrozenDaemonLosesLevelsButNotTheStream(t *testing.T) {
	withRig(t, func(r *rig) {
		r.play(loud, time.Second, 20*ms)
		r.mu.Lock()
		r.thaw = time.Now().Add(time.Minute)
		r.mu.Unlock()
		r.play(loud, time.Minute, 20*ms)
		r.play(silence, time.Second, 20*ms)
		assert.Len(t, r.All(playback.Opened, playback.Closed), 1)
		r.finish()

		frames, _ := r.Loud(1)
		assert.InDelta(t, 100, frames, 15)
		assert.InDelta(t, 200, r.frames(), 15)
	})
}

func noDaemon() (net.Conn, error) { return nil, os.ErrNotExist }

func TestABadFormatIsDrainedBeforeItIsRefused(t *testing.T) {
	in := bytes.NewReader(make([]byte, 1<<20))
	err := tap.Run(t.Context(), in, playback.Format{Rate: 8000, Channels: 1, Encoding: "MU_LAW"}, noDaemon)
	assert.ErrorContains(t, err, "MU_LAW")
	assert.Zero(t, in.Len())
}

func TestAReadErrorIsReturned(t *testing.T) {
	in, stdin := io.Pipe()
	broken := errors.New("broken")
	stdin.CloseWithError(broken)
	assert.ErrorIs(t, tap.Run(t.Context(), in, format, noDaemon), broken)
}

func Example() {
	daemon, socket := net.Pipe()
	pcm := bytes.Repeat([]byte{0x00, 0x40}, 80) // 10 ms at half of full scale
	go func() {
		_ = tap.Run(context.Background(), bytes.NewReader(pcm), format, func() (net.Conn, error) { return socket, nil })
	}()
	lines, _ := io.ReadAll(daemon)
	fmt.Println(string(bytes.Split(lines, []byte("\n"))[2]))
	// Output: {"event_type":"playback.monitor","payload":{"monitor":"tap","sign":"levels","stream":1,"db":[-6]}}
}
