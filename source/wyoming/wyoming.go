package wyoming

import (
	"context"
	"errors"
	"log/slog"
	"net"
	"slices"
	"sync"
	"time"

	"agentd/internal/backoff"
	"agentd/internal/health"
	"agentd/internal/lines"
	"agentd/protocol"
	"agentd/state"
)

// maxConnections bounds the open connections. A satellite has one.
const maxConnections = 8

// Wyoming listens for the events of one wyoming-satellite.
type Wyoming struct {
	cfg         Config
	transcripts bool
	part        health.Part
}

// New takes a valid config, and does nothing until Run. Transcripts lets what people say into the echo.
func New(cfg Config, transcripts bool, part health.Part) *Wyoming {
	return &Wyoming{cfg: cfg, transcripts: transcripts, part: part}
}

// Interrupt does nothing: the satellite never reads from this connection.
func (w *Wyoming) Interrupt() {}

// Run listens until ctx ends, and keeps trying while it cannot.
func (w *Wyoming) Run(ctx context.Context, emit func(protocol.Message)) {
	server := newWyomingServer(ctx, w.transcripts, w.part, emit)
	defer server.close()
	retry := backoff.Backoff{Min: 250 * time.Millisecond, Max: 5 * time.Second}
	for {
		listener, err := w.cfg.listen(ctx)
		if err == nil {
			w.part.OK()
			err = server.serve(listener)
		}
		if ctx.Err() != nil {
			return
		}
		w.part.Fail(w.cfg.problem(err))
		if !retry.Wait(ctx) {
			return
		}
	}
}

// wyomingServer feeds one decoder from every connection.
type wyomingServer struct {
	ctx        context.Context
	emit       func(protocol.Message)
	complaints *slog.Logger
	began      time.Time
	readers    sync.WaitGroup

	mu      sync.Mutex // held through emit, so that messages keep the decoder's order
	decoder wyomingDecoder
	timer   *time.Timer
	peers   []*peer
}

// peer is a connection. Until it sends a satellite's event it may be a port probe, and is not the link.
type peer struct {
	net.Conn
	satellite bool
}

func newWyomingServer(ctx context.Context, transcripts bool, part health.Part, emit func(protocol.Message)) *wyomingServer {
	s := &wyomingServer{ctx: ctx, emit: emit, complaints: complaints(part), began: time.Now()}
	s.decoder.transcripts = transcripts
	s.timer = time.AfterFunc(state.Never, s.expire)
	return s
}

func (s *wyomingServer) serve(listener net.Listener) error {
	defer listener.Close()
	defer context.AfterFunc(s.ctx, func() { listener.Close() })()
	for {
		conn, err := listener.Accept()
		if err != nil {
			return err
		}
		s.admit(&peer{Conn: conn})
	}
}

// admit makes room by closing the oldest stranger, so that idle connections can never lock the satellite out.
func (s *wyomingServer) admit(p *peer) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.peers) == maxConnections {
		i := slices.IndexFunc(s.peers, func(p *peer) bool { return !p.satellite })
		if i < 0 {
			p.Close()
			s.complaints.Warn("refused a connection: too many satellites send their events here")
			return
		}
		s.peers[i].Close()
		s.peers = slices.Delete(s.peers, i, i+1)
	}
	s.peers = append(s.peers, p)
	s.readers.Go(func() { s.read(p) })
}

func (s *wyomingServer) read(p *peer) {
	defer s.dismiss(p)
	reader := lines.NewReader(p, protocol.MaxLine)
	for {
		f, err := readFrame(reader)
		switch {
		case err == nil:
			s.take(p, f)
		case errors.Is(err, errBadFrame):
			s.complaints.Warn("skipped an event", "error", err)
		case errors.Is(err, errFraming):
			s.complaints.Warn("closed a connection", "error", err)
			return
		default:
			return
		}
	}
}

func (s *wyomingServer) take(p *peer, f frame) {
	s.mu.Lock()
	defer s.mu.Unlock()
	message, err := s.decoder.decode(time.Since(s.began), f)
	switch {
	case err == nil:
		p.satellite = true
		s.deliver(message)
	case !errors.Is(err, protocol.ErrUnknown):
		s.complaints.Warn("skipped an event", "error", err)
	}
}

// dismiss loses the link with the satellite's last connection: its old one may outlive the start of its new one.
func (s *wyomingServer) dismiss(gone *peer) {
	gone.Close()
	s.mu.Lock()
	defer s.mu.Unlock()
	s.peers = slices.DeleteFunc(s.peers, func(p *peer) bool { return p == gone })
	if gone.satellite && !slices.ContainsFunc(s.peers, func(p *peer) bool { return p.satellite }) {
		s.deliver(s.decoder.hangUp())
	}
}

func (s *wyomingServer) expire() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if now := time.Since(s.began); now >= s.decoder.deadline() {
		s.deliver(s.decoder.expire(now))
	}
}

func (s *wyomingServer) deliver(message protocol.Message) {
	if s.ctx.Err() != nil {
		return
	}
	s.emit(message)
	if deadline := s.decoder.deadline(); deadline == state.Never {
		s.timer.Stop()
	} else {
		s.timer.Reset(deadline - time.Since(s.began))
	}
}

// close follows the end of ctx.
func (s *wyomingServer) close() {
	s.mu.Lock()
	s.timer.Stop()
	for _, p := range s.peers {
		p.Close()
	}
	s.mu.Unlock()
	s.readers.Wait()
}
