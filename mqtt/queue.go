package mqtt

import "time"

const (
	// maxAge keeps a late "speaking started" from setting off automations.
	maxAge = 30 * time.Second
	// maxInOutage is how many messages a queue holds while there is no broker.
	maxInOutage = 1000
	// entryOverhead is about what an entry takes beside its payload.
	entryOverhead = 64
)

// entry is a message that is not retained.
type entry struct {
	// name is the type of a source's message. An event has none.
	name    string
	payload []byte
	added   time.Time
}

func (e entry) size() int { return len(e.payload) + entryOverhead }

// queue holds entries in order. Past a bound, it drops the oldest and counts them.
type queue struct {
	maxBytes int
	entries  []entry
	bytes    int
	dropped  uint64
}

func (q *queue) push(e entry) {
	e.added = time.Now()
	q.entries = append(q.entries, e)
	q.bytes += e.size()
}

func (q *queue) pop() entry {
	e := shift(&q.entries)
	q.bytes -= e.size()
	return e
}

// putBack returns entries to the front, and takes over their slice.
func (q *queue) putBack(entries []entry) {
	for _, e := range entries {
		q.bytes += e.size()
	}
	q.entries = append(entries, q.entries...)
}

func (q *queue) trim(outage bool) {
	for len(q.entries) > 0 && (q.bytes > q.maxBytes || time.Since(q.entries[0].added) > maxAge || outage && len(q.entries) > maxInOutage) {
		q.pop()
		q.dropped++
	}
}

// shift removes the first item. It lets go of that item's memory, and in the end of an array that a flood has grown.
func shift[T any](items *[]T) T {
	first := (*items)[0]
	clear((*items)[:1])
	if *items = (*items)[1:]; len(*items) == 0 {
		*items = nil
	}
	return first
}
