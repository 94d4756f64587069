package socket

import (
	"context"
	"errors"
	"fmt"
	"net"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"agentd/internal/health"
	"agentd/protocol"
	"agentd/protocol/problem"
)

const (
	// MaxClients is how many connections may be open at once on a socket for apps.
	MaxClients = 1024
	// MaxMonitors and maxMonitorLine are the limits of the monitor socket, which more users may open.
	MaxMonitors    = 64
	maxMonitorLine = 16 << 10
)

// kernelBacklog is how much of a client's output its socket holds, which the kernel doubles. The default would be 200 MiB for all clients.
const kernelBacklog = 16 << 10

// Listener is one of the daemon's sockets.
type Listener struct {
	net.Listener
	// LevelsOnly marks the monitor socket.
	LevelsOnly bool
}

// kind is the clients of the sockets for apps, or of the monitor socket. They are counted apart, so that monitors cannot keep an app out.
type kind struct {
	maxClients, maxLine int
	health              health.Part
	// The server's lock guards the count.
	count int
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

// Server reads lines from every client into one channel, by turns.
type Server struct {
	lastID   atomic.Uint32
	arrivals chan Arrival
	// floodTurn is held by the one flooding client that may offer a line, and requestTurn by the one that may offer a costly request.
	floodTurn, requestTurn chan struct{}
	openRoom, wholeRoom    room
	output                 output
	apps, monitors         kind

	stopListening      context.CancelFunc
	listening, readers sync.WaitGroup

	mu       sync.Mutex
	clients  map[*Client]struct{}
	stopping bool
}

// Serve starts accepting clients. The listeners must be Unix stream sockets.
// Freed is told, on any goroutine, of memory that clients no longer need.
func Serve(listeners []Listener, board *health.Board, freed func(bytes int)) *Server {
	ctx, cancel := context.WithCancel(context.Background())
	s := &Server{
		arrivals: make(chan Arrival), floodTurn: make(chan struct{}, 1), requestTurn: make(chan struct{}, 1),
		openRoom: room{free: openPlaces}, wholeRoom: room{free: wholePlaces}, output: output{freed: freed, poller: newPoller()},
		apps:          kind{maxClients: MaxClients, maxLine: protocol.MaxLine, health: board.Part("socket.clients")},
		monitors:      kind{maxClients: MaxMonitors, maxLine: maxMonitorLine, health: board.Part("socket.monitors")},
		stopListening: cancel, clients: map[*Client]struct{}{},
	}
	if len(listeners) > 0 {
		go s.output.poller.run(s.output.resume)
	}
	for i, listener := range listeners {
		serve := func(l net.Listener) { s.readers.Go(func() { s.accept(Listener{l, listener.LevelsOnly}) }) }
		file := newSocketFile(listener.Listener, board.Part(fmt.Sprint("socket.file", i+1)), serve)
		serve(listener.Listener)
		s.listening.Go(func() { file.keep(ctx) })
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
func (s *Server) Dropped() uint64 {
	s.output.mu.Lock()
	defer s.output.mu.Unlock()
	return s.output.dropped
}

// Stop takes no more clients or lines. A client's next write fails, so it knows to send the line again.
func (s *Server) Stop() {
	s.stopListening()
	s.listening.Wait()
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
	s.output.poller.file.Close()
}

func (s *Server) accept(listener Listener) {
	kind := s.kind(listener.LevelsOnly)
	for order := new(succession); ; {
		conn, err := listener.Accept()
		if errors.Is(err, net.ErrClosed) {
			return
		}
		if err != nil {
			time.Sleep(100 * time.Millisecond) // out of descriptors, until some client leaves
			continue
		}
		client := &Client{ID: s.lastID.Add(1), LevelsOnly: listener.LevelsOnly, server: s, conn: conn.(*net.UnixConn)}
		client.raw, _ = client.conn.SyscallConn() // These two fail only if the connection is closed.
		_ = client.conn.SetWriteBuffer(kernelBacklog)
		if s.admit(client) {
			s.readers.Go((&input{client: client, server: s, maxLine: kind.maxLine, position: order.add(client)}).run)
			continue
		}
		fmt.Fprintf(conn, `{"error":"too many clients: the limit is %d"}`+"\n", kind.maxClients)
		conn.Close()
	}
}

func (s *Server) kind(levelsOnly bool) *kind {
	if levelsOnly {
		return &s.monitors
	}
	return &s.apps
}

func (s *Server) admit(client *Client) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	kind := s.kind(client.LevelsOnly)
	if kind.count >= kind.maxClients {
		kind.health.Fail(problem.TooManyClients.With(client.conn.LocalAddr().String(), strconv.Itoa(kind.maxClients)))
		return false
	}
	kind.count++
	s.clients[client] = struct{}{}
	if s.stopping {
		_ = client.conn.CloseRead()
	}
	return true
}

func (s *Server) forget(client *Client) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if _, known := s.clients[client]; !known {
		return
	}
	delete(s.clients, client)
	s.output.freed(clientMemory)
	// The problem stays a while longer than the limit, since `agentd status` needs a free place to see it.
	kind := s.kind(client.LevelsOnly)
	if kind.count--; kind.count == kind.maxClients*3/4 {
		kind.health.OK()
	}
}
