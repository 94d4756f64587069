package testbed

import (
	"context"
	"fmt"
	"log/slog"
	"slices"
	"sync"
	"sync/atomic"
	"testing"

	"agentd/internal/health"
	"agentd/internal/retry"
	"agentd/protocol"
	"agentd/source"
	"agentd/state"
)

// SourceHost stands in for the daemon around one source, and collects what that emits and reports.
type SourceHost struct {
	Log         Output
	Board       *health.Board
	Transcripts atomic.Bool
	// Stop ends the source, and waits for it. The end of the test does so too.
	Stop func()

	t        testing.TB
	mu       sync.Mutex
	messages []protocol.Message
	down     bool
}

// RunSource makes a source, and keeps it running as the daemon does.
func RunSource[T retry.Task](t testing.TB, create func(source.Host) T) (*SourceHost, T) {
	h := &SourceHost{t: t}
	h.Board = health.NewBoard(slog.New(slog.NewTextHandler(&h.Log, nil)))
	ctx, cancel := context.WithCancel(context.Background())
	host := source.Host{Transcripts: h.Transcripts.Load, Health: h.Board.Part("source"), Emit: func(message protocol.Message) {
		if ctx.Err() == nil {
			h.add(message)
		}
	}}
	task := create(host)
	var running sync.WaitGroup
	running.Go(func() { retry.Supervise(ctx, task, host.Health) })
	h.Stop = func() {
		cancel()
		running.Wait()
	}
	t.Cleanup(h.Stop)
	return h, task
}

// add passes over a repeated link-down, as the state machine does. A source sends one for each attempt that fails.
func (h *SourceHost) add(message protocol.Message) {
	h.mu.Lock()
	defer h.mu.Unlock()
	linkDown := len(message.Inputs) == 1 && message.Inputs[0].Kind == state.SetLink && !message.Inputs[0].On
	if !linkDown || !h.down {
		h.messages = append(h.messages, message)
	}
	h.down = linkDown || isGone(message)
}

func isGone(message protocol.Message) bool {
	return slices.ContainsFunc(message.Inputs, func(in state.Input) bool { return in.Kind == state.Gone })
}

// Messages returns all that was emitted so far.
func (h *SourceHost) Messages() []protocol.Message {
	h.mu.Lock()
	defer h.mu.Unlock()
	return slices.Clip(h.messages)
}

// Types returns the type of each message so far, or "gone" for one that says so.
func (h *SourceHost) Types() (types []string) {
	for _, message := range h.Messages() {
		if isGone(message) {
			message.Type = "gone"
		}
		types = append(types, message.Type)
	}
	return types
}

// Await waits until these are all the Types.
func (h *SourceHost) Await(types ...string) {
	h.t.Helper()
	Until(h.t, func() bool { return slices.Equal(h.Types(), types) },
		func() string { return fmt.Sprintf("for %v, and got %v", types, h.Types()) })
}

// AwaitProblem waits for the only problem to have this code, or with "" for there to be none.
func (h *SourceHost) AwaitProblem(code string) (found health.Problem) {
	h.t.Helper()
	Until(h.t, func() bool {
		found = health.Problem{}
		problems := h.Board.Problems()
		if len(problems) > 0 {
			found = problems[0]
		}
		return len(problems) <= 1 && found.Code == code
	}, func() string { return fmt.Sprintf("for %q, and got %v", code, h.Board.Problems()) })
	return found
}
