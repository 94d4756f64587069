package daemon

import (
	"log/slog"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"agentd/state"
)

func TestAnEndsReasonReachesThePayloadTheJournalAndTheDiagnostics(t *testing.T) {
	inVirtualTime(t, func(t *testing.T, r *rig) {
		r.do(func() {
			var journal strings.Builder
			o := r.d.outputs
			o.log = slog.New(slog.NewTextHandler(&journal, nil))
			ended := state.Event{Type: state.SpeakingEnded, EndedBy: state.BySilence, Reason: "word_times", Tail: time.Second}
			assert.Contains(t, string(o.showEvent(ended, "")), `"ended_by":"silence","reason":"word_times"`)
			assert.Contains(t, journal.String(), "ended_by=silence reason=word_times tail_ms=1000")
			assert.Equal(t, ended.Reason, o.diagnostics.Reason)
			assert.NotContains(t, string(o.showEvent(state.Event{Type: state.SpeakingStarted}, "")), "reason")
		})
	})
}
