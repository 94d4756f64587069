package mqtt

import (
	"bytes"
	"cmp"
	"sync"
	"time"

	"agentd/internal/encode"
	"agentd/internal/health"
	"agentd/protocol"
	"agentd/state"
)

const (
	// uptimeInterval is how stale the uptime gets on a device where nothing else changes.
	uptimeInterval = time.Hour
	// clockTolerance is how far the wall clock may be moved before the start is reported anew.
	clockTolerance = 5 * time.Second
)

// Diagnostics say how replies have ended, and what is wrong now.
type Diagnostics struct {
	Tail time.Duration
	// EndedBy is "" until a reply has ended.
	EndedBy  state.EndedBy
	Reason   state.Reason
	Monitor  string
	Problems []health.Problem
	Totals   protocol.Totals
	// Started is the daemon's start, on the clock that never jumps.
	Started time.Time
}

// diagnosticsReport is the payload. Its null is for what is not known yet, which Home Assistant shows as unknown.
type diagnosticsReport struct {
	TailMS   *int64           `json:"tail_ms"`
	EndedBy  *state.EndedBy   `json:"ended_by"`
	Reason   *state.Reason    `json:"reason"`
	Monitor  *string          `json:"monitor"`
	Problems []health.Problem `json:"problems"`
	Totals   protocol.Totals  `json:"totals"`
	Version  string           `json:"version"`
	Started  time.Time        `json:"started_at"`
	UptimeS  int64            `json:"uptime_s"`
}

// diagnostics keeps the diagnostics topic up to date, and is safe for concurrent use.
type diagnostics struct {
	outbox *outbox
	wall   func() time.Time

	mu     sync.Mutex
	report diagnosticsReport
	// sentAt is when the uptime was last taken. Both are zero until the first set.
	started, sentAt time.Time
}

// set publishes the diagnostics if they changed. Time that has passed is no change.
func (d *diagnostics) set(now Diagnostics) {
	d.mu.Lock()
	defer d.mu.Unlock()
	before, r := encode.JSON(d.report), &d.report
	r.Problems, r.Totals = append([]health.Problem{}, now.Problems...), now.Totals
	for i, problem := range r.Problems {
		r.Problems[i].Message = cmp.Or(problem.Public, problem.Message)
	}
	r.TailMS, r.EndedBy, r.Reason, r.Monitor = nil, known(now.EndedBy), known(now.Reason), known(now.Monitor)
	if now.EndedBy != "" {
		r.TailMS = new(now.Tail.Milliseconds())
	}
	if d.started = now.Started; !bytes.Equal(before, encode.JSON(r)) {
		d.publish()
	}
}

// refresh publishes again if the uptime is older than maxAge, or the wall clock has been set.
func (d *diagnostics) refresh(maxAge time.Duration) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if !d.sentAt.IsZero() && (time.Since(d.sentAt) >= maxAge || !d.startOnTheWall().Equal(d.report.Started)) {
		d.publish()
	}
}

func (d *diagnostics) publish() {
	d.report.Started, d.report.UptimeS, d.sentAt = d.startOnTheWall(), int64(time.Since(d.started).Seconds()), time.Now()
	d.outbox.retain(d.outbox.topics.Diagnostics, encode.JSON(d.report))
}

// startOnTheWall stays the same until the clock is set, as it is on a Pi soon after each boot.
func (d *diagnostics) startOnTheWall() time.Time {
	start := d.wall().Add(-time.Since(d.started)).Truncate(time.Second).UTC()
	if start.Sub(d.report.Started).Abs() <= clockTolerance {
		return d.report.Started
	}
	return start
}

func known[T ~string](value T) *T {
	if value == "" {
		return nil
	}
	return &value
}
