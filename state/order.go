package state

import "time"

const (
	// maxLatenessMS is the most that delivery delays an event. A stamp further back means that a clock was set.
	maxLatenessMS = 5 * 60 * 1000
	// maxLeapMS is how far a stamp may outrun the time that really passed and still be believed.
	maxLeapMS = 20 * 1000
	// backlogWindow is how close together the events that were held up in one stall arrive.
	backlogWindow = 500 * time.Millisecond
)

// sourceClock follows the source's stamps, to notice one that leaps ahead of the rest.
type sourceClock struct {
	stamp int64
	at    time.Duration
}

// doubts reports whether the stamp may be wrong: it is the first, or further on than the elapsed time explains.
func (c *sourceClock) doubts(now time.Duration, stamp int64) bool {
	doubted := c.stamp == 0 || stamp-c.stamp-(now-c.at).Milliseconds() > maxLeapMS
	c.stamp, c.at = stamp, now
	return doubted
}

// highWater orders the events of one flag.
type highWater struct {
	// believed is the newest stamp that older events are measured against.
	believed int64
	// doubted is a newer stamp that may be wild.
	doubted   int64
	doubtedAt time.Duration
}

// admit reports whether the stamp is in order, and if so remembers it.
func (h *highWater) admit(now time.Duration, stamp int64, clock *sourceClock) bool {
	if h.stale(now, stamp) {
		return false
	}
	if stamp != 0 {
		h.accept(now, stamp, clock.doubts(now, stamp))
	}
	return true
}

func (h *highWater) stale(now time.Duration, stamp int64) bool {
	// Stamps far apart that arrive together are a backlog. If time has passed between them, the later one was wild.
	window := int64(maxLeapMS)
	if now-h.doubtedAt < backlogWindow {
		window = maxLatenessMS
	}
	return behind(stamp, h.believed, maxLatenessMS) || behind(stamp, h.doubted, window)
}

func (h *highWater) accept(now time.Duration, stamp int64, doubted bool) {
	if !doubted {
		*h = highWater{believed: stamp}
		return
	}
	if h.doubted != 0 && h.doubted < stamp {
		h.believed = h.doubted // it was not too far ahead after all
	}
	h.doubted, h.doubtedAt = stamp, now
}

// behind reports whether stamp is older than mark, by no more than window. Unknown stamps have no order.
func behind(stamp, mark, window int64) bool {
	return stamp != 0 && mark != 0 && stamp < mark && uint64(mark-stamp) <= uint64(window)
}
