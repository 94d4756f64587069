package mqtt

import (
	"bytes"
	"slices"
	"sync"
	"sync/atomic"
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
	// maxBatch is how many messages are taken before the retained topics get their next turn.
	maxBatch = 256
	// A broker is catching up while more than catchUpEvents wait for it, and one has moved within catchUpTime.
	catchUpEvents, catchUpTime = 1024, time.Second
)

// outbox is everything that the broker has yet to get. It outlives connections, and is safe for concurrent use.
type outbox struct {
	topics topics
	// filled signals that there may be something to take.
	filled    chan struct{}
	published atomic.Uint64

	mu sync.Mutex
	// Neither is set until the first attempt has a result, so that a reload is not taken for an outage.
	connected, outage bool
	connections       uint64
	// latest has the current message of each retained topic, and changes those not yet taken.
	latest, changes []message
	events, sources queue
	// unacknowledged are the events that were taken, and that the broker may not have.
	unacknowledged []entry
	// movedAt is when an event was last taken or acknowledged.
	movedAt time.Time
}

func newOutbox(t topics) *outbox {
	return &outbox{
		topics: t, filled: make(chan struct{}, 1),
		events: queue{maxBytes: maxEventBytes}, sources: queue{maxBytes: maxSourceBytes},
	}
}

// retain makes payload the topic's value, unless it is already.
func (o *outbox) retain(topic string, payload []byte) { o.update(retained(topic, payload)) }

// update is retain for any message. Each connection sends the latest again, whether or not the broker keeps it.
func (o *outbox) update(m message) {
	o.mu.Lock()
	defer o.mu.Unlock()
	sameTopic := func(other message) bool { return other.topic == m.topic }
	switch i := slices.IndexFunc(o.latest, sameTopic); {
	case i < 0:
		o.latest = append(o.latest, m)
	case bytes.Equal(o.latest[i].payload, m.payload):
		return
	default:
		o.latest[i] = m
	}
	if len(o.changes) >= maxChanges {
		o.changes = slices.DeleteFunc(o.changes, sameTopic)
	}
	o.changes = append(o.changes, m)
	wake.Signal(o.filled)
}

// add puts e in one of the outbox's two queues.
func (o *outbox) add(q *queue, e entry) {
	o.mu.Lock()
	defer o.mu.Unlock()
	q.push(e)
	q.trim(o.outage)
	wake.Signal(o.filled)
}

func (o *outbox) connect() {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.connected, o.outage = true, false
	o.connections++
}

// disconnect follows every attempt. What the broker did not acknowledge will be sent again.
func (o *outbox) disconnect() {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.events.putBack(o.unacknowledged)
	o.connected, o.outage, o.unacknowledged = false, true, nil
	o.trim()
}

// snapshot takes the current value of every retained topic, in place of the changes that led to it.
func (o *outbox) snapshot() []message {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.changes = nil
	wake.Signal(o.filled)
	return slices.Clone(o.latest)
}

// take returns what should be sent next, given how many acknowledgements the broker owes.
// The state goes before the events that changed it. Sources go last, and only while the broker keeps up.
func (o *outbox) take(owed int) (batch []message) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if owed >= maxUnacknowledged {
		return nil
	}
	o.trim()
	batch, o.changes = o.changes, nil
	for len(batch) < maxBatch && len(o.events.entries) > 0 {
		event := o.events.pop()
		o.unacknowledged, o.movedAt = append(o.unacknowledged, event), time.Now()
		batch = append(batch, message{topic: o.topics.Event, payload: event.payload, qos: 1})
	}
	for owed+len(batch) < maxBatch && len(o.sources.entries) > 0 {
		source := o.sources.pop()
		batch = append(batch, message{topic: o.topics.source(source.name), payload: source.payload})
	}
	if len(batch) > 0 {
		wake.Signal(o.filled) // There may be more.
	}
	return batch
}

// acknowledge forgets the oldest event that was taken.
func (o *outbox) acknowledge() {
	o.mu.Lock()
	defer o.mu.Unlock()
	shift(&o.unacknowledged)
	o.movedAt = time.Now()
}

func (o *outbox) catchingUp() bool {
	o.mu.Lock()
	defer o.mu.Unlock()
	waiting := len(o.events.entries) + len(o.unacknowledged)
	// Before anything has been sent, it is agentd that is behind, and not the broker.
	return o.connected && waiting > catchUpEvents && (len(o.unacknowledged) == 0 || time.Since(o.movedAt) < catchUpTime)
}

func (o *outbox) status() protocol.MQTTStatus {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.trim()
	return protocol.MQTTStatus{
		Connected: o.connected, Published: o.published.Load(), Reconnects: max(o.connections, 1) - 1,
		Dropped: o.events.dropped, DroppedSource: o.sources.dropped,
		Queued: len(o.events.entries) + len(o.unacknowledged),
	}
}

func (o *outbox) trim() {
	o.events.trim(o.outage)
	o.sources.trim(o.outage)
}
