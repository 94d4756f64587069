package mqtt

import "time"

// SetWallClock replaces the clock that stamps a timer's end. Call it before Run.
func (p *Publisher) SetWallClock(wall func() time.Time) { p.timers.wall = wall }
