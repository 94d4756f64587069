package doctor

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"agentd/internal/health"
)

func TestReport(t *testing.T) {
	results := []result{
		{name: "config", summary: "a\x1b[2J.yaml"},
		{name: "daemon", warning: &health.Problem{Message: "old", Fix: "restart"}},
		{name: "playback", failures: []health.Problem{{Message: "doctor's own user is refused"}}},
	}
	results = withProblem(results, health.Problem{Part: "playback.alsa", Message: "no card", Fix: "aplay -l"})
	results = withProblem(results, health.Problem{Part: "playback.pulse", Message: "frozen"})
	results = withProblem(results, health.Problem{Part: "light", Message: "damaged"})

	var out strings.Builder
	assert.Equal(t, 2, report(&out, results))
	assert.Equal(t, "ok    config    a\uFFFD[2J.yaml"+`
warn  daemon    old
                fix: restart
FAIL  playback  no card
                fix: aplay -l
FAIL  playback  frozen
FAIL  light     damaged
`, out.String())
}
