package doctor

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"agentd/health"
	"agentd/playback"
	"agentd/playback/monitor"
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

func TestSystemServiceBesideAUsersSoundServer(t *testing.T) {
	server := filepath.Join(t.TempDir(), "native")
	svc := service{system: true}
	svc.status.Playback.Monitors = []playback.MonitorStatus{{Monitor: playback.ALSA, Ready: true}}
	warning := func() *health.Problem {
		return playbackCheck(monitor.DefaultConfig(), svc, server).result(t.Context()).warning
	}
	assert.Nil(t, warning(), "there is no sound server")

	require.NoError(t, os.WriteFile(server, nil, 0o600))
	require.NotNil(t, warning())
	assert.Contains(t, warning().Fix, "user unit")

	svc.status.Playback.Monitors[0].Heard = 1
	assert.Nil(t, warning(), "replies are heard another way")
}
