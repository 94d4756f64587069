package wyoming

import (
	"context"
	"errors"
	"net"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"agentd/internal/lines"
	"agentd/internal/retry"
	"agentd/protocol"
	"agentd/source"
	"agentd/state"
)

// maxConnections bounds the open connections. A satellite has one.
const maxConnections = 8

// Server is a retry.Task that listens for the events of one wyoming-satellite. It feeds one decoder from every connection.
// It sends no commands, because the satellite never reads from its connection.
type Server struct {
	cfg     Config
	host    source.Host
	began   time.Time
	readers sync.WaitGroup
	// stopAsked passes a timer_stop to the decoder, since Command must not wait for mu.
	stopAsked atomic.Bool

	mu      sync.Mutex // held through Emit, so that messages keep the decoder's order
	decoder decoder
	timer   *time.Timer
	peers   []*peer
}

// peer is a connection. Until it sends a satellite's event it may be a port probe, and is not the link.
type peer struct {
	net.Conn
	satellite bool
}

// New takes a valid config, and does nothing until Run.
func New(cfg Config, host source.Host) *Server {
	s := &Server{cfg: cfg, host: host, began: time.Now()}
	s.timer = time.AfterFunc(state.Never, s.expire)
	return s
}

// Policy spaces out the attempts to listen.
func (s *Server) Policy() retry.Policy {
	return retry.Policy{Min: 250 * time.Millisecond, Max: 5 * time.Second}
}

// Run listens until ctx ends or the listener fails, and then closes every connection.
func (s *Server) Run(ctx context.Context) error {
	listener, err := listen(ctx, s.cfg)
	if err != nil {
		return listenProblem(s.cfg, err)
	}
	defer s.closePeers()
	defer listener.Close()
	defer context.AfterFunc(ctx, func() { listener.Close() })()
	s.host.Health.OK()
	for {
		conn, err := listener.Accept()
		if err != nil {
			return listenProblem(s.cfg, err)
		}
		s.admit(&peer{Conn: conn})
	}
}

// Command only notes a timer_stop, which has ended the ring on the LEDs.
func (s *Server) Command(action state.Action) {
	if action == state.AskTimerStop {
		s.stopAsked.Store(true)
	}
}

// takeStop comes before each step of the decoder, so that a stop reaches only the bells that rang when it was asked for.
func (s *Server) takeStop() {
	if s.stopAsked.Swap(false) {
		s.decoder.timers.stop()
	}
}

// admit makes room by closing the oldest connection that has sent no event, so that idle connections can never lock the satellite out.
func (s *Server) admit(p *peer) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.peers) == maxConnections {
		i := slices.IndexFunc(s.peers, func(p *peer) bool { return !p.satellite })
		if i < 0 {
			p.Close()
			s.host.Health.Log.Warn("refused a connection: too many satellites send their events here")
			return
		}
		s.peers[i].Close()
		s.peers = slices.Delete(s.peers, i, i+1)
	}
	s.peers = append(s.peers, p)
	s.readers.Go(func() { s.read(p) })
}

func (s *Server) read(p *peer) {
	defer s.remove(p)
	if err := s.readFrames(p); errors.Is(err, errFraming) || errors.Is(err, errOtherProtocol) {
		s.host.Health.Log.Warn("closed a connection", "error", err)
	}
}

// readFrames returns why the connection cannot go on.
func (s *Server) readFrames(p *peer) error {
	reader := lines.NewReader(p, protocol.MaxLine)
	if err := checkOpening(reader.Rest()); err != nil {
		return err
	}
	for {
		switch f, err := readFrame(reader); {
		case err == nil:
			s.handleFrame(p, f)
		case errors.Is(err, errBadFrame):
			s.host.Health.Log.Warn("skipped an event", "error", err)
		default:
			return err
		}
	}
}

func (s *Server) handleFrame(p *peer, f frame) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.takeStop()
	s.decoder.transcripts = s.host.Transcripts()
	message, err := s.decoder.decode(time.Since(s.began), f)
	switch {
	case err == nil:
		p.satellite = true
		s.deliver(message)
	case !errors.Is(err, protocol.ErrUnknown):
		s.host.Health.Log.Warn("skipped an event", "error", err)
	}
}

// remove reports the satellite gone when its last connection closes. An old one may outlive the start of a new one.
func (s *Server) remove(gone *peer) {
	gone.Close()
	s.mu.Lock()
	defer s.mu.Unlock()
	s.peers = slices.DeleteFunc(s.peers, func(p *peer) bool { return p == gone })
	if gone.satellite && !slices.ContainsFunc(s.peers, func(p *peer) bool { return p.satellite }) {
		s.deliver(s.decoder.hangUp())
	}
}

func (s *Server) expire() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.takeStop()
	if now := time.Since(s.began); now >= s.decoder.deadline() {
		s.deliver(s.decoder.expire(now))
	}
}

func (s *Server) deliver(message protocol.Message) {
	s.host.Emit(message)
	s.host.ReportListening(s.decoder.turn.stuck)
	source.Schedule(s.timer, time.Since(s.began), s.decoder.deadline())
}

func (s *Server) closePeers() {
	s.mu.Lock()
	for _, p := range s.peers {
		p.Close()
	}
	s.mu.Unlock()
	s.readers.Wait()
}
