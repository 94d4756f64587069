package login

import (
	"cmp"
	"context"
	"errors"
	"sync"
	"time"

	"golang.org/x/time/rate"

	"agentd/internal/retry"
	"agentd/internal/setting"
	"agentd/internal/wake"
	"agentd/protocol"
	"agentd/protocol/problem"
	"agentd/rtm"
	"agentd/source"
	"agentd/state"
)

// The wait after another client took the user id. It doubles each time, so two devices with one id swap ever more seldom.
const (
	minKickedOutWait = 10 * time.Minute
	maxKickedOutWait = 2 * time.Hour
)

// Each login starts a process, may fetch a token, and counts against Agora's limits. So after a burst they are spaced out.
// Joins are never refused for that: those that come during a wait replace one another, and the last one logs in.
const (
	loginBurst    = 5
	loginInterval = 2 * time.Second
)

// Client is a retry.Task whose every attempt is one login, by one agentd-rtm process, with one token.
// Join, Leave, NoteAgent, Command and Status are safe to call while it runs.
type Client struct {
	cfg        Config
	host       source.Host
	policy     retry.Policy
	timeouts   timeouts
	began      time.Time
	interrupts chan struct{}
	newToken   chan struct{}
	// logins spaces out logins and looks for a newer token. probes spaces out the trials of the library, so that a Leave delays no Join.
	logins, probes *rate.Limiter
	// loggedOut is set if the last attempt ended a login on purpose, and so reported no lost link.
	loggedOut bool

	mu      sync.Mutex
	session Session
	history *history
	status  protocol.LoginStatus
	// The agents that socket clients named are kept apart, so that they cannot push out those that this login heard.
	namedAgents, heardAgents agentIDs
	// endAttempt and endWait stop whatever is under way when the session changes.
	endAttempt context.CancelFunc
	endWait    chan struct{}
}

// history is what the attempts at one session share. Only Run uses it.
type history struct {
	decoder       rtm.Decoder
	renewedToken  string
	kickedOutWait time.Duration
}

// New returns a client that joins the config's channel, if it has one, once it runs.
func New(cfg Config, host source.Host) *Client {
	c := &Client{
		cfg:        cfg,
		host:       host,
		policy:     retry.Policy{Min: 500 * time.Millisecond, Max: 30 * time.Second},
		timeouts:   defaultTimeouts,
		began:      time.Now(),
		interrupts: make(chan struct{}, 1),
		newToken:   make(chan struct{}, 1),
		logins:     rate.NewLimiter(rate.Every(loginInterval), loginBurst),
		probes:     rate.NewLimiter(rate.Every(loginInterval), loginBurst),
		endAttempt: func() {},
	}
	c.setSession(Session{Channel: cfg.Channel, UserID: cfg.UserID, AgentID: cfg.AgentID})
	return c
}

// Join moves to another session. It checks the session and returns at once; Status shows what follows.
// Joining the connected session again only hands over its token, for a renewal at the next quiet moment.
func (c *Client) Join(session Session) error {
	session, err := c.cfg.complete(session)
	if err != nil {
		return err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.isAgent(session) {
		return setting.Errorf("user_id", "an agent's id, so logging in would throw the agent out; choose another")
	}
	c.namedAgents.add(session.AgentID)
	current := c.session
	current.Token = session.Token
	switch {
	case session == c.session && c.status.Phase == protocol.Connecting:
	case session == current && c.status.Phase == protocol.Connected:
		c.session = session
		wake.Signal(c.newToken)
	default:
		c.setSession(session)
	}
	return nil
}

// NoteAgent tells of an agent that was heard elsewhere, so that no Join takes its user id.
func (c *Client) NoteAgent(id string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.namedAgents.add(id)
}

// Leave logs out until the next Join. It returns at once.
func (c *Client) Leave() {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.session.Channel != "" {
		c.setSession(Session{UserID: c.cfg.UserID, AgentID: c.cfg.AgentID})
	}
}

// setSession needs the lock.
func (c *Client) setSession(session Session) {
	c.endAttempt()
	wake.Signal(c.endWait)
	c.session, c.history = session, &history{decoder: rtm.Decoder{AgentID: session.AgentID}}
	c.status.Channel, c.status.UserID, c.status.AgentID = session.Channel, session.UserID, session.AgentID
	c.status.Phase = protocol.Connecting
	if session.Channel == "" {
		c.status.Phase = protocol.Waiting
	}
}

// Command asks the agent to stop talking, which is the only action that it can take. It does nothing unless connected.
func (c *Client) Command(action state.Action) {
	if action == state.AskInterrupt && c.Status().Phase == protocol.Connected {
		wake.Signal(c.interrupts)
	}
}

// Status describes the client now.
func (c *Client) Status() protocol.LoginStatus {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.status
}

// Policy lets Join and Leave end the wait after a failure.
func (c *Client) Policy() retry.Policy {
	return retry.Policy{Min: c.policy.Min, Max: c.policy.Max, Wake: c.endWait}
}

// Run holds one login. It returns nil when there is another session, or a newer token, to log in with.
func (c *Client) Run(ctx context.Context) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	c.mu.Lock()
	session, history := c.session, c.history
	c.endAttempt, c.endWait = cancel, make(chan struct{}, 1)
	c.mu.Unlock()

	if session.Channel == "" {
		c.loggedOut = false
		return c.standBy(ctx)
	}
	if c.loggedOut {
		// Messages are lost between two logins, so a flag that fell meanwhile would stay raised.
		c.emit("rtm.clear", state.Input{Kind: state.Clear})
	}
	err := c.logIn(ctx, session, history)
	c.loggedOut = err == nil || ctx.Err() != nil
	if c.loggedOut {
		return nil
	}
	c.update(ctx, func(status *protocol.LoginStatus) { status.Phase = protocol.Retrying; status.Failures++ })
	c.emit("rtm.link", source.Lower(state.SetLink))
	if errors.Is(err, problem.RTMUserIDInUse) {
		history.kickedOutWait = min(max(2*history.kickedOutWait, minKickedOutWait), maxKickedOutWait)
		return retry.After(history.kickedOutWait, err)
	}
	return err
}

// standBy waits for a channel. It tries the library first, so that a fault shows before the first conversation.
func (c *Client) standBy(ctx context.Context) error {
	c.emit("rtm.link", state.Input{Kind: state.ReleaseLink})
	if !awaitTurn(ctx, c.probes) {
		return nil
	}
	version, err := libraryVersion(ctx, c.cfg.Library)
	if ctx.Err() != nil {
		return nil
	}
	if err != nil {
		return err
	}
	c.update(ctx, func(status *protocol.LoginStatus) { status.Version = version })
	c.host.Health.OK()
	<-ctx.Done()
	return nil
}

func (c *Client) logIn(ctx context.Context, session Session, history *history) error {
	if !awaitTurn(ctx, c.logins) {
		return ctx.Err()
	}
	session.Token = cmp.Or(history.renewedToken, session.Token)
	history.renewedToken = ""
	// The library comes first, since no token helps without it.
	process, err := startBridge(ctx, c.cfg.Library)
	if err != nil {
		return err
	}
	defer process.stop()
	join, err := c.cfg.joinRequest(ctx, session)
	if err != nil {
		return err
	}
	conn := connection{client: c, process: process, join: join, decoder: &history.decoder}
	history.renewedToken, err = conn.run(ctx)
	return err
}

// freshToken gets a token for the session, which a later Join may have handed over.
func (c *Client) freshToken(ctx context.Context) (string, error) {
	if !awaitTurn(ctx, c.logins) {
		return "", ctx.Err()
	}
	c.mu.Lock()
	session := c.session
	c.mu.Unlock()
	return readToken(ctx, c.cfg, session)
}

// awaitTurn reports false if ctx ended first, in which case the turn goes to whoever asks next.
func awaitTurn(ctx context.Context, limiter *rate.Limiter) bool {
	turn := limiter.Reserve()
	if !retry.Sleep(ctx, turn.Delay()) {
		turn.Cancel()
		return false
	}
	return true
}

// update changes the status, unless ctx shows that the session has changed since the attempt began.
func (c *Client) update(ctx context.Context, change func(*protocol.LoginStatus)) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if ctx.Err() == nil {
		change(&c.status)
	}
}

func (c *Client) emit(messageType string, input state.Input) {
	c.host.Emit(protocol.Message{Type: messageType, Inputs: []state.Input{input}})
}
