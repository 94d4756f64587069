package mqtt

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"agentd/internal/health"
	"agentd/state"
)

func TestTheUptimeCostsOneWriteAnHour(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := New(DefaultConfig(), Device{ID: "kitchen", Version: "1.2.3"}, Commands{}, health.Part{})
		var skew time.Duration
		p.diagnostics.wall = func() time.Time { return time.Now().Add(skew) }
		d := Diagnostics{Started: time.Now()}
		// idle does what a session and the daemon do while nothing happens.
		idle := func(length time.Duration) (written []string) {
			for range length / pingInterval {
				time.Sleep(pingInterval)
				p.SetDiagnostics(d)
				p.diagnostics.refresh(uptimeInterval)
				for _, m := range p.outbox.take(0) {
					written = append(written, gjson.GetBytes(m.payload, "[started_at,uptime_s]").Raw)
				}
			}
			return written
		}

		for i, by := range state.Endings() {
			for range i + 1 {
				d.Totals.EndedBy.Add(by)
			}
		}
		d.Totals.Resumed = 9
		p.SetDiagnostics(d)
		first := p.outbox.take(0)
		require.Len(t, first, 1)
		assert.JSONEq(t, `{"tail_ms":null,"ended_by":null,"reason":null,"monitor":null,"problems":[],
			"totals":{"ended_by":{"player":1,"stream":2,"silence":3,"interrupt":4,"no_audio":5,"server":6,"timeout":7},"resumed":9},
			"version":"1.2.3","started_at":"2000-01-01T00:00:00Z","uptime_s":0}`, string(first[0].payload))

		skew = -time.Second
		assert.Equal(t, []string{`["2000-01-01T00:00:00Z",3600]`, `["2000-01-01T00:00:00Z",7200]`}, idle(2*time.Hour))
		skew = 48 * time.Hour
		assert.Equal(t, []string{`["2000-01-03T00:00:00Z",7220]`}, idle(time.Minute))
	})
}
