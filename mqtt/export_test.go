package mqtt

import (
	"context"
	"time"
)

// SetWallClock replaces the clock that stamps a timer's end. Call it before Run.
func (p *Publisher) SetWallClock(wall func() time.Time) { p.timers.wall = wall }

// ClearLeftovers does what a new connection would, and returns when that is done.
func (p *Publisher) ClearLeftovers(ctx context.Context) { p.clearLeftovers(ctx) }
