package daemon

import (
	"context"
	"log/slog"
	"math/rand/v2"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"agentd/daemon/config"
	"agentd/daemon/parts"
	"agentd/engine"
	"agentd/internal/retry"
	"agentd/led"
	"agentd/playback"
	"agentd/protocol"
	"agentd/state"
)

// rig is the daemon's loop in virtual time, with a wall clock that can be set.
type rig struct {
	d *daemon
	// cfg is what a reload finds.
	cfg  config.Config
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
		r.cfg = cfg
		options := Options{
			Config: cfg, Log: slog.New(slog.DiscardHandler), View: r,
			Load: func() (config.Config, error) { return r.cfg, nil },
		}
		r.d = start(options, func() time.Time { return time.Now().Add(time.Duration(r.skew.Load())) })
		ctx, cancel := context.WithCancel(t.Context())
		var running sync.WaitGroup
		running.Go(func() { r.d.loop(ctx); r.d.stop() })
		defer running.Wait()
		defer cancel()
		test(t, r)
	})
}

func (r *rig) do(work func()) {
	r.d.inbox <- partWork{context.Background(), work}
	synctest.Wait()
}

func (r *rig) tell(kind state.Kind, on bool) {
	r.do(func() {
		r.d.tell(engine.Origin{}, engine.Message{Decoded: protocol.Message{Inputs: []state.Input{{Kind: kind, On: on}}}})
	})
}

func (r *rig) state() (s state.State) {
	synctest.Wait()
	r.do(func() { s = r.d.outputs.state.State })
	return s
}

func (r *rig) play(peak float32, length time.Duration) {
	r.repeat(slices.Repeat([]float32{peak}, 10), length)
}

// talk plays syllables, since only speech resumes a reply.
func (r *rig) talk(length time.Duration) {
	r.repeat([]float32{0.01, 0.1, 0.3, 0.4, 0.25, 0.3, 0.15, 0.05, 0.02, 0.005}, length)
}

func (r *rig) repeat(peaks []float32, length time.Duration) {
	batch := time.Duration(len(peaks)) * playback.FrameLength
	for range length / batch {
		time.Sleep(batch)
		r.do(func() {
			levels := playback.Observation{Monitor: playback.Tap, Sign: playback.Levels, Peaks: peaks}
			r.d.tell(engine.Origin{}, engine.Message{Observation: &levels})
		})
	}
}

func TestTheWallClockJumpingChangesNoDuration(t *testing.T) {
	inVirtualTime(t, func(t *testing.T, r *rig) {
		random := rand.New(rand.NewPCG(1, 2))
		jump := func() { r.skew.Store(random.Int64N(int64(2000*24*time.Hour)) - int64(1000*24*time.Hour)) }
		for range 10 {
			r.tell(state.SetThinking, true)
			jump()
			time.Sleep(state.ThinkingLimit - time.Millisecond)
			require.Equal(t, state.Thinking, r.state())
			jump()
			time.Sleep(time.Millisecond)
			require.Equal(t, state.Idle, r.state())

			r.play(0, time.Second)
			r.tell(state.SetSpeaking, true)
			r.play(0, 600*time.Millisecond)
			r.play(0.3, 1400*time.Millisecond)
			r.tell(state.SetSpeaking, false)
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

// slowPart is a row whose task takes a while to stop, and counts what it is asked.
type slowPart struct {
	host              parts.Host
	running, commands *atomic.Int32
}

func (slowPart) Policy() retry.Policy   { return retry.Policy{} }
func (p slowPart) Command(state.Action) { p.commands.Add(1) }

func (p slowPart) Run(ctx context.Context) error {
	if p.running.Add(1) > 1 {
		panic("it ran before the one that it replaces had stopped")
	}
	defer p.running.Add(-1)
	p.host.Emit(protocol.Message{Inputs: []state.Input{{Kind: state.SetLink, On: true}, {Kind: state.SetMuted, On: true}}})
	<-ctx.Done()
	time.Sleep(700 * time.Millisecond)
	p.host.Emit(protocol.Message{Inputs: []state.Input{{Kind: state.SetListening, On: true}}})
	return nil
}

// addSource adds a row to the table, which restarts when the device's name changes and is off if that is "off".
func addSource(t *testing.T) (opened, commands *atomic.Int32) {
	table, running := parts.Table, new(atomic.Int32)
	t.Cleanup(func() { parts.Table = table })
	opened, commands = new(atomic.Int32), new(atomic.Int32)
	parts.Table = append(slices.Clone(table), parts.Part{
		Name: "slow", Role: parts.Source,
		Changed: func(a, b parts.Config) bool { return a.Device != b.Device },
		Open: func(c parts.Config, host parts.Host) retry.Task {
			if c.Device.Name == "off" {
				return nil
			}
			opened.Add(1)
			return slowPart{host, running, commands}
		},
	})
	return opened, commands
}

func (r *rig) status() (status protocol.Status) {
	synctest.Wait()
	r.do(func() { status = r.d.status() })
	return status
}

func TestWhatTheButtonAsksForReachesTheSource(t *testing.T) {
	_, commands := addSource(t)
	inVirtualTime(t, func(t *testing.T, r *rig) {
		require.True(t, r.status().Muted)
		r.tell(state.ButtonPress, false)
		assert.Zero(t, commands.Load(), "a muted device is not asked to listen")
		r.tell(state.SetSpeaking, true)
		r.tell(state.ButtonPress, false)
		assert.EqualValues(t, 1, commands.Load())
		assert.Equal(t, state.Speaking, r.state(), "the agent decides whether it stops")
	})
}

func TestAPartThatIsSlowToStopHoldsNothingUp(t *testing.T) {
	addSource(t)
	inVirtualTime(t, func(t *testing.T, r *rig) {
		require.True(t, r.status().Muted)
		began := time.Now()
		r.cfg.Device.Name = "hall"
		r.do(r.d.reload)
		r.tell(state.SetThinking, true)
		assert.Equal(t, state.Thinking, r.state())
		assert.Equal(t, began, time.Now())
		assert.False(t, r.status().Muted, "the old source's mute outlived it")

		time.Sleep(time.Second)
		status := r.status()
		assert.Equal(t, []protocol.SourceStatus{{Name: "slow", Connected: true, Messages: 1}}, status.Sources)
		assert.False(t, status.Listening, "the old source was heeded while it stopped")

		r.cfg.Device.Name = "off"
		r.do(r.d.reload)
		assert.Empty(t, r.status().Sources)
		time.Sleep(time.Second)
	})
}

func TestAReloadInMidReplyDoesNotEndIt(t *testing.T) {
	opened, _ := addSource(t)
	inVirtualTime(t, func(t *testing.T, r *rig) {
		r.play(0, time.Second)
		r.tell(state.SetSpeaking, true)
		r.play(0.3, 2*time.Second)
		r.tell(state.SetSpeaking, false)
		r.cfg.Device.Name, r.cfg.Playback.Monitor, r.cfg.Playback.MaxTail = "hall", playback.None, time.Millisecond
		r.do(r.d.reload)
		r.play(0.3, time.Second)
		require.Equal(t, state.Speaking, r.state())
		assert.EqualValues(t, 1, opened.Load())
		r.do(func() { assert.True(t, r.d.clients.order.Levels, "the monitors on the socket were told to stop") })

		r.play(0, 2*time.Second)
		assert.Equal(t, state.Idle, r.state())
		r.play(0, 3*time.Second) // It could still resume.
		assert.EqualValues(t, 2, opened.Load())
		assert.Empty(t, r.status().Playback.Monitors, "the new choice of monitor is not in force")
	})
}

func TestAReloadInAPauseDoesNotLoseTheRestOfTheReply(t *testing.T) {
	for _, during := range []state.State{state.Idle, state.Thinking} {
		t.Run(string(during), func(t *testing.T) {
			opened, _ := addSource(t)
			inVirtualTime(t, func(t *testing.T, r *rig) {
				r.play(0, time.Second)
				r.tell(state.SetSpeaking, true)
				r.talk(2 * time.Second)
				if during == state.Idle {
					r.tell(state.SetSpeaking, false)
				}
				r.play(0, 2500*time.Millisecond)
				require.Equal(t, during, r.state())

				r.cfg.Device.Name, r.cfg.Playback.Pulse.Application = "hall", "mpv"
				r.do(r.d.reload)
				r.talk(2 * time.Second)
				assert.Equal(t, state.Speaking, r.state())
				assert.EqualValues(t, 1, opened.Load())

				r.tell(state.SetSpeaking, false)
				r.play(0, 6*time.Second)
				assert.EqualValues(t, 2, opened.Load())
			})
		})
	}
}

func TestTotalsCountEachEndAndEachResumedReply(t *testing.T) {
	inVirtualTime(t, func(t *testing.T, r *rig) {
		r.play(0, time.Second)
		r.tell(state.SetSpeaking, true)
		r.talk(2 * time.Second)
		r.tell(state.SetSpeaking, false)
		r.play(0, 2500*time.Millisecond)
		r.talk(time.Second)
		assert.Equal(t, protocol.Totals{EndedBy: protocol.EndedByTotals{Silence: 1}, Resumed: 1}, r.status().Totals)

		r.play(0, 6*time.Second)
		r.do(r.d.reload)
		want := protocol.Totals{EndedBy: protocol.EndedByTotals{Silence: 2}, Resumed: 1}
		assert.Equal(t, want, r.status().Totals)
		r.do(func() { assert.Equal(t, want, r.d.outputs.diagnostics.Totals) })
	})
}

func TestHearingNothingIsForgottenWithItsMonitor(t *testing.T) {
	inVirtualTime(t, func(t *testing.T, r *rig) {
		for range 3 {
			r.tell(state.SetSpeaking, true)
			r.tell(state.SetSpeaking, false)
			time.Sleep(10 * time.Second)
		}
		require.Len(t, r.status().Problems, 1)
		r.cfg.Playback.Pulse.Application = "mpv"
		r.do(r.d.reload)
		assert.Empty(t, r.status().Problems)
	})
}
