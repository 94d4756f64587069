package daemon

import (
	"context"
	"log/slog"
	"math/rand/v2"
	"slices"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"agentd/daemon/config"
	"agentd/led"
	"agentd/playback"
	"agentd/protocol"
	"agentd/state"
)

// rig is the daemon's loop in virtual time, with a wall clock that can be set.
type rig struct {
	d    *daemon
	skew atomic.Int64
	lit  atomic.Bool
}

func (r *rig) Write(frame led.Frame) error {
	r.lit.Store(frame.Lit())
	return nil
}

func inVirtualTime(t *testing.T, test func(*testing.T, *rig)) {
	synctest.Test(t, func(t *testing.T) {
		cfg := config.Default()
		cfg.MQTT.Broker, cfg.Playback.Monitor, cfg.StateDir = "", playback.Tap, t.TempDir()
		r := new(rig)
		r.d = start(Options{Config: cfg, Log: slog.New(slog.DiscardHandler), View: r}, func() time.Time {
			return time.Now().Add(time.Duration(r.skew.Load()))
		})
		ctx, cancel := context.WithCancel(t.Context())
		wait := spawn(func() { r.d.loop(ctx, nil, nil); r.d.stop() })
		defer wait()
		defer cancel()
		test(t, r)
	})
}

func (r *rig) do(work func()) {
	r.d.inbox <- work
	synctest.Wait()
}

func (r *rig) tell(from origin, kind state.Kind, on bool) {
	r.do(func() { r.d.handleMessage(from, protocol.Message{Inputs: []state.Input{{Kind: kind, On: on}}}) })
}

func (r *rig) state() (s state.State) {
	synctest.Wait()
	r.do(func() { s = r.d.published.State })
	return s
}

func (r *rig) play(peak float32, length time.Duration) {
	const frames = 10
	for range length / (frames * playback.FrameLength) {
		time.Sleep(frames * playback.FrameLength)
		r.do(func() {
			r.d.observe(playback.Observation{Monitor: playback.Tap, Sign: playback.Levels, Peaks: slices.Repeat([]float32{peak}, frames)})
		})
	}
}

func TestTheWallClockJumpingChangesNoDuration(t *testing.T) {
	inVirtualTime(t, func(t *testing.T, r *rig) {
		random := rand.New(rand.NewPCG(1, 2))
		jump := func() { r.skew.Store(random.Int64N(int64(2000*24*time.Hour)) - int64(1000*24*time.Hour)) }
		for range 10 {
			r.tell(origin{}, state.SetThinking, true)
			jump()
			time.Sleep(state.ThinkingLimit - time.Millisecond)
			require.Equal(t, state.Thinking, r.state())
			jump()
			time.Sleep(time.Millisecond)
			require.Equal(t, state.Idle, r.state())

			r.play(0, time.Second)
			r.tell(origin{}, state.SetSpeaking, true)
			r.play(0, 600*time.Millisecond)
			r.play(0.3, 1400*time.Millisecond)
			r.tell(origin{}, state.SetSpeaking, false)
			jump()
			r.play(0.3, 600*time.Millisecond)
			require.Equal(t, state.Speaking, r.state())
			require.True(t, r.lit.Load())
			jump()
			r.play(0, 1200*time.Millisecond)
			require.Equal(t, state.Idle, r.state())
			require.False(t, r.lit.Load())
		}
	})
}

func TestOneSourceLosingItsLinkLeavesAnothersTurnAlone(t *testing.T) {
	inVirtualTime(t, func(t *testing.T, r *rig) {
		first, second := origin{live: new(liveSource)}, origin{live: new(liveSource)}
		r.tell(first, state.SetLink, true)
		r.tell(second, state.SetLink, true)
		r.tell(second, state.SetListening, true)
		r.tell(first, state.SetLink, false)
		assert.Equal(t, state.Listening, r.state())
		r.tell(second, state.SetLink, false)
		assert.Equal(t, state.Offline, r.state())

		r.tell(origin{}, state.SetListening, true)
		r.tell(second, state.SetLink, false)
		assert.Equal(t, state.Listening, r.state(), "a source that is still down has lost nothing")
	})
}

// counter is a source that counts requests to interrupt.
type counter struct {
	protocol.Live
	interrupts int
}

func (c *counter) Interrupt() { c.interrupts++ }

func TestTheButtonInterruptsOnlyWhileSpeaking(t *testing.T) {
	inVirtualTime(t, func(t *testing.T, r *rig) {
		agent := new(counter)
		r.do(func() { r.d.sources = []*liveSource{{Live: agent}} })
		r.tell(origin{}, state.ButtonPress, false)
		assert.Zero(t, agent.interrupts)
		r.tell(origin{}, state.SetSpeaking, true)
		r.tell(origin{}, state.ButtonPress, false)
		assert.Equal(t, 1, agent.interrupts)
		assert.Equal(t, state.Speaking, r.state(), "the agent decides whether it stops")
	})
}

func TestOnlyUntouchedReadOnlyFilePagesAreReleased(t *testing.T) {
	const smaps = `00400000-00900000 r-xp 00000000 fe:00 1 /usr/bin/agentd
Anonymous:  0 kB
00900000-00a00000 r--p 00500000 fe:00 1 /usr/bin/agentd
Anonymous:  8 kB
00a00000-00b00000 rw-p 00600000 fe:00 1 /usr/bin/agentd
Anonymous:  0 kB
00b00000-00c00000 r-xp 00000000 00:00 0 [vdso]
Anonymous:  0 kB
`
	assert.Equal(t, []mapping{{0x400000, 0x900000}}, cleanMappings(smaps))
}
