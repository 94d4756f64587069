// Package retry keeps a task running: it reports each failure, and spaces out the attempts.
package retry

import (
	"context"
	"errors"
	"math/rand/v2"
	"time"

	"agentd/internal/health"
)

// Task is work that should go on for as long as the program does.
type Task interface {
	// Run makes one attempt, and returns why it ended, or nil to be run again at once.
	// It calls OK on its health.Part as soon as it works, and returns promptly when ctx ends.
	Run(ctx context.Context) error
	// Policy is asked after each failure.
	Policy() Policy
}

// Policy says how far apart attempts begin. That doubles from Min to Max, and starts over after an attempt that outlasted Max.
type Policy struct {
	Min, Max time.Duration
	// Wake, if it is not nil, ends a wait early and starts over.
	Wake <-chan struct{}
}

// After marks a failure that needs a wait of its own, in place of the Policy's.
func After(wait time.Duration, err error) error { return delayed{err, wait} }

type delayed struct {
	error
	wait time.Duration
}

func (d delayed) Unwrap() error { return d.error }

// Expected marks a failure that is no problem, such as the absence of something optional. It is retried all the same.
func Expected(err error) error { return expected{err} }

type expected struct{ error }

// Supervise runs the task until ctx ends, and then clears the part's problems.
func Supervise(ctx context.Context, task Task, part health.Part) {
	defer part.Retire()
	var spacing time.Duration
	for {
		began := time.Now()
		err := task.Run(ctx)
		if ctx.Err() != nil {
			return
		}
		if err == nil {
			spacing = 0
			continue
		}
		if _, ok := errors.AsType[expected](err); ok {
			part.OK()
		} else {
			part.Fail(err)
		}

		policy, lasted := task.Policy(), time.Since(began)
		if lasted > policy.Max {
			spacing = 0
		}
		spacing = min(max(2*spacing, policy.Min), policy.Max)
		// Taking up to a quarter off at random keeps devices that failed together from retrying together.
		wait := spacing - rand.N(spacing/4+1) - lasted
		if own, ok := errors.AsType[delayed](err); ok {
			wait = own.wait
		}
		select {
		case <-ctx.Done():
			return
		case <-policy.Wake:
			spacing = 0
		case <-time.After(wait):
		}
	}
}

// Sleep waits for d, and reports false if ctx ended first.
func Sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(d):
		return true
	}
}
