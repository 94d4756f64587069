package mqtt

import (
	"sync"
	"time"

	"agentd/internal/encode"
	"agentd/state"
)

// endTolerance is how far a timer's end may move and still be reported as the same. Satellites count in whole seconds.
const endTolerance = time.Second

// timerReport is the payload of the timer topic. Its null is Home Assistant's unknown.
type timerReport struct {
	EndsAt  *time.Time `json:"ends_at"`
	Ringing bool       `json:"ringing"`
	Count   int        `json:"count"`
}

// timers keeps the timer topics up to date, and is safe for concurrent use.
type timers struct {
	outbox *outbox
	// named allows a timer's name to be published.
	named bool
	wall  func() time.Time

	mu         sync.Mutex
	indicators state.Indicators
	// setAt is when the indicators came, on the clock that never jumps. It is zero before the first.
	setAt time.Time
	// end is the last end reported, on the wall clock.
	end time.Time
}

func (t *timers) set(indicators state.Indicators) {
	t.mu.Lock()
	t.indicators, t.setAt = indicators, time.Now()
	t.mu.Unlock()
	t.refresh()
}

// refresh publishes what has changed. Between calls of set, only setting the wall clock changes anything.
func (t *timers) refresh() {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.setAt.IsZero() {
		return
	}
	report := timerReport{Ringing: t.indicators.Timer.Ringing, Count: t.indicators.Timers}
	if next := t.indicators.Next; next.ID != "" {
		// Round(0) drops the monotonic reading, which would hide a jump from Sub.
		if end := t.wall().Round(0).Add(next.Left - time.Since(t.setAt)); end.Sub(t.end).Abs() > endTolerance {
			t.end = end
		}
		report.EndsAt = new(t.end.Round(time.Second).UTC())
	}
	if t.named {
		// What people say is never retained.
		t.outbox.update(message{topic: t.outbox.topics.TimerNames, payload: t.names(), qos: 1})
	}
	t.outbox.retain(t.outbox.topics.Timer, encode.JSON(report))
}

func (t *timers) names() []byte {
	var names struct {
		Next    string `json:"next"`
		Ringing string `json:"ringing"`
	}
	names.Next = t.indicators.Next.Name
	if t.indicators.Timer.Ringing {
		names.Ringing = t.indicators.Timer.Name
	}
	return encode.JSON(names)
}
