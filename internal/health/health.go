// Package health collects what is wrong with the daemon's parts, for the journal, status and doctor.
//
//	part := board.Part("mqtt")
//	part.Fail(problem.BrokerRefused.With(address))
//	part.OK()
package health

import (
	"log/slog"
	"slices"
	"strings"
	"sync"
	"time"

	"agentd/internal/logging"
	"agentd/internal/wake"
)

// Board holds at most one current problem for each part. It is safe for concurrent use.
type Board struct {
	log     *slog.Logger
	changed chan struct{}

	mu       sync.Mutex
	problems []Problem
}

// NewBoard returns a board that logs each problem once when it appears, and once when it passes.
func NewBoard(log *slog.Logger) *Board {
	return &Board{log: log, changed: make(chan struct{}, 1)}
}

// Problems lists the current problems, by part.
func (b *Board) Problems() []Problem {
	b.mu.Lock()
	defer b.mu.Unlock()
	return append([]Problem{}, b.problems...)
}

// Changed signals one reader that Problems has changed.
func (b *Board) Changed() <-chan struct{} { return b.changed }

// Part returns the handle through which one part reports. Each has allowances of its own in the log,
// so that a noisy part hides neither its own problems nor another's.
func (b *Board) Part(name string) Part {
	log := b.log.With("part", name)
	return Part{Log: logging.Limit(log, 10, time.Minute), problemLog: logging.Limit(log, 20, 10*time.Second), board: b, name: name}
}

// Part is one part's place on the Board.
type Part struct {
	// Log is for what is no lasting problem, such as a bad message. It passes ten lines, and then one a minute.
	Log        *slog.Logger
	problemLog *slog.Logger
	board      *Board
	name       string
}

// Fail makes err the part's problem. Repeating a code updates the message without logging again.
func (p Part) Fail(err error) {
	problem := AsProblem(err)
	problem.Part = p.name
	if p.set(&problem) {
		p.problemLog.Warn(problem.Error(), "code", problem.Code)
	}
}

// OK clears the part's problem.
func (p Part) OK() {
	if p.set(nil) {
		p.problemLog.Info("working again")
	}
}

// Retire clears the problem of a part that has stopped, without calling that a recovery.
func (p Part) Retire() { p.set(nil) }

func (p Part) set(problem *Problem) (changed bool) {
	b := p.board
	b.mu.Lock()
	defer b.mu.Unlock()
	i, found := slices.BinarySearchFunc(b.problems, p.name, func(have Problem, name string) int {
		return strings.Compare(have.Part, name)
	})
	switch {
	case found && problem == nil:
		b.problems, changed = slices.Delete(b.problems, i, i+1), true
	case found:
		b.problems[i], changed = *problem, b.problems[i].Code != problem.Code
	case problem != nil:
		b.problems, changed = slices.Insert(b.problems, i, *problem), true
	}
	if changed {
		wake.Signal(b.changed)
	}
	return changed
}
