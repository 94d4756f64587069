package doctor

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"agentd/internal/health"
	"agentd/playback"
	"agentd/playback/monitor"
	"agentd/protocol"
	"agentd/test/testbed"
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
	cfg := monitor.DefaultConfig()
	cards := testbed.NewSoundCards(t)
	cards.Close("card0/pcm0p")
	cfg.ALSA.Proc = cards.Proc
	svc := service{system: true}
	svc.status.Playback.Monitors = []protocol.MonitorStatus{{Monitor: playback.ALSA}, {Monitor: playback.Pulse}}
	failures := func() []health.Problem { return playbackCheck(cfg, svc, server).result(t.Context()).failures }
	assert.Empty(t, failures(), "there is no sound server, and the card came after the daemon started")

	require.NoError(t, os.WriteFile(server, nil, 0o600))
	require.Len(t, failures(), 1)
	assert.Equal(t, "sudo agentd setup", failures()[0].Fix)

	svc.status.Playback.Monitors[1].Ready = true
	assert.Empty(t, failures(), "the user's monitor has connected")
}

func TestDeafness(t *testing.T) {
	card := protocol.MonitorStatus{Monitor: playback.ALSA, Ready: true}
	for name, test := range map[string]struct {
		other protocol.MonitorStatus
		held  bool
		cause string
	}{
		"a card that is free":              {cause: "^$"},
		"a card that is held":              {held: true, cause: "holds the sound card open"},
		"held through the plugin":          {protocol.MonitorStatus{Monitor: playback.Tap, Ready: true, Streams: 1}, true, "^$"},
		"held past a plugin that was used": {protocol.MonitorStatus{Monitor: playback.Tap, Ready: true, Heard: 1}, true, "holds the sound card open"},
		"held past an idle sound server":   {protocol.MonitorStatus{Monitor: playback.Pulse, Ready: true}, true, "holds the sound card open"},
		"held by music beside the replies": {protocol.MonitorStatus{Monitor: playback.Pulse, Ready: true, Heard: 1}, true, "^$"},
		"held by an app that reports":      {protocol.MonitorStatus{Monitor: playback.Player, Ready: true}, true, "^$"},
	} {
		assert.Regexp(t, test.cause, deafness(protocol.PlaybackStatus{Monitors: []protocol.MonitorStatus{card, test.other}}, test.held, nil), name)
	}
	assert.Contains(t, deafness(protocol.PlaybackStatus{}, false, nil), "no monitor can hear")
}
