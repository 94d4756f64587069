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
	// maxOutput is how much memory all clients' backlogs may take.
	maxOutput = 2 << 20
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
	// stuck are those whose sockets are full, in the order in which they fell behind.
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
		o.drop(c, max(0, maxBacklog-1-len(line)))
	}
	o.change(c, func() { c.backlog.add(line) })
	if !c.pending {
		c.pending = true
		if o.ready = append(o.ready, c); len(o.ready) == 1 {
			go o.flush() // The caller has more lines to send, and the LEDs to light.
		}
	}
	if o.memory > maxOutput {
		o.makeRoom()
	}
}

// makeRoom writes what can be written, and then drops the backlogs of the clients that have been behind for longest.
func (o *output) makeRoom() {
	o.writeReady()
	for _, c := range o.stuck {
		if o.memory <= maxOutput*3/4 { // The margin keeps the next line from doing all this again.
			return
		}
		o.drop(c, 0)
	}
}

func (o *output) drop(c *Client, keep int) {
	o.change(c, func() { o.dropped += c.backlog.drop(keep) })
}

// change keeps the account of memory through a change to a backlog.
func (o *output) change(c *Client, change func()) {
	before := c.backlog.memory()
	change()
	if after := c.backlog.memory(); after != before {
		o.memory += after - before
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
	}
}

// discard leaves a client with nothing waiting for it.
func (o *output) discard(c *Client) {
	o.change(c, func() { c.backlog, c.pending = backlog{}, false })
	if c.drained != nil {
		o.stuck = slices.DeleteFunc(o.stuck, func(other *Client) bool { return other == c })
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
