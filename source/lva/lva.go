package lva

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"sync"
	"time"

	"github.com/coder/websocket"

	"agentd/internal/backoff"
	"agentd/internal/health"
	"agentd/internal/wake"
	"agentd/protocol"
	"agentd/state"
)

const (
	// quietLimit is how long the server may go without a ping before it gets one. It pings every 20 s,
	// so a healthy server costs no further wake-ups. One that exits is noticed at once.
	quietLimit = 23 * time.Second
	// answerWait bounds the handshake, a ping and a command.
	answerWait = 5 * time.Second
	// For as long as a restart may take, the server is dialled often. After that the daemon mostly sleeps.
	restartTime = time.Minute
	eagerRetry  = 2 * time.Second
	lazyRetry   = 15 * time.Second
)

// LVA follows linux-voice-assistant through its peripheral API.
type LVA struct {
	cfg         Config
	transcripts bool
	part        health.Part
	complaints  *slog.Logger
	interrupts  chan struct{}
	// client goes straight to the server, whatever proxy the environment names.
	client *http.Client
}

// New takes a valid config, and does nothing until Run. Transcripts lets what people say into the echo.
func New(cfg Config, transcripts bool, part health.Part) *LVA {
	return &LVA{
		cfg: cfg, transcripts: transcripts, part: part,
		complaints: complaints(part), interrupts: make(chan struct{}, 1), client: directClient(),
	}
}

// Interrupt sends stop_pipeline. Without a connection it is dropped, since it would stop some later reply.
func (l *LVA) Interrupt() {
	wake.Signal(l.interrupts)
}

// Run dials the server until ctx ends.
func (l *LVA) Run(ctx context.Context, emit func(protocol.Message)) {
	retry := backoff.Backoff{Min: 250 * time.Millisecond, Max: eagerRetry}
	lostAt := time.Now()
	for announced := false; ; announced = true {
		began := time.Now()
		heard, err := l.follow(ctx, emit)
		if ctx.Err() != nil {
			return
		}
		l.part.Fail(l.cfg.problem(err))
		if heard || !announced {
			emit(protocol.Message{Type: "lva.link", Inputs: []state.Input{lower(state.SetLink)}})
		}
		if heard && time.Since(began) > eagerRetry {
			lostAt, retry.Max = time.Now(), eagerRetry
			retry.Reset()
		} else if time.Since(lostAt) > restartTime {
			retry.Max = lazyRetry
		}
		if !retry.Wait(ctx) {
			return
		}
	}
}

// follow runs one connection to its end, and reports whether any event came over it.
func (l *LVA) follow(ctx context.Context, emit func(protocol.Message)) (heard bool, err error) {
	quiet := time.NewTicker(quietLimit)
	defer quiet.Stop()
	conn, err := l.cfg.dial(ctx, &websocket.DialOptions{
		HTTPClient: l.client,
		OnPingReceived: func(context.Context, []byte) (answer bool) {
			quiet.Reset(quietLimit)
			return true
		},
	})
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
		end(session.write(ctx, quiet.C, l.interrupts))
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
		case !errors.Is(err, protocol.ErrUnknown):
			l.complaints.Warn("skipped an event", "error", err)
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

func (s *lvaSession) decode(text string) (protocol.Message, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.decoder.decode(time.Since(s.began), text)
}

// write sends commands and pings until one fails.
func (s *lvaSession) write(ctx context.Context, pings <-chan time.Time, interrupts <-chan struct{}) error {
	for {
		send := s.ping
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-pings:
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
