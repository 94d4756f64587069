package login

import (
	"context"
	"time"

	"agentd/internal/backoff"
	"agentd/internal/health"
	"agentd/protocol"
	"agentd/rtm"
	"agentd/state"
)

// timing holds the supervisor's waits.
type timing struct {
	// retry follows a failure, and kickedOut the loss of the user id to another client.
	retry, kickedOut backoff.Backoff
	// steady is how long a bridge must have run for retry to start again from its shortest wait.
	steady time.Duration
	// login is how long the library has to subscribe, at first and after it lost its connection.
	login time.Duration
	// A bridge that was silent for pingAfter is pinged, and has pongWithin to answer.
	pingAfter, pongWithin time.Duration
}

var defaultTiming = timing{
	retry:      backoff.Backoff{Min: 500 * time.Millisecond, Max: 30 * time.Second},
	kickedOut:  backoff.Backoff{Min: 10 * time.Minute, Max: 2 * time.Hour},
	steady:     10 * time.Second,
	login:      30 * time.Second,
	pingAfter:  20 * time.Second,
	pongWithin: 5 * time.Second,
}

// supervisor is the part of a Client that belongs to the goroutine of Run.
type supervisor struct {
	*Client
	emit     func(protocol.Message)
	began    time.Time
	linkDown bool // whether a lost link was the last word
}

// Run keeps the wanted session logged in and emits its messages, until ctx ends.
func (c *Client) Run(ctx context.Context, emit func(protocol.Message)) {
	s := &supervisor{Client: c, emit: emit, began: time.Now()}
	for {
		pursuit, session := c.pursue(ctx)
		if session.Channel == "" {
			s.standBy(pursuit)
		} else {
			s.keep(pursuit, session)
		}
		if ctx.Err() != nil {
			return
		}
		if session.Channel != "" {
			s.clear()
		}
	}
}

// standBy waits for a channel. It tries the library meanwhile, so that a fault shows before the first conversation.
func (s *supervisor) standBy(ctx context.Context) {
	if s.linkDown {
		s.setLink(true) // no link is wanted now, so none is lost
	}
	for retry := s.timing.retry; ; retry.Wait(ctx) {
		version, err := probe(ctx, s.cfg.Library)
		if ctx.Err() != nil {
			return
		}
		if err == nil {
			s.update(ctx, func(status *protocol.LoginStatus) { status.Version = version })
			s.part.OK()
			<-ctx.Done()
			return
		}
		s.part.Fail(err)
	}
}

// keep logs in again and again until ctx ends.
func (s *supervisor) keep(ctx context.Context, session Session) {
	retry, kickedOut := s.timing.retry, s.timing.kickedOut
	decoder := &rtm.Decoder{AgentID: session.AgentID, Transcripts: s.transcripts}
	for ctx.Err() == nil {
		began := time.Now()
		err := s.logIn(ctx, session, decoder)
		if ctx.Err() != nil {
			return
		}
		s.update(ctx, func(status *protocol.LoginStatus) { status.Phase = protocol.Retrying; status.Failures++ })
		s.part.Fail(err)
		s.setLink(false)
		if time.Since(began) >= s.timing.steady {
			retry.Reset()
		}
		if health.AsProblem(err).Code == codeUserIDInUse {
			kickedOut.Wait(ctx) // never reset, so two devices with one id swap ever more seldom
		} else {
			retry.Wait(ctx)
		}
	}
}

// logIn holds a login through any number of renewals, and returns why it ended.
func (s *supervisor) logIn(ctx context.Context, session Session, decoder *rtm.Decoder) error {
	license, err := s.cfg.license()
	if err != nil {
		return err
	}
	// The library comes first, since no token helps without it.
	p, err := startBridge(ctx, s.cfg.Library)
	if err != nil {
		return err
	}
	var token string
	if err = s.cfg.checkAppID(); err == nil {
		token, err = s.freshToken(ctx)
	}
	for err == nil {
		l := &connection{supervisor: s, process: p, session: session.withToken(token), decoder: decoder}
		if token, err = l.run(ctx, license); err != nil {
			break
		}
		p.stop()
		s.clear() // a flag that falls before the next subscription would never be lowered
		if p, err = startBridge(ctx, s.cfg.Library); err != nil {
			return err
		}
	}
	p.stop()
	return err
}

func (s *supervisor) setLink(up bool) {
	if up || !s.linkDown {
		s.linkDown = !up
		s.emit(protocol.Message{Type: "rtm.link", Inputs: []state.Input{{Kind: state.SetLink, On: up}}})
	}
}

func (s *supervisor) clear() {
	s.emit(protocol.Message{Type: "rtm.clear", Inputs: []state.Input{{Kind: state.Clear}}})
}
