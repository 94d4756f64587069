package mqtt

import (
	"bytes"
	"slices"
	"sync"
	"time"

	"agentd/internal/wake"
	"agentd/protocol"
)

const (
	maxEventBytes  = 2 << 20
	maxSourceBytes = 512 << 10
	// maxChanges is how many changes of retained topics may wait before only the latest of a topic is kept.
	maxChanges = 16
	// maxUnacknowledged is how far ahead of the broker a session may run.
	maxUnacknowledged = 4096
	// maxBatch is how many messages go in one write.
	maxBatch = 256
)

// outbox is everything that the broker has yet to get. It outlives connections, and is safe for concurrent use.
type outbox struct {
	topics *topics
	opened time.Time
	// filled signals that there may be something to take.
	filled chan struct{}

	mu        sync.Mutex
	connected bool
	// latest has the current message of each retained topic, and changes those not yet taken.
	latest, changes []message
	events, sources queue
	// unconfirmed are the events that were taken, and that the broker has not acknowledged.
	unconfirmed            []entry
	published, connections uint64
}

func newOutbox(t *topics) *outbox {
	return &outbox{
		topics: t, opened: time.Now(), filled: make(chan struct{}, 1),
		events: queue{maxBytes: maxEventBytes}, sources: queue{maxBytes: maxSourceBytes},
	}
}

// retain makes payload the topic's value, unless it is already.
func (o *outbox) retain(topic string, payload []byte) {
	o.mu.Lock()
	defer o.mu.Unlock()
	m := retained(topic, payload)
	sameTopic := func(other message) bool { return other.topic == topic }
	switch i := slices.IndexFunc(o.latest, sameTopic); {
	case i < 0:
		o.latest = append(o.latest, m)
	case bytes.Equal(o.latest[i].payload, payload):
		return
	default:
		o.latest[i] = m
	}
	if !o.connected {
		return
	}
	if len(o.changes) >= maxChanges {
		o.changes = slices.DeleteFunc(o.changes, sameTopic)
	}
	o.changes = append(o.changes, m)
	wake.Signal(o.filled)
}

// addEvent reports whether the session needs the processor to keep up.
func (o *outbox) addEvent(payload []byte) (behind bool) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.add(&o.events, entry{payload: payload})
	return o.flooded() && len(o.unconfirmed) < maxUnacknowledged
}

func (o *outbox) addSource(name string, payload []byte) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.flooded() {
		o.sources.dropped++
		return
	}
	o.add(&o.sources, entry{name: name, payload: payload})
}

func (o *outbox) add(q *queue, e entry) {
	e.born = time.Since(o.opened)
	q.push(e)
	q.trim(e.born, o.connected)
	wake.Signal(o.filled)
}

// flooded is true while more events wait than any outage leaves.
func (o *outbox) flooded() bool { return len(o.events.entries) > maxInOutage+maxBatch }

// connect starts a connection's turn at the outbox.
func (o *outbox) connect() {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.connected = true
	o.connections++
}

// disconnect ends it. What the broker did not acknowledge will be sent again.
func (o *outbox) disconnect() {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.events.putBack(o.unconfirmed)
	o.connected, o.changes, o.unconfirmed = false, nil, nil
	o.trim()
}

// snapshot takes the current value of every retained topic, in place of the changes that led to it.
func (o *outbox) snapshot() []message {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.changes = nil
	return slices.Clone(o.latest)
}

// take appends what should be sent next, given how many acknowledgements the broker owes.
// The state goes before the events that changed it. Sources go last, and only while the broker keeps up.
func (o *outbox) take(batch []message, owed int) []message {
	o.mu.Lock()
	defer o.mu.Unlock()
	ahead := max(owed, len(o.unconfirmed))
	if ahead >= maxUnacknowledged {
		return batch
	}
	o.trim()
	batch, o.changes = append(batch, o.changes...), o.changes[:0]
	flooded := o.flooded()
	for len(batch) < maxBatch && len(o.events.entries) > 0 {
		event := o.events.pop()
		o.unconfirmed = append(o.unconfirmed, event)
		m := message{topic: o.topics.event, payload: event.payload, qos: 1}
		if flooded && len(batch) < maxBatch-1 {
			// The stream is in order, so the last event's acknowledgement vouches for the batch, at half the work.
			m.qos = 0
		}
		batch = append(batch, m)
	}
	for ahead+len(batch) < maxBatch && len(o.sources.entries) > 0 {
		source := o.sources.pop()
		batch = append(batch, message{topic: o.topics.source(source.name), payload: source.payload})
	}
	return batch
}

func (o *outbox) countPublished(messages int) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.published += uint64(messages)
}

// confirm forgets the oldest unconfirmed events.
func (o *outbox) confirm(events int) {
	o.mu.Lock()
	defer o.mu.Unlock()
	clear(o.unconfirmed[:events])
	if o.unconfirmed = o.unconfirmed[events:]; len(o.unconfirmed) == 0 {
		o.unconfirmed = nil // Let go of an array that a flood has grown.
	}
}

func (o *outbox) status() protocol.MQTTStatus {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.trim()
	return protocol.MQTTStatus{
		Connected: o.connected, Published: o.published, Reconnects: max(o.connections, 1) - 1,
		Dropped: o.events.dropped, DroppedSource: o.sources.dropped,
		Queued: len(o.events.entries) + len(o.unconfirmed),
	}
}

func (o *outbox) trim() {
	now := time.Since(o.opened)
	o.events.trim(now, o.connected)
	o.sources.trim(now, o.connected)
}

func retained(topic string, payload []byte) message {
	return message{topic: topic, payload: payload, qos: 1, retained: true}
}
