package socket

import (
	"errors"
	"fmt"
	"io"
	"net"
	"runtime"
	"sync"
	"sync/atomic"
	"time"

	"agentd/internal/lines"
	"agentd/source"
)

// MaxClients is how many connections may be open at once.
const MaxClients = 1024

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
	listener net.Listener
	arrivals chan Arrival
	readers  sync.WaitGroup
	dropped  atomic.Uint64

	mu       sync.Mutex
	clients  map[*Client]struct{}
	stopping bool
}

// Serve starts accepting clients. The listener must be a Unix stream socket.
func Serve(listener net.Listener) *Server {
	s := &Server{listener: listener, arrivals: make(chan Arrival, 16), clients: map[*Client]struct{}{}}
	s.readers.Go(s.accept)
	go func() {
		s.readers.Wait()
		close(s.arrivals)
	}()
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
	s.listener.Close()
	s.mu.Lock()
	defer s.mu.Unlock()
	s.stopping = true
	for client := range s.clients {
		_ = client.conn.CloseRead() // it fails only if the client is gone
	}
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

func (s *Server) accept() {
	for id := uint32(1); ; id++ {
		conn, err := s.listener.Accept()
		if errors.Is(err, net.ErrClosed) {
			return
		}
		if err != nil {
			time.Sleep(100 * time.Millisecond) // out of descriptors, until some client leaves
			continue
		}
		client := &Client{ID: id, server: s, conn: conn.(*net.UnixConn)}
		if s.admit(client) {
			s.readers.Go(func() { s.read(client) })
			continue
		}
		fmt.Fprintf(conn, `{"error":"too many clients: the limit is %d"}`+"\n", MaxClients)
		conn.Close()
	}
}

func (s *Server) admit(client *Client) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.clients) >= MaxClients {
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

func (s *Server) read(client *Client) {
	reader := lines.NewReader(client.conn, source.MaxLine)
	for {
		line, err := reader.Read()
		if _, tooLong := errors.AsType[lines.TooLongError](err); err != nil && !tooLong {
			s.arrivals <- Arrival{Client: client, Err: io.EOF}
			return
		}
		s.arrivals <- Arrival{Client: client, Number: reader.Number(), Line: line, Err: err}
		if reader.Rest().Buffered() == 0 {
			runtime.Gosched() // on one processor, the line would otherwise wait for the next read to find nothing
		}
	}
}
