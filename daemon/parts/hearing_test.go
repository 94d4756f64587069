package parts

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"agentd/playback"
	"agentd/playback/monitor"
	"agentd/protocol"
	"agentd/test/testbed"
)

func TestSystemServiceBesideAUsersSoundServer(t *testing.T) {
	server := filepath.Join(t.TempDir(), "native")
	cfg := monitor.DefaultConfig()
	cards := testbed.NewSoundCards(t)
	cards.Close("card0/pcm0p")
	cfg.ALSA.Proc = cards.Proc
	daemon := Daemon{Running: true, System: true}
	daemon.Status.Playback.Monitors = []protocol.MonitorStatus{{Monitor: playback.ALSA}, {Monitor: playback.Pulse}}
	check := func() error { _, err := checkHearing(t.Context(), cfg, daemon, server); return err }
	assert.NoError(t, check(), "there is no sound server, and the card came after the daemon started")

	require.NoError(t, os.WriteFile(server, nil, 0o600))
	assert.ErrorContains(t, check(), "to fix: sudo agentd setup")

	daemon.Status.Playback.Monitors[1].Ready = true
	assert.NoError(t, check(), "the user's monitor has connected")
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
