package client

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"agentd/protocol"
	"agentd/state"
)

func TestStatusShowsTimersVolumeAndNotices(t *testing.T) {
	var out strings.Builder
	printStatus(protocol.Status{
		Timers:  []protocol.Timer{{ID: "7", Name: "pasta\x1b", TotalS: 600, LeftS: 89.2}, {ID: "8", TotalS: 60, LeftS: 5, Paused: true}, {Ringing: true}},
		Volume:  &protocol.Volume{Value: 0.35, Muted: true},
		Notices: []protocol.Notice{{ID: "door", Pattern: "blink", Color: "#ffff00", Seconds: 9.5, Priority: 2}, {ID: "updating", Progress: new(float32(0))}},
	}, &out)
	assert.Contains(t, out.String(), `
timer     pasta�: 1m30s left of 10m0s
timer     8: 5s left of 1m0s, paused
timer     unnamed: ringing
volume    35%, muted
notice    door: blink, #ffff00, priority 2, 10s left
notice    updating: 0%, priority 0, until cleared, waiting
daemon `)
}

func TestStatusShowsTheLastEndAndWhatWasLearned(t *testing.T) {
	text := func(playback protocol.PlaybackStatus) string {
		var out strings.Builder
		printStatus(protocol.Status{Playback: playback}, &out)
		return out.String()
	}
	var playback protocol.PlaybackStatus
	assert.NotRegexp(t, "last end|learned", text(playback), "there has been no reply")

	playback.EndedBy, playback.Reason = state.ByServer, state.Unheard
	assert.Contains(t, text(playback), "\nlast end  by server (unheard); speaking has resumed after 0 early ends\nleds ")

	playback.EndedBy, playback.Reason, playback.Resumed = state.BySilence, state.ServerLength, 1
	playback.Learned = protocol.Learned{
		Replies: 12, DelayMS: 420, BiasMS: -180, Estimate: state.FalseTime, PauseMS: 650, FloorDBFS: -62, LoudnessDBFS: -9,
	}
	assert.Contains(t, text(playback), `
last end  by silence (server_length); speaking has resumed after 1 early end
learned   from 12 replies: the best estimate is false_time; pauses may last 650 ms
          sound starts after 420 ms, and is 180 ms shorter than the server says
          voice at -9 dBFS, noise under -62 dBFS
`)
	playback.Learned.BiasMS = 90
	assert.Contains(t, text(playback), "is 90 ms longer than")
}
