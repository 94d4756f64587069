package lva

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"sync"
	"time"

	"github.com/coder/websocket"

	"agentd/internal/retry"
	"agentd/protocol"
	"agentd/source"
	"agentd/state"
)

const (
	// quietLimit is how long the server may go without a ping before it gets one. It pings every 20 s,
	// so a healthy server costs no further wake-ups. One that exits is noticed at once.
	quietLimit = 23 * time.Second
	// answerWait bounds the handshake, a ping and a command.
	answerWait = 5 * time.Second
	// snapshotWait bounds the check of a disconnected.
	snapshotWait = 2 * time.Second
	// For as long as a restart may take, the server is dialled often. After that the daemon mostly sleeps.
	restartTime = time.Minute
	fastRetry   = 2 * time.Second
	slowRetry   = 15 * time.Second
	// maxCommands bounds the commands that wait to be written.
	maxCommands = 32
)

// Client is a retry.Task whose every attempt is one connection to the peripheral API.
type Client struct {
	cfg     Config
	host    source.Host
	http    *http.Client
	actions chan state.Action
	began   time.Time
	// lostAt is when the last connection that worked ended.
	lostAt time.Time

	mu      sync.Mutex // held through Emit, so that messages keep the decoder's order
	decoder decoder
	alarm   *time.Timer
}

// New takes a valid config, and does nothing until Run.
func New(cfg Config, host source.Host) *Client {
	c := &Client{cfg: cfg, host: host, http: directClient(), actions: make(chan state.Action, maxCommands), began: time.Now(), lostAt: time.Now()}
	c.alarm = time.AfterFunc(state.Never, c.expire)
	return c
}

// Command sends the action's command, in order. Without a connection it is dropped, since later it would come as a surprise.
func (c *Client) Command(action state.Action) {
	if !Takes(action) {
		return
	}
	select {
	case c.actions <- action:
	default: // nothing is taking them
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
	conn, err := dial(ctx, c.cfg, &websocket.DialOptions{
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
	for range len(c.actions) {
		<-c.actions // it came while there was no connection
	}

	ctx, end := context.WithCancelCause(ctx)
	var reader sync.WaitGroup
	reader.Go(func() { end(c.read(ctx, conn)) })
	end(c.write(ctx, conn, quiet.C))
	_ = conn.CloseNow() // ends the read, which has no deadline of its own
	reader.Wait()
	c.hangUp()
	return unreachable(c.cfg, context.Cause(ctx))
}

// read emits events until the connection fails.
func (c *Client) read(ctx context.Context, conn *websocket.Conn) error {
	began, heard := time.Now(), false
	for {
		_, text, err := conn.Read(context.Background())
		if err != nil {
			if heard && time.Since(began) > fastRetry {
				c.lostAt = time.Now()
			}
			return err
		}
		switch err := c.handleEvent(ctx, string(text)); {
		case err == nil:
			heard = true
		case !errors.Is(err, protocol.ErrUnknown):
			c.host.Health.Log.Warn("skipped an event", "error", err)
		}
	}
}

func (c *Client) handleEvent(ctx context.Context, text string) error {
	now := time.Since(c.began)
	e, unread := readEvent(text, c.host.Transcripts())
	if e.Type == "disconnected" {
		e.Data.HAConnected = c.askConnected(ctx)
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	message, err := c.decoder.decode(now, e)
	if err != nil {
		return cmp.Or(unread, err)
	}
	c.host.ReportListening(c.decoder.stuck)
	c.deliver(message)
	c.Command(c.decoder.followUp())
	return nil
}

// askConnected tells whether Home Assistant is connected, or gives nil. The assistant says disconnected when any
// of its clients leaves, and only a new connection gets a snapshot. Later events wait, so that they stay in order.
func (c *Client) askConnected(ctx context.Context) *bool {
	ctx, cancel := context.WithTimeout(ctx, snapshotWait)
	defer cancel()
	snapshot, err := fetchSnapshot(ctx, c.cfg, c.http)
	if err != nil {
		return nil
	}
	return snapshot.HAConnected
}

func (c *Client) expire() {
	c.mu.Lock()
	defer c.mu.Unlock()
	if now := time.Since(c.began); now >= c.decoder.deadline() {
		c.deliver(c.decoder.expire(now))
		c.host.ReportListening(c.decoder.stuck)
	}
}

// hangUp forgets the connection. Its timers go with it, since their ends would be missed.
func (c *Client) hangUp() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.decoder = decoder{}
	c.deliver(protocol.Message{Type: "lva.link", Inputs: []state.Input{{Kind: state.Gone}}})
}

func (c *Client) deliver(message protocol.Message) {
	c.host.Emit(message)
	source.Schedule(c.alarm, time.Since(c.began), c.decoder.deadline())
}

// write sends commands and pings until one fails or ctx ends.
func (c *Client) write(ctx context.Context, conn *websocket.Conn, pings <-chan time.Time) error {
	for {
		send := conn.Ping
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-pings:
		case action := <-c.actions:
			text := c.encode(action)
			send = func(ctx context.Context) error { return conn.Write(ctx, websocket.MessageText, text) }
		}
		bounded, cancel := context.WithTimeout(ctx, answerWait)
		err := send(bounded)
		cancel()
		if err != nil {
			return err
		}
	}
}

// encode tells the decoder of a command that is about to be written, and returns its text.
func (c *Client) encode(action state.Action) []byte {
	c.mu.Lock()
	defer c.mu.Unlock()
	name, message := c.decoder.command(time.Since(c.began), action)
	if len(message.Inputs) > 0 {
		c.deliver(message)
	}
	return fmt.Appendf(nil, `{"command":%q}`, name)
}
