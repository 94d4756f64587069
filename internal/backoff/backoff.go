// Package backoff spaces out retries.
package backoff

import (
	"context"
	"math/rand/v2"
	"time"
)

// Backoff doubles its delay from Min to Max.
type Backoff struct {
	Min, Max time.Duration
	delay    time.Duration
}

// Wait sleeps for the next delay, and reports false if ctx ended first.
// It takes up to a quarter off at random, so that devices that failed together do not retry together.
func (b *Backoff) Wait(ctx context.Context) bool {
	b.delay = min(max(2*b.delay, b.Min), b.Max)
	return Sleep(ctx, b.delay-rand.N(b.delay/4+1))
}

// Reset starts again from Min.
func (b *Backoff) Reset() { b.delay = 0 }

// Sleep waits for d, and reports false if ctx ended first.
func Sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(d):
		return true
	}
}
