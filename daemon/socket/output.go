package socket

import (
	"errors"
	"slices"
	"sync"
	"syscall"
	"time"
)

const (
	// maxBacklog is how many bytes may wait for one client. Beyond it, the oldest lines are dropped.
	maxBacklog = 1 << 20
	// maxOutput is how much memory all clients' backlogs may take. It has room for two full ones.
	maxOutput = 3 << 20
	// retryAfter is how many more bytes are queued for a stuck client before its socket is tried again.
	// In a flood the poller gets a turn only every 10 ms or so, which is too seldom for a client that keeps up.
	retryAfter = kernelBacklog / 2
)

// output writes to every client, within one budget. No write blocks.
type output struct {
	// freed is told of memory that is no longer needed.
	freed  func(bytes int)
	poller poller

	mu      sync.Mutex
	memory  int
	dropped uint64
	// ready are the clients with a backlog that has yet to be tried.
	ready []*Client
	// stuck are those whose sockets are full, beginning with the one that has read nothing for longest.
	stuck []*Client
}

func (o *output) send(c *Client, line []byte) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if c.Gone() {
		return
	}
	if c.backlog.lines.Len()+len(line) >= maxBacklog {
		o.writeReady() // Only a client whose socket is full may lose anything.
		o.change(c, func() { o.dropped += c.backlog.drop(max(0, maxBacklog-1-len(line))) })
	}
	o.change(c, func() { c.backlog.add(line) })
	if !c.pending {
		c.pending = true
		if o.ready = append(o.ready, c); len(o.ready) == 1 {
			go o.flush() // The caller has more lines to send, and the LEDs to light.
		}
	}
	if c.untried += len(line) + 1; c.untried >= retryAfter && c.drained != nil {
		o.write(c)
	}
	if o.memory > maxOutput {
		o.makeRoom()
	}
}

// makeRoom writes what can be written, and then drops the backlogs of the clients that have read nothing for longest.
func (o *output) makeRoom() {
	o.writeReady()
	for _, c := range o.stuck {
		if o.memory <= maxOutput*3/4 { // The margin keeps the next line from doing all this again.
			return
		}
		o.change(c, func() { o.dropped += c.backlog.giveWay() })
	}
}

// change keeps the account of memory through a change to a backlog.
func (o *output) change(c *Client, change func()) {
	before, buffer := c.backlog.memory(), c.backlog.lines.Cap()
	change()
	o.memory += c.backlog.memory() - before
	if c.backlog.lines.Cap() != buffer {
		o.freed(before)
	}
}

func (o *output) flush() {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.writeReady()
}

func (o *output) writeReady() {
	for _, c := range o.ready {
		o.write(c)
	}
	clear(o.ready)
	o.ready = o.ready[:0]
}

// resume writes more to a client, if it is stuck.
func (o *output) resume(id uint32) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if i := slices.IndexFunc(o.stuck, func(c *Client) bool { return c.ID == id }); i >= 0 {
		o.write(o.stuck[i])
	}
}

// write writes as much of a client's backlog as its socket takes.
func (o *output) write(c *Client) {
	var err error
	c.untried = 0
	before := c.backlog.lines.Len()
	_ = c.raw.Control(func(fd uintptr) { // A closed client has no use for its backlog.
		o.change(c, func() {
			err = c.backlog.writeTo(func(data []byte) (int, error) { return syscall.Write(int(fd), data) })
		})
		if errors.Is(err, syscall.EAGAIN) && c.drained == nil {
			o.stuck, c.drained = append(o.stuck, c), make(chan struct{})
			o.poller.add(fd, c.ID)
		}
	})
	// A client that cannot be written to may still be sending, so its reader decides when it has gone.
	if !errors.Is(err, syscall.EAGAIN) {
		o.discard(c)
	} else if c.backlog.lines.Len() < before {
		o.unlist(c)
		o.stuck = append(o.stuck, c)
	}
}

func (o *output) unlist(c *Client) {
	o.stuck = slices.DeleteFunc(o.stuck, func(other *Client) bool { return other == c })
}

// discard leaves a client with nothing waiting for it.
func (o *output) discard(c *Client) {
	o.change(c, func() { c.backlog, c.pending = backlog{}, false })
	if c.drained != nil {
		o.unlist(c)
		close(c.drained)
		c.drained = nil
	}
}

// finish writes a client's backlog until the deadline, and takes no more for it.
func (o *output) finish(c *Client, deadline time.Time) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.writeReady()
	if drained := c.drained; drained != nil {
		o.mu.Unlock()
		select {
		case <-drained:
		case <-time.After(time.Until(deadline)):
		}
		o.mu.Lock()
	}
	c.gone.Store(true)
	o.discard(c)
}
