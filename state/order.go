package state

import (
	"hash/maphash"
	"time"
)

const (
	// rememberedIDs is how many event ids are kept to recognise repeats.
	rememberedIDs = 512
	// maxLatenessMS is the most that delivery delays an event. A stamp further back means that a clock was set.
	maxLatenessMS = 5 * 60 * 1000
	// maxLeapMS is how far a stamp may outrun the time that really passed and still be believed.
	maxLeapMS = 20 * 1000
)

// recentIDs remembers the last event ids by hash, so that their length costs no memory.
type recentIDs struct {
	seed   maphash.Seed
	hashes [rememberedIDs]uint64
	next   int
}

// repeated reports whether id was seen before, and remembers it.
func (r *recentIDs) repeated(id string) bool {
	if id == "" {
		return false
	}
	hash := maphash.String(r.seed, id)
	for _, seen := range &r.hashes {
		if seen == hash {
			return true
		}
	}
	r.hashes[r.next] = hash
	r.next = (r.next + 1) % rememberedIDs
	return false
}

// sourceClock follows the source's stamps, to notice one that leaps ahead of the rest.
type sourceClock struct {
	stamp int64
	at    time.Duration
}

// leaps reports whether stamp is further on than the elapsed time explains.
func (c *sourceClock) leaps(now time.Duration, stamp int64) bool {
	leapt := c.stamp != 0 && stamp-c.stamp-(now-c.at).Milliseconds() > maxLeapMS
	c.stamp, c.at = stamp, now
	return leapt
}

// highWater orders the events of one flag.
type highWater struct {
	// believed is the newest stamp that older events are measured against.
	believed int64
	// leapt is a newer stamp that may be wild. It makes events stale only if they are close behind it.
	leapt int64
}

func (h highWater) stale(stamp int64) bool {
	return behind(stamp, h.believed, maxLatenessMS) || behind(stamp, h.leapt, maxLeapMS)
}

func (h *highWater) accept(stamp int64, leapt bool) {
	if leapt {
		h.leapt = stamp
	} else {
		*h = highWater{believed: stamp}
	}
}

// behind reports whether stamp is older than mark, by no more than window. Unknown stamps have no order.
func behind(stamp, mark, window int64) bool {
	return stamp != 0 && mark != 0 && stamp < mark && uint64(mark-stamp) <= uint64(window)
}
