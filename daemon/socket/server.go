package socket

import (
	"errors"
	"fmt"
	"io"
	"net"
	"sync"
	"sync/atomic"
	"time"

	"agentd/internal/lines"
	"agentd/protocol"
)

const (
	// MaxClients is how many connections may be open at once on a socket for apps.
	MaxClients = 1024
	// MaxMonitors and maxMonitorLine are the limits of the monitor socket, which more users may open.
	MaxMonitors    = 64
	maxMonitorLine = 16 << 10
)

// Listener is one of the daemon's sockets.
type Listener struct {
	net.Listener
	// LevelsOnly marks the monitor socket.
	LevelsOnly bool
}

func (l Listener) limits() (clients, line int) {
	if l.LevelsOnly {
		return MaxMonitors, maxMonitorLine
	}
	return MaxClients, protocol.MaxLine
}

// Arrival is the next thing that a client did.
type Arrival struct {
	Client *Client
	// Number counts the client's lines from 1.
	Number uint64
	Line   string
	// Err is io.EOF once the client has sent its last line, or says why this line could not be read.
	// After io.EOF, the receiver calls Client.Finish.
	Err error
}

// Server reads lines from every client into one channel.
type Server struct {
	listeners []Listener
	lastID    atomic.Uint32
	arrivals  chan Arrival
	readers   sync.WaitGroup
	dropped   atomic.Uint64

	mu       sync.Mutex
	clients  map[*Client]struct{}
	stopping bool
}

// Serve starts accepting clients. The listeners must be Unix stream sockets.
func Serve(listeners []Listener) *Server {
	s := &Server{listeners: listeners, arrivals: make(chan Arrival, 16), clients: map[*Client]struct{}{}}
	for _, listener := range listeners {
		s.readers.Go(func() { s.accept(listener) })
	}
	return s
}

// Arrivals gives each client's lines in order. After Stop it gives what was already sent, and is then closed.
func (s *Server) Arrivals() <-chan Arrival { return s.arrivals }

// Clients is the number of open connections.
func (s *Server) Clients() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return len(s.clients)
}

// Dropped counts the lines that clients did not read in time.
func (s *Server) Dropped() uint64 { return s.dropped.Load() }

// Stop takes no more clients or lines. A client's next write fails, so it knows to send the line again.
func (s *Server) Stop() {
	for _, listener := range s.listeners {
		listener.Close()
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.stopping = true
	for client := range s.clients {
		_ = client.conn.CloseRead() // it fails only if the client is gone
	}
	go func() {
		s.readers.Wait()
		close(s.arrivals)
	}()
}

// Close hangs up on every client, after a moment to write out what is queued. Call it once Arrivals is closed.
func (s *Server) Close() {
	deadline := time.Now().Add(200 * time.Millisecond)
	s.mu.Lock()
	var closing sync.WaitGroup
	for client := range s.clients {
		closing.Go(func() { client.flushAndClose(deadline) })
	}
	s.mu.Unlock()
	closing.Wait()
}

func (s *Server) accept(listener Listener) {
	maxClients, maxLine := listener.limits()
	for {
		conn, err := listener.Accept()
		if errors.Is(err, net.ErrClosed) {
			return
		}
		if err != nil {
			time.Sleep(100 * time.Millisecond) // out of descriptors, until some client leaves
			continue
		}
		client := &Client{ID: s.lastID.Add(1), LevelsOnly: listener.LevelsOnly, server: s, conn: conn.(*net.UnixConn)}
		if s.admit(client, maxClients) {
			s.readers.Go(func() { s.read(client, maxLine) })
			continue
		}
		fmt.Fprintf(conn, `{"error":"too many clients: the limit is %d"}`+"\n", maxClients)
		conn.Close()
	}
}

func (s *Server) admit(client *Client, limit int) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	// The two kinds are counted apart, so that monitors cannot keep an app out.
	alike := 0
	for other := range s.clients {
		if other.LevelsOnly == client.LevelsOnly {
			alike++
		}
	}
	if alike >= limit {
		return false
	}
	s.clients[client] = struct{}{}
	if s.stopping {
		_ = client.conn.CloseRead()
	}
	return true
}

func (s *Server) forget(client *Client) {
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.clients, client)
}

func (s *Server) read(client *Client, maxLine int) {
	reader := lines.NewReader(client.conn, maxLine)
	for {
		line, err := reader.Read()
		if _, tooLong := errors.AsType[lines.TooLongError](err); err != nil && !tooLong {
			s.arrivals <- Arrival{Client: client, Err: io.EOF}
			return
		}
		s.arrivals <- Arrival{Client: client, Number: reader.Number(), Line: line, Err: err}
	}
}
