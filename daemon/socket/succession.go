package socket

// succession keeps the order of a script that connects once for each line, and hangs up without waiting for an answer.
// Its connections pile up while the daemon is starting or busy, and their readers would run in any order.
type succession struct {
	last *Client
	// after and done are those of the last client's position.
	after, done chan struct{}
}

// position is one client's position in a succession.
type position struct {
	// after is closed once this client may be read. It is nil if there is nothing to wait for.
	after <-chan struct{}
	// done is closed once later clients may be read, and is then set to nil.
	done chan struct{}
	read int
}

// add puts a new client behind the last one if that has hung up, and otherwise behind whatever that one waits for.
func (s *succession) add(client *Client) position {
	if s.last != nil && s.last.sentAll() {
		s.after = s.done
	}
	s.last, s.done = client, make(chan struct{})
	return position{after: s.after, done: s.done}
}

func (p *position) await() {
	if p.after != nil {
		<-p.after
	}
}

// count takes the size of a read. No one waits for a client that has sent enough to need a room, or to be a flood.
func (p *position) count(bytes int) {
	if p.read = min(p.read+bytes, shortLine); p.read == shortLine {
		p.release()
	}
}

func (p *position) release() {
	if p.done != nil {
		close(p.done)
		p.done = nil
	}
}
