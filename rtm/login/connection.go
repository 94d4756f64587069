package login

import (
	"context"
	"encoding/json"
	"errors"
	"time"

	"agentd/protocol"
	"agentd/protocol/problem"
	"agentd/rtm"
	"agentd/rtm/bridge"
	"agentd/state"
)

type timeouts struct {
	// subscribe is how long the library has to subscribe, at first and after it lost its connection.
	subscribe time.Duration
	// A bridge that was silent for pingAfter is pinged, and has pongWithin to answer.
	pingAfter, pongWithin time.Duration
}

var defaultTimeouts = timeouts{subscribe: 30 * time.Second, pingAfter: 20 * time.Second, pongWithin: 5 * time.Second}

// connection is one login by one bridge process.
type connection struct {
	client  *Client
	process *process
	join    bridge.Request
	decoder *rtm.Decoder

	subscribed  bool
	giveUp      *time.Timer // runs while there is no subscription
	renewal     renewal
	lastMessage time.Time
}

type fetchedToken struct {
	token string
	err   error
}

// run returns either a newer token to log in with, or why the login ended.
func (c *connection) run(ctx context.Context) (newer string, err error) {
	c.client.update(ctx, func(status *protocol.LoginStatus) {
		status.Phase, status.Version, status.BridgePID = protocol.Connecting, c.process.version, c.process.cmd.Process.Pid
	})
	defer c.client.update(context.WithoutCancel(ctx), func(status *protocol.LoginStatus) { status.BridgePID = 0 })
	c.process.send(c.join)
	timeouts := c.client.timeouts
	c.renewal = newRenewal(time.Now(), c.join.Token)
	c.giveUp = time.NewTimer(timeouts.subscribe)
	silence, pinged := time.NewTimer(timeouts.pingAfter), false
	renew := time.NewTimer(0)
	fetched, fetching := make(chan fetchedToken, 1), false

	for {
		newToken := c.client.newToken
		if fetching {
			renew.Stop()
			newToken = nil // the fetch may be too early for it, so it is taken afterwards
		} else {
			renew.Reset(c.untilRenewal())
		}
		select {
		case <-ctx.Done():
			return "", ctx.Err()
		case line, open := <-c.process.lines:
			if !open {
				return "", c.process.crash()
			}
			if err := c.handleLine(ctx, line); err != nil {
				return "", err
			}
			silence.Reset(timeouts.pingAfter)
			pinged = false
		case <-silence.C:
			if pinged {
				return "", problem.BridgeFrozen
			}
			c.process.send(bridge.Request{Request: bridge.Ping})
			silence.Reset(timeouts.pongWithin)
			pinged = true
		case <-c.giveUp.C:
			return "", problem.RTMUnreachable.With("it did not answer in time")
		case <-c.client.interrupts:
			c.interrupt()
		case <-newToken:
			c.renewal.earliest = time.Now()
		case <-renew.C:
			fetching = true
			go func() {
				token, err := c.client.freshToken(ctx)
				fetched <- fetchedToken{token, err}
			}()
		case result := <-fetched:
			fetching = false
			if result.token == "" || result.token == c.join.Token {
				c.keepToken(result.err)
			} else if c.untilRenewal() <= 0 { // unless a turn began during the fetch
				return result.token, nil
			}
		}
	}
}

func (c *connection) untilRenewal() time.Duration {
	return time.Until(c.renewal.due(c.decoder.Busy(), c.lastMessage))
}

// keepToken carries on with the old token, which works until it expires.
func (c *connection) keepToken(fetchErr error) {
	now, health := time.Now(), c.client.host.Health
	c.renewal.postpone(now)
	switch {
	case fetchErr != nil:
		health.Fail(fetchErr)
	case c.renewal.expiring(now):
		health.Fail(problem.RTMTokenExpiring)
	case c.subscribed:
		health.OK()
	}
}

func (c *connection) interrupt() {
	if agent := c.decoder.Agent(); agent != "" {
		c.process.send(bridge.Request{Request: bridge.Interrupt, AgentID: agent})
	} else {
		c.client.host.Health.Log.Warn("cannot interrupt: no agent has published its state yet, and no agent_id is set")
	}
}

// handleLine takes a bridge.Envelope or a bridge.Report, and returns an error if the login is over.
func (c *connection) handleLine(ctx context.Context, text string) error {
	line, err := protocol.Parse(text)
	if err == nil && !line.Has("channelName") {
		var report bridge.Report
		if err = json.Unmarshal([]byte(text), &report); err == nil {
			return c.handleReport(ctx, report)
		}
	}
	var message protocol.Message
	if err == nil {
		c.decoder.Transcripts = c.client.host.Transcripts()
		message, err = c.decoder.Decode(time.Since(c.client.began), line)
	}
	c.client.update(ctx, func(status *protocol.LoginStatus) {
		switch {
		case err == nil:
			status.Accepted++
			status.AgentID = c.decoder.Agent()
			if len(message.Inputs) > 0 {
				c.client.heardAgents.add(status.AgentID)
			}
		case errors.Is(err, protocol.ErrUnknown):
			status.Unknown++
		default:
			status.Rejected++
			status.LastRejection = err.Error()
		}
	})
	if message.Type != "" {
		c.lastMessage = time.Now()
		c.client.host.Emit(message)
	}
	return nil
}

func (c *connection) handleReport(ctx context.Context, report bridge.Report) error {
	switch report.Type {
	case bridge.Failed:
		return explain(report.Payload)
	case bridge.Undelivered:
		c.client.host.Health.Log.Warn("the interrupt did not reach the agent", "cause", describe(report.Payload))
	case bridge.Link:
		c.setSubscribed(ctx, report.Payload.Value)
	}
	return nil
}

func (c *connection) setSubscribed(ctx context.Context, subscribed bool) {
	if subscribed {
		c.giveUp.Stop()
		c.client.host.Health.OK()
		c.client.update(ctx, func(status *protocol.LoginStatus) { status.Phase = protocol.Connected; status.Logins++ })
	} else {
		if c.subscribed {
			c.giveUp.Reset(c.client.timeouts.subscribe)
		}
		c.client.host.Health.Fail(problem.RTMDisconnected)
		c.client.update(ctx, func(status *protocol.LoginStatus) { status.Phase = protocol.Connecting })
	}
	c.subscribed = subscribed
	c.decoder.Reset()
	c.client.emit("rtm.link", state.Input{Kind: state.SetLink, On: subscribed})
}
