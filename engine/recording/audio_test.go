package recording

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"agentd/playback"
	"agentd/state"
)

// wav is mono at 8 kHz. Its stretches, in tenths of a second, are silence and a voice's syllables by turns.
func wav(t require.TestingT, stretches []int) *playback.WAVLevels {
	var pcm []byte
	for i, tenths := range stretches {
		for n := range tenths * 10 {
			peak := i % 2 * (300 + 700*(n%17))
			pcm = append(pcm, slices.Repeat(binary.LittleEndian.AppendUint16(nil, uint16(peak)), 80)...)
		}
	}
	file := binary.LittleEndian.AppendUint32([]byte("RIFF"), uint32(36+len(pcm)))
	file = append(file, "WAVEfmt \x10\x00\x00\x00\x01\x00\x01\x00\x40\x1f\x00\x00\x80\x3e\x00\x00\x02\x00\x10\x00data"...)
	file = binary.LittleEndian.AppendUint32(file, uint32(len(pcm)))
	levels, err := playback.OpenWAV(bytes.NewReader(append(file, pcm...)))
	require.NoError(t, err)
	return levels
}

// checkedTimeline draws, and counts the spans of speaking.
type checkedTimeline struct {
	*timeline
	started, ended int
}

func (c *checkedTimeline) event(event state.Event) {
	c.timeline.event(event)
	switch event.Type {
	case state.SpeakingStarted:
		c.started++
	case state.SpeakingEnded:
		c.ended++
	}
}

func TestReplayWithAudioComesToAnEndAndSoDoesEveryTurn(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var file strings.Builder
		fmt.Fprintf(&file, `{"at_ms":0,"line":%s}`+"\n", speaks)
		atMS := 0
		for range rapid.IntRange(0, 8).Draw(t, "steps") {
			atMS += rapid.IntRange(0, 2500).Draw(t, "wait")
			fmt.Fprintf(&file, `{"at_ms":%d,"line":%s}`+"\n", atMS, anyLine(t))
		}
		audio := wav(t, rapid.SliceOfN(rapid.IntRange(1, 35), 0, 6).Draw(t, "stretches"))

		view := &checkedTimeline{timeline: newTimeline(io.Discard)}
		require.NoError(t, play(strings.NewReader(file.String()), audio, defaults, view, func(line uint64, err error) { t.Fatalf("line %d: %v", line, err) }))
		require.Positive(t, view.started)
		require.Equal(t, view.started, view.ended)
		view.finish()
	})
}
