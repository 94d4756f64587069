package satellite

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"sync"
	"time"

	"github.com/coder/websocket"

	"agentd/health"
	"agentd/internal/backoff"
	"agentd/source"
	"agentd/state"
)

const (
	// pingInterval is long, because an idle daemon should sleep. A server that exits is noticed at once.
	pingInterval = 15 * time.Second
	// answerWait bounds the handshake, a ping and a command.
	answerWait = 5 * time.Second
)

// LVA follows linux-voice-assistant through its peripheral API.
type LVA struct {
	cfg         LVAConfig
	transcripts bool
	part        health.Part
	complaints  *complaints
	interrupts  chan struct{}
	// client goes straight to the server, whatever proxy the environment names.
	client *http.Client
}

// NewLVA takes a valid config, and does nothing until Run. Transcripts lets what people say into the echo.
func NewLVA(cfg LVAConfig, transcripts bool, part health.Part) *LVA {
	return &LVA{
		cfg: cfg, transcripts: transcripts, part: part,
		complaints: newComplaints(part.Log), interrupts: make(chan struct{}, 1), client: directClient(),
	}
}

// Interrupt sends stop_pipeline. Without a connection it is dropped, since it would stop some later reply.
func (l *LVA) Interrupt() {
	select {
	case l.interrupts <- struct{}{}:
	default:
	}
}

// Run dials the server until ctx ends.
func (l *LVA) Run(ctx context.Context, emit func(source.Message)) {
	retry := backoff.Backoff{Min: 250 * time.Millisecond, Max: 5 * time.Second}
	for announced := false; ; announced = true {
		began := time.Now()
		heard, err := l.follow(ctx, emit)
		if ctx.Err() != nil {
			return
		}
		l.part.Fail(l.cfg.problem(err))
		if heard || !announced {
			emit(source.Message{Type: "lva.link", Inputs: []state.Input{lower(state.SetLink)}})
		}
		if heard && time.Since(began) > retry.Max {
			retry.Reset()
		}
		if !retry.Wait(ctx) {
			return
		}
	}
}

// follow runs one connection to its end, and reports whether any event came over it.
func (l *LVA) follow(ctx context.Context, emit func(source.Message)) (heard bool, err error) {
	conn, err := l.cfg.dial(ctx, l.client)
	if err != nil {
		return false, err
	}
	select {
	case <-l.interrupts:
	default:
	}
	session := lvaSession{conn: conn, began: time.Now(), decoder: lvaDecoder{transcripts: l.transcripts}}
	ctx, end := context.WithCancelCause(ctx)
	var writer sync.WaitGroup
	defer writer.Wait()
	writer.Go(func() {
		end(session.write(ctx, l.interrupts))
		_ = conn.CloseNow() // ends the read below, which has no deadline of its own
	})
	for {
		_, text, err := conn.Read(context.Background())
		if err != nil {
			end(err)
			return heard, context.Cause(ctx)
		}
		switch message, err := session.decode(string(text)); {
		case err == nil:
			if !heard {
				l.part.OK()
			}
			heard = true
			emit(message)
		case !errors.Is(err, source.ErrUnknown):
			l.complaints.add("skipped an event", err)
		}
	}
}

// lvaSession is one connection.
type lvaSession struct {
	conn  *websocket.Conn
	began time.Time

	mu      sync.Mutex
	decoder lvaDecoder
}

func (s *lvaSession) decode(text string) (source.Message, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.decoder.decode(time.Since(s.began), text)
}

// write sends commands and pings until one fails.
func (s *lvaSession) write(ctx context.Context, interrupts <-chan struct{}) error {
	pings := time.NewTicker(pingInterval)
	defer pings.Stop()
	for {
		send := s.ping
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-pings.C:
		case <-interrupts:
			send = s.stopPipeline
		}
		bounded, cancel := context.WithTimeout(ctx, answerWait)
		err := send(bounded)
		cancel()
		if err != nil {
			return err
		}
	}
}

func (s *lvaSession) ping(ctx context.Context) error {
	if err := s.conn.Ping(ctx); err != nil {
		return fmt.Errorf("it stopped answering: %w", err)
	}
	return nil
}

func (s *lvaSession) stopPipeline(ctx context.Context) error {
	s.mu.Lock()
	s.decoder.stopRequested()
	s.mu.Unlock()
	return s.conn.Write(ctx, websocket.MessageText, []byte(`{"command":"stop_pipeline"}`))
}
