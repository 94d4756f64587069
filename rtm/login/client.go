package login

import (
	"cmp"
	"context"
	"errors"
	"strings"
	"sync"

	"agentd/internal/health"
	"agentd/internal/setting"
	"agentd/internal/wake"
	"agentd/protocol"
)

// Client is agentd's own RTM login, held by a supervised agentd-rtm. It is a protocol.Live, and safe for concurrent use.
type Client struct {
	cfg         Config
	transcripts bool
	part        health.Part
	timing      timing
	interrupts  chan struct{}
	newToken    chan struct{}

	mu      sync.Mutex
	wanted  Session
	abandon context.CancelFunc // ends the pursuit of the session that was wanted before
	status  protocol.LoginStatus
}

// New returns a client that joins the config's channel, if it has one, once it runs.
func New(cfg Config, transcripts bool, part health.Part) *Client {
	c := &Client{
		cfg:         cfg,
		transcripts: transcripts,
		part:        part,
		timing:      defaultTiming,
		interrupts:  make(chan struct{}, 1),
		newToken:    make(chan struct{}, 1),
		abandon:     func() {},
	}
	c.want(Session{Channel: cfg.Channel, UserID: cfg.UserID, AgentID: cfg.AgentID})
	return c
}

// Join moves to another session. It checks the session and returns at once; Status shows what follows.
// Joining the connected session again only hands over its token, for a renewal at the next quiet moment.
func (c *Client) Join(session Session) error {
	session = Session{
		Channel: strings.Clone(cmp.Or(session.Channel, c.cfg.Channel)),
		UserID:  strings.Clone(cmp.Or(session.UserID, c.cfg.UserID)),
		AgentID: strings.Clone(cmp.Or(session.AgentID, c.cfg.AgentID)),
		Token:   strings.Clone(strings.TrimSpace(session.Token)),
	}
	switch {
	case !c.cfg.LogsIn():
		return errors.New("agentd has no RTM login; set sources.rtm.library and app_id")
	case session.Channel == "":
		return setting.Errorf("channel", "missing; give the agent's RTC channel")
	case session.UserID == "":
		return setting.Errorf("user_id", "missing; give one here or in sources.rtm.user_id")
	case session.Token != "" && !isToken(session.Token):
		return setting.Errorf("token", "not a token; give the RTM token alone, of at most %d characters", maxToken)
	}
	if err := session.checkNames(); err != nil {
		return err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	same := session.withToken(c.wanted.Token) == c.wanted
	switch {
	case session == c.wanted && c.status.Phase == protocol.Connecting:
	case same && c.status.Phase == protocol.Connected:
		c.wanted = session
		wake.Signal(c.newToken)
	default:
		c.want(session)
	}
	return nil
}

func (s Session) withToken(token string) Session {
	s.Token = token
	return s
}

// Leave logs out until the next Join. It returns at once.
func (c *Client) Leave() {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.wanted.Channel != "" {
		c.want(Session{UserID: c.cfg.UserID, AgentID: c.cfg.AgentID})
	}
}

// want needs the lock.
func (c *Client) want(session Session) {
	c.abandon()
	c.wanted = session
	c.status.Channel, c.status.UserID, c.status.AgentID = session.Channel, session.UserID, session.AgentID
	c.status.Phase = protocol.Connecting
	if session.Channel == "" {
		c.status.Phase = protocol.Waiting
	}
}

// Interrupt asks the agent to stop talking. It does nothing unless connected.
func (c *Client) Interrupt() {
	if c.Status().Phase == protocol.Connected {
		wake.Signal(c.interrupts)
	}
}

// Status describes the client now.
func (c *Client) Status() protocol.LoginStatus {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.status
}

// pursue returns the wanted session, and a context that ends when another is wanted.
func (c *Client) pursue(ctx context.Context) (context.Context, Session) {
	c.mu.Lock()
	defer c.mu.Unlock()
	ctx, c.abandon = context.WithCancel(ctx)
	return ctx, c.wanted
}

// freshToken gets a token for the session, which a later Join may have handed over.
func (c *Client) freshToken(ctx context.Context) (string, error) {
	c.mu.Lock()
	session := c.wanted
	c.mu.Unlock()
	return c.cfg.token(ctx, session)
}

// update changes the status, unless ctx shows that the caller's session is no longer the wanted one.
func (c *Client) update(ctx context.Context, change func(*protocol.LoginStatus)) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if ctx.Err() == nil {
		change(&c.status)
	}
}
