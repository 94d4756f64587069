package mqtt

import (
	"time"

	"agentd/internal/encode"
	"agentd/internal/health"
	"agentd/state"
)

// Diagnostics say how the last reply ended, and what is wrong now.
type Diagnostics struct {
	Tail time.Duration
	// EndedBy is "" until a reply has ended.
	EndedBy  state.EndedBy
	Reason   state.Reason
	Monitor  string
	Problems []health.Problem
}

// encode gives null for what is not known yet, which Home Assistant shows as unknown.
func (d Diagnostics) encode() []byte {
	report := struct {
		TailMS   *int64           `json:"tail_ms"`
		EndedBy  *state.EndedBy   `json:"ended_by"`
		Reason   *state.Reason    `json:"reason"`
		Monitor  *string          `json:"monitor"`
		Problems []health.Problem `json:"problems"`
	}{Problems: append([]health.Problem{}, d.Problems...)}
	if d.EndedBy != "" {
		report.TailMS, report.EndedBy = new(d.Tail.Milliseconds()), &d.EndedBy
	}
	if d.Reason != "" {
		report.Reason = &d.Reason
	}
	if d.Monitor != "" {
		report.Monitor = &d.Monitor
	}
	return encode.JSON(report)
}
