package wake

import "time"

// Tick is the time between the frames of an animation, and between the polls that run beside one.
const Tick = time.Second / 30

// UntilTick is how long until the next multiple of Tick on the clock. All work that waits for it shares one wake-up.
func UntilTick() time.Duration {
	now := time.Now()
	return now.Truncate(Tick).Add(Tick).Sub(now)
}
