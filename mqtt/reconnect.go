package mqtt

import (
	"context"
	"time"

	"agentd/internal/backoff"
	"agentd/internal/health"
)

const (
	// retryInterval is as long as it can be while the state is still right within 2 s of a broker's return.
	retryInterval = 1700 * time.Millisecond
	// dropsToSuspect connections in a row that the broker ends at once point to its access list, not to an outage.
	dropsToSuspect = 3
)

// run makes one connection after another until ctx ends.
func (p *Publisher) run(ctx context.Context) {
	defer close(p.done)
	refusals := backoff.Backoff{Min: time.Second, Max: 15 * time.Second}
	var pause time.Duration
	quickDrops := 0
	local := p.broker.loopbackAddresses()
	for ctx.Err() == nil {
		began := time.Now()
		err := p.serve(ctx, quickDrops >= dropsToSuspect)
		if ctx.Err() != nil {
			return
		}
		code := health.AsProblem(err).Code
		switch {
		case code != codeLost:
			quickDrops = 0
		case time.Since(began) > retryInterval:
			quickDrops, pause = 0, 0
		default:
			quickDrops++
		}
		if quickDrops >= dropsToSuspect {
			p.part.Fail(p.broker.denied(&p.topics))
		} else {
			p.part.Fail(err)
		}

		if !isOutage(err) {
			refusals.Wait(ctx)
			continue
		}
		refusals.Reset()
		pause = min(max(pause*3/2, 50*time.Millisecond), retryInterval)
		if code == codeRefused && pause == retryInterval && local != nil && awaitListener(ctx, local) == nil {
			continue
		}
		// The pause runs from the attempt's start, so that one that timed out is followed at once.
		backoff.Sleep(ctx, pause-time.Since(began))
	}
}

// serve runs one connection, and returns why it ended.
func (p *Publisher) serve(ctx context.Context, suspect bool) error {
	s := &session{Publisher: p, suspect: suspect, heard: make(chan message, 16), ended: make(chan struct{})}
	defer close(s.ended)
	var err error
	s.client, err = connect(ctx, p.cfg, login{
		id: p.clientID, willTopic: p.topics.availability,
		receive:   func(m message) { s.receive(ctx, m) },
		oversized: func() { p.complain("", errOversized) },
	})
	if err != nil {
		return err
	}
	defer s.client.abandon()
	return s.run(ctx)
}
