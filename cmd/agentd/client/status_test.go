package client

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"agentd/protocol"
	"agentd/state"
)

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
