package pulse

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"agentd/playback"
)

// With no server, retries slow down to idleRetry, but never past armedRetry during a turn.
const (
	firstRetry = 100 * time.Millisecond
	armedRetry = 500 * time.Millisecond
	idleRetry  = 30 * time.Second
)

// Run reports to observe until ctx ends. It records levels while the last value from arm is true.
// Report is told each time that the monitor fails, and nil each time that it starts to work.
func Run(ctx context.Context, cfg Config, arm <-chan bool, observe func(playback.Observation), report func(error)) {
	armed, retry := false, firstRetry
	for {
		s := &session{cfg: cfg, armed: armed, speaker: speaker{observe: observe}, report: report}
		began := time.Now()
		err := s.run(ctx, arm)
		if ctx.Err() != nil {
			return
		}
		report(err)
		if armed = s.armed; s.server != "" && time.Since(began) > armedRetry {
			retry = firstRetry
		}
		if armed {
			retry = min(retry, armedRetry)
		}
		select {
		case <-ctx.Done():
			return
		case armed = <-arm:
		case <-time.After(retry):
		}
		retry = min(2*retry, idleRetry)
	}
}

// Check connects once, records nothing, and says what it found.
func Check(ctx context.Context, cfg Config) (summary string, err error) {
	works := errors.New("the monitor works")
	s := &session{cfg: cfg, speaker: speaker{observe: func(playback.Observation) {}}}
	s.report = func(err error) { s.conn.fail(cmp.Or(err, works)) }
	if err := s.run(ctx, nil); !errors.Is(err, works) {
		return "", err
	}
	return fmt.Sprintf("%s at %s, following %s on %s", s.server, s.conn.address,
		cmp.Or(cfg.Application, "every application"), cmp.Or(cfg.Sink, "every sink")), nil
}
