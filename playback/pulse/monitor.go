package pulse

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"agentd/internal/health"
	"agentd/internal/retry"
	"agentd/internal/wake"
	"agentd/playback"
)

// With no server, retries slow down to idleRetry, but never past armedRetry during a turn.
const (
	firstRetry = 100 * time.Millisecond
	armedRetry = 500 * time.Millisecond
	idleRetry  = 30 * time.Second
)

// Monitor is the retry.Task that follows a sound server.
type Monitor struct {
	cfg     Config
	choice  playback.Monitor
	observe func(playback.Observation)
	part    health.Part

	armed, relayed atomic.Bool
	// changed signals a new value of armed or relayed.
	changed chan struct{}
	// worked is whether the last attempt had a lasting connection.
	worked bool
}

// New returns an unarmed Monitor, whose Run calls observe. The choice is the config's playback.monitor, for Config.Tolerates.
func New(cfg Config, choice playback.Monitor, observe func(playback.Observation), part health.Part) *Monitor {
	return &Monitor{cfg: cfg, choice: choice, observe: observe, part: part, changed: make(chan struct{}, 1)}
}

// Arm says whether a reply may be playing or about to play. Levels are recorded only then. It never blocks.
func (m *Monitor) Arm(on bool) {
	if m.armed.Swap(on) != on {
		wake.Signal(m.changed)
	}
}

// SetRelayed says whether `agentd monitor` reports a sound server. While it does, this monitor's failure is no problem.
func (m *Monitor) SetRelayed(on bool) {
	if m.relayed.Swap(on) != on {
		wake.Signal(m.changed)
	}
}

// Run follows the server for one connection.
func (m *Monitor) Run(ctx context.Context) error {
	s, began := &session{cfg: m.cfg, output: delayQueue{observe: m.observe}, report: m.report}, time.Now()
	err := s.run(ctx, m.changed, m.armed.Load)
	m.worked = s.server != "" && time.Since(began) > armedRetry
	if m.expects(err) {
		return retry.Expected(err)
	}
	return err
}

// Policy retries quickly during a turn, and after losing a server that worked, since that is probably restarting.
func (m *Monitor) Policy() retry.Policy {
	if m.armed.Load() || m.worked {
		return retry.Policy{Min: firstRetry, Max: armedRetry, Wake: m.changed}
	}
	return retry.Policy{Min: firstRetry, Max: idleRetry, Wake: m.changed}
}

func (m *Monitor) expects(err error) bool { return m.relayed.Load() || m.cfg.Tolerates(m.choice, err) }

func (m *Monitor) report(err error) {
	if err == nil || m.expects(err) {
		m.part.OK()
	} else {
		m.part.Fail(err)
	}
}

// Check connects once, records nothing, and says what it found.
func Check(ctx context.Context, cfg Config) (summary string, err error) {
	works := errors.New("the monitor works")
	s := &session{cfg: cfg, output: delayQueue{observe: func(playback.Observation) {}}}
	s.report = func(err error) { s.conn.fail(cmp.Or(err, works)) }
	if err := s.run(ctx, nil, func() bool { return false }); !errors.Is(err, works) {
		return "", err
	}
	return fmt.Sprintf("%s at %s, following %s on %s", s.server, s.conn.address,
		cmp.Or(cfg.Application, "every application"), cmp.Or(cfg.Sink, "every sink")), nil
}
