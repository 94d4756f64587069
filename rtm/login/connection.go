package login

import (
	"context"
	"encoding/json"
	"errors"
	"time"

	"agentd/protocol"
	"agentd/rtm"
	"agentd/rtm/bridge"
)

// connection follows one bridge process, which is one login with one token.
type connection struct {
	*supervisor
	process *process
	session Session
	decoder *rtm.Decoder

	unlinked    *time.Timer // runs while there is no subscription
	renewal     renewal
	lastMessage time.Time
}

type fetchedToken struct {
	token string
	err   error
}

// run returns either a newer token to log in with, or why the login ended.
func (l *connection) run(ctx context.Context, license string) (newer string, err error) {
	l.update(ctx, func(status *protocol.LoginStatus) {
		status.Phase, status.Version, status.BridgePID = protocol.Connecting, l.process.version, l.process.cmd.Process.Pid
	})
	defer l.update(context.WithoutCancel(ctx), func(status *protocol.LoginStatus) { status.BridgePID = 0 })
	l.process.send(bridge.Request{
		Request: bridge.Join, AppID: l.cfg.AppID, License: license,
		UserID: l.session.UserID, Channel: l.session.Channel, Token: l.session.Token,
	})
	l.renewal = newRenewal(time.Now(), l.session.Token)
	l.unlinked = time.NewTimer(l.timing.login)
	silence, pinged := time.NewTimer(l.timing.pingAfter), false
	renew := time.NewTimer(0)
	fetched, fetching := make(chan fetchedToken, 1), false

	for {
		if fetching {
			renew.Stop()
		} else {
			renew.Reset(l.untilRenewal())
		}
		select {
		case <-ctx.Done():
			return "", ctx.Err()
		case line, open := <-l.process.lines:
			if !open {
				return "", l.process.crash()
			}
			if err := l.take(ctx, line); err != nil {
				return "", err
			}
			silence.Reset(l.timing.pingAfter)
			pinged = false
		case <-silence.C:
			if pinged {
				return "", errFrozen
			}
			l.process.send(bridge.Request{Request: bridge.Ping})
			silence.Reset(l.timing.pongWithin)
			pinged = true
		case <-l.unlinked.C:
			return "", errUnreachable
		case <-l.interrupts:
			l.interrupt()
		case <-l.newToken:
			l.renewal.earliest = time.Now()
		case <-renew.C:
			fetching = true
			go func() {
				token, err := l.freshToken(ctx)
				fetched <- fetchedToken{token, err}
			}()
		case result := <-fetched:
			fetching = false
			if result.token == "" || result.token == l.session.Token {
				l.keepToken(result.err)
			} else if l.untilRenewal() <= 0 { // unless a turn began during the fetch
				return result.token, nil
			}
		}
	}
}

func (l *connection) untilRenewal() time.Duration {
	busy := l.decoder.Busy()
	return time.Until(l.renewal.due(busy, l.lastMessage))
}

// keepToken carries on with the old token, which works until it expires.
func (l *connection) keepToken(fetchErr error) {
	now := time.Now()
	l.renewal.postpone(now)
	switch {
	case fetchErr != nil:
		l.part.Fail(fetchErr)
	case l.renewal.expiring(now):
		l.part.Fail(errExpiring)
	case !l.linkDown:
		l.part.OK()
	}
}

func (l *connection) interrupt() {
	if agent := l.decoder.Agent(); agent != "" {
		l.process.send(bridge.Request{Request: bridge.Interrupt, AgentID: agent})
	} else {
		l.part.Log.Warn("cannot interrupt: no agent has published its state yet, and no agent_id is set")
	}
}

// take handles one of the bridge's lines, and returns an error if the login is over.
func (l *connection) take(ctx context.Context, text string) error {
	line, err := protocol.Parse(text)
	if err == nil && !line.Has("channelName") {
		var report bridge.Report
		if err = json.Unmarshal([]byte(text), &report); err == nil {
			return l.takeReport(ctx, report)
		}
	}
	var message protocol.Message
	if err == nil {
		message, err = l.decoder.Decode(time.Since(l.began), line)
	}
	l.update(ctx, func(status *protocol.LoginStatus) {
		switch {
		case err == nil:
			status.Accepted++
			status.AgentID = l.decoder.Agent()
		case errors.Is(err, protocol.ErrUnknown):
			status.Unknown++
		default:
			status.Rejected++
			status.LastRejection = err.Error()
		}
	})
	if message.Type != "" {
		l.lastMessage = time.Now()
		l.emit(message)
	}
	return nil
}

func (l *connection) takeReport(ctx context.Context, report bridge.Report) error {
	switch report.Type {
	case bridge.Failed:
		return loginProblem(l.session, report.Payload)
	case bridge.Undelivered:
		l.part.Log.Warn("the interrupt did not reach the agent", "agent_id", l.decoder.Agent())
	case bridge.Link:
		l.linkChanged(ctx, report.Payload.Value)
	}
	return nil
}

func (l *connection) linkChanged(ctx context.Context, up bool) {
	l.decoder.Reset()
	if up {
		l.unlinked.Stop()
		l.part.OK()
		l.setLink(true)
		l.update(ctx, func(status *protocol.LoginStatus) { status.Phase = protocol.Connected; status.Logins++ })
		return
	}
	if !l.linkDown {
		l.unlinked.Reset(l.timing.login)
	}
	l.update(ctx, func(status *protocol.LoginStatus) { status.Phase = protocol.Connecting })
	l.part.Fail(errDisconnected)
	l.setLink(false)
}
