package lva

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"sync"
	"time"

	"github.com/coder/websocket"

	"agentd/internal/retry"
	"agentd/internal/wake"
	"agentd/protocol"
	"agentd/protocol/problem"
	"agentd/source"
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
	fastRetry   = 2 * time.Second
	slowRetry   = 15 * time.Second
)

// Client is a retry.Task whose every attempt is one connection to the peripheral API.
type Client struct {
	cfg        Config
	host       source.Host
	http       *http.Client
	interrupts chan struct{}
	// lostAt is when the last connection that worked ended.
	lostAt time.Time

	mu      sync.Mutex
	decoder decoder
}

// New takes a valid config, and does nothing until Run.
func New(cfg Config, host source.Host) *Client {
	return &Client{cfg: cfg, host: host, http: directClient(), interrupts: make(chan struct{}, 1), lostAt: time.Now()}
}

// Command sends stop_pipeline for an interrupt. Without a connection it is dropped, since it would stop some later reply.
func (c *Client) Command(action state.Action) {
	if action == state.AskInterrupt {
		wake.Signal(c.interrupts)
	}
}

// Policy spaces out the dials.
func (c *Client) Policy() retry.Policy {
	if time.Since(c.lostAt) > restartTime {
		return retry.Policy{Min: slowRetry, Max: slowRetry}
	}
	return retry.Policy{Min: 250 * time.Millisecond, Max: fastRetry}
}

// Run follows one connection to its end.
func (c *Client) Run(ctx context.Context) error {
	quiet := time.NewTicker(quietLimit)
	defer quiet.Stop()
	conn, err := dial(ctx, c.cfg.URL, &websocket.DialOptions{
		HTTPClient: c.http,
		OnPingReceived: func(context.Context, []byte) (answer bool) {
			quiet.Reset(quietLimit)
			return true
		},
	})
	if err != nil {
		c.host.Emit(protocol.Message{Type: "lva.link", Inputs: []state.Input{source.Lower(state.SetLink)}})
		return err
	}
	c.decoder = decoder{}
	select {
	case <-c.interrupts: // it came while there was no connection
	default:
	}

	ctx, end := context.WithCancelCause(ctx)
	var reader sync.WaitGroup
	reader.Go(func() { end(c.read(conn)) })
	end(c.write(ctx, conn, quiet.C))
	_ = conn.CloseNow() // ends the read, which has no deadline of its own
	reader.Wait()
	c.host.Emit(protocol.Message{Type: "lva.link", Inputs: []state.Input{{Kind: state.Gone}}})
	return problem.LVAUnreachable.With(c.cfg.URL, context.Cause(ctx).Error())
}

// read emits events until the connection fails.
func (c *Client) read(conn *websocket.Conn) error {
	began, heard := time.Now(), false
	for {
		_, text, err := conn.Read(context.Background())
		if err != nil {
			if heard && time.Since(began) > fastRetry {
				c.lostAt = time.Now()
			}
			return err
		}
		c.mu.Lock()
		c.decoder.transcripts = c.host.Transcripts()
		message, err := c.decoder.decode(time.Since(began), string(text))
		c.mu.Unlock()
		switch {
		case err == nil:
			heard = true
			c.host.Health.OK()
			c.host.Emit(message)
		case !errors.Is(err, protocol.ErrUnknown):
			c.host.Health.Log.Warn("skipped an event", "error", err)
		}
	}
}

// write sends commands and pings until one fails or ctx ends.
func (c *Client) write(ctx context.Context, conn *websocket.Conn, pings <-chan time.Time) error {
	for {
		send := conn.Ping
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-pings:
		case <-c.interrupts:
			send = func(ctx context.Context) error { return c.stopPipeline(ctx, conn) }
		}
		bounded, cancel := context.WithTimeout(ctx, answerWait)
		err := send(bounded)
		cancel()
		if err != nil {
			return fmt.Errorf("it stopped answering: %w", err)
		}
	}
}

func (c *Client) stopPipeline(ctx context.Context, conn *websocket.Conn) error {
	c.mu.Lock()
	c.decoder.stopRequested()
	c.mu.Unlock()
	return conn.Write(ctx, websocket.MessageText, []byte(`{"command":"stop_pipeline"}`))
}
