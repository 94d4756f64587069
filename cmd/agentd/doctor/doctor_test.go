package doctor

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"agentd/daemon/config"
	"agentd/internal/health"
)

func TestAConfigsWarningsAreShownAndDoNotFail(t *testing.T) {
	cfg := config.Config{Warnings: []string{"a.yaml:2: one", "a.yaml:3: two"}}
	var out strings.Builder
	assert.Zero(t, report(&out, []result{configResult(cfg, nil, service{})}))
	assert.Equal(t, "warn  config    a.yaml:2: one\nwarn  config    a.yaml:3: two\n", out.String())
}

func TestReport(t *testing.T) {
	results := []result{
		{name: "config", summary: "a\x1b[2J.yaml"},
		{name: "daemon", warnings: []health.Problem{{Message: "old", Fix: "restart"}}},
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
