package lva_test

import (
	"context"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"go.uber.org/goleak"

	"agentd/internal/health"
	"agentd/playback"
	"agentd/protocol"
	"agentd/state"
	"agentd/test/testbed"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// cue is an event, at a time in milliseconds.
type cue struct {
	ms    int
	event string
}

func (c cue) at() time.Duration { return time.Duration(c.ms) * time.Millisecond }

// stage is the real machine and detector on a device with no monitor, in virtual time.
type stage struct {
	machine *state.Machine
	seen    []string
}

func newStage() *stage {
	detector := playback.NewDetector(playback.Auto)
	detector.SetBlindTail(0) // so that each end shows when the decoder put it
	return &stage{machine: state.New(detector, 30*time.Second)}
}

func (s *stage) apply(now time.Duration, message protocol.Message) {
	s.runUntil(now)
	for _, input := range message.Inputs {
		events, _ := s.machine.Apply(now, input)
		s.note(events)
	}
}

func (s *stage) runUntil(now time.Duration) {
	for s.machine.Deadline() <= now && s.machine.Deadline() != state.Never {
		s.note(s.machine.Advance(s.machine.Deadline()))
	}
}

// note writes each event as "8150 player": its time, and what started, what ended speaking, or else its type.
func (s *stage) note(events []state.Event) {
	for _, event := range events {
		name := strings.TrimSuffix(string(event.Type), "_started")
		switch {
		case event.Type == state.SpeakingEnded:
			name = "by " + string(event.EndedBy)
		case strings.HasSuffix(name, "_ended") && event.State.Busy():
			continue
		case strings.HasSuffix(name, "_ended"):
			name = string(event.State)
		}
		s.seen = append(s.seen, fmt.Sprintf("%d %s", event.At.Milliseconds(), name))
	}
}

// story lets every deadline pass, and tells all that happened.
func (s *stage) story() string {
	s.runUntil(state.Never)
	return strings.Join(s.seen, ", ")
}

// rig runs a live source, and collects what it emits and reports.
type rig struct {
	t     testing.TB
	log   testbed.Output
	board *health.Board
	stop  func()

	mu    sync.Mutex
	types []string
}

func newRig(t testing.TB) *rig {
	r := &rig{t: t}
	r.board = health.NewBoard(slog.New(slog.NewTextHandler(&r.log, nil)))
	return r
}

func (r *rig) run(live interface{ Run(context.Context, func(protocol.Message)) }) {
	ctx, cancel := context.WithCancel(context.Background())
	var running sync.WaitGroup
	running.Go(func() {
		live.Run(ctx, func(message protocol.Message) {
			r.mu.Lock()
			defer r.mu.Unlock()
			r.types = append(r.types, message.Type)
		})
	})
	r.stop = func() {
		cancel()
		running.Wait()
	}
	r.t.Cleanup(r.stop)
}

func (r *rig) emitted() []string {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Clone(r.types)
}

// await waits until these are all the messages so far.
func (r *rig) await(types ...string) {
	r.t.Helper()
	testbed.Until(r.t, func() bool { return slices.Equal(r.emitted(), types) },
		func() string { return fmt.Sprintf("for %v, and got %v", types, r.emitted()) })
}

// awaitProblem waits for a problem's code, or with "" for there to be none.
func (r *rig) awaitProblem(code string) {
	r.t.Helper()
	testbed.Until(r.t, func() bool {
		problems := r.board.Problems()
		return len(problems) == 0 && code == "" || len(problems) == 1 && problems[0].Code == code
	}, func() string { return fmt.Sprintf("for %q, and got %v", code, r.board.Problems()) })
}
