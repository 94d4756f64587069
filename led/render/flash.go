package render

import "time"

const (
	// flashTime is about how long an error shows. It is rounded up to whole periods of the error's look.
	flashTime = 800 * time.Millisecond
	// flashRest follows each flash, so that a stream of errors cannot hide the state.
	flashRest = time.Second
	// flashPause is how long a new state shows before the flash that it interrupted.
	flashPause = 300 * time.Millisecond
)

// flash is when an error shows.
type flash struct {
	from, until time.Duration
	postponed   bool
}

func (f *flash) start(now, period time.Duration) {
	if f.until > 0 && now < f.until+flashRest {
		return
	}
	*f = flash{from: now, until: now + (flashTime+period-1)/period*period}
}

// postpone lets a new state show at once. The flash comes back after the first such state, but not a second.
func (f *flash) postpone(now time.Duration) {
	switch {
	case now >= f.until:
	case f.postponed:
		f.from, f.until = now, now
	default:
		from := now + flashPause
		*f = flash{from: from, until: from + f.until - f.from, postponed: true}
	}
}
