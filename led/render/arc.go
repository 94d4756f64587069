package render

import (
	"time"
)

// arcSteps is how many lengths an arc on count LEDs can have. The last LED of an arc has only a few levels,
// since each one costs a timer a wake-up.
func arcSteps(count int) int { return choose(count == 1, 8, 4*count) }

// arc is the lit part of the LEDs, in steps. The zero value is no arc, which leaves every LED to the pattern.
type arc struct{ lit, steps int }

// shareArc shows a share from 0 to 1. It is never empty, so that 0% can be seen, and is full only at 100%.
func shareArc(share float32, count int) arc {
	steps := arcSteps(count)
	return arc{lit: min(max(int(share*float32(steps)+0.001), 1), steps), steps: steps}
}

// timerArc shows the time left, and returns how long that picture lasts while the timer runs. It is never empty.
func timerArc(left, total time.Duration, count int) (arc, time.Duration) {
	steps := arcSteps(count)
	each := max(total/time.Duration(steps), 1)
	lit := int(min((left-1)/each+1, time.Duration(steps)))
	if lit <= 1 {
		return arc{lit: 1, steps: steps}, Never
	}
	return arc{lit: lit, steps: steps}, left - time.Duration(lit-1)*each
}

// level is that of LED i of count, from 0 to 1.
func (a arc) level(i, count int) float32 {
	if a.steps == 0 {
		return 1
	}
	part := min(float32(a.lit*count-i*a.steps)/float32(a.steps), 1)
	if part <= 0 || i < 0 {
		return 0
	}
	// The lowest step must still be seen in daylight.
	return 0.2 + 0.8*part
}
