package socket

import (
	"net"
	"slices"
	"sync"
	"time"
)

// room is a number of places for long lines, which all clients share.
type room struct {
	// flooders lets one flooding client wait at a time, so that any other client is never far from the front.
	flooders sync.Mutex

	mu      sync.Mutex
	free    int
	waiting []waiter
	// bestNext alternates between the newest waiter of the highest rank and the oldest of all.
	// A client then need not wait for a crowd of hoarders, and yet everyone gets in.
	bestNext bool
	// overdue are the connections that keep a place only while no other wants it, the earliest first.
	overdue []net.Conn
}

type waiter struct {
	rank    int
	entered chan struct{}
}

// tryEnter takes a place if one is free.
func (r *room) tryEnter() bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.free == 0 {
		return false
	}
	r.free--
	return true
}

// enter waits for a place. If a connection is overdue, it ends that one's read.
func (r *room) enter(rank int, flooding bool) {
	if flooding {
		r.flooders.Lock()
		defer r.flooders.Unlock()
	}
	r.mu.Lock()
	if r.free > 0 {
		r.free--
		r.mu.Unlock()
		return
	}
	entered := make(chan struct{})
	r.waiting = append(r.waiting, waiter{rank, entered})
	if len(r.overdue) > 0 {
		_ = r.overdue[0].SetReadDeadline(time.Now()) // It fails only if closed, which ends the read too.
		r.overdue = slices.Delete(r.overdue, 0, 1)
	}
	r.mu.Unlock()
	<-entered
}

// overstay reports whether a connection that has run out of time may keep its place for now.
func (r *room) overstay(conn net.Conn) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	if len(r.waiting) > 0 {
		return false
	}
	r.overdue = append(r.overdue, conn)
	_ = conn.SetReadDeadline(time.Time{})
	return true
}

// setDeadline gives a connection a new read deadline, and so it is no longer overdue.
func (r *room) setDeadline(conn net.Conn, deadline time.Time) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.overdue = slices.DeleteFunc(r.overdue, func(other net.Conn) bool { return other == conn })
	_ = conn.SetReadDeadline(deadline)
}

func (r *room) leave() {
	r.mu.Lock()
	defer r.mu.Unlock()
	if len(r.waiting) == 0 {
		r.free++
		return
	}
	next := 0
	r.bestNext = !r.bestNext
	for i, w := range r.waiting {
		if r.bestNext && w.rank >= r.waiting[next].rank {
			next = i
		}
	}
	close(r.waiting[next].entered)
	r.waiting = slices.Delete(r.waiting, next, next+1)
}
