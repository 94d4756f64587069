package socket

import "slices"

// Set is a set of clients, such as those that watch events. Clients that have gone drop out of it.
type Set []*Client

// Has reports whether the client is in the set.
func (s Set) Has(client *Client) bool { return slices.Contains(s, client) }

// Add puts a client in the set.
func (s *Set) Add(client *Client) {
	if !s.Has(client) {
		s.prune()
		*s = append(*s, client)
	}
}

// Len counts the clients that are still there.
func (s *Set) Len() int {
	s.prune()
	return len(*s)
}

func (s *Set) prune() { *s = slices.DeleteFunc(*s, (*Client).Gone) }

// Send queues a line for each client.
func (s *Set) Send(line []byte) {
	s.prune()
	for _, client := range *s {
		client.Send(line)
	}
}
