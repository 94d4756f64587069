package recording

import (
	"bytes"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"agentd/engine"
	"agentd/protocol"
)

const marker = "zanzibar"

// transcript is Agora's message with all the words of a reply so far.
func transcript(count, status int) string {
	words := make([]string, count)
	for i := range words {
		words[i] = fmt.Sprintf(`{"word":%q,"start_ms":%d,"duration_ms":240,"stable":true}`, marker, 1798880400000+300*int64(i))
	}
	return fmt.Sprintf(`{"object":"assistant.transcription","message_id":"m%d","turn_id":4,"turn_status":%d,"text":%q,"words":[%s]}`,
		count, status, marker, strings.Join(words, ","))
}

// record gives an engine a line every 300 ms, and returns the recording and what was republished.
func record(t *testing.T, settings engine.Settings, lines ...string) (recording string, echoes []string) {
	t.Helper()
	e := engine.New(settings)
	var entries [][]byte
	for i, text := range lines {
		now := time.Duration(i) * 300 * time.Millisecond
		line, err := protocol.Parse(text)
		require.NoError(t, err)
		result, err := e.Handle(now, engine.Origin{Client: 1}, engine.Message{Line: &line})
		require.NoError(t, err)
		entries = append(entries, Entries(now, result)...)
		if result.Republish.Echo != nil {
			echoes = append(echoes, string(result.Republish.Echo()))
		}
	}
	return string(bytes.Join(entries, []byte("\n"))), echoes
}

const speaks = `{"event_type":"state.speaking","payload":{"value":true}}`

func TestARecordingKeepsWordTimesAndNoWords(t *testing.T) {
	for _, transcripts := range []bool{false, true} {
		settings := defaults
		settings.Transcripts = transcripts
		recording, echoes := record(t, settings, speaks, transcript(2, 1))
		assert.Contains(t, recording, `"final":true,"origin_ms":1798880400000,"words_ms":[[0,240],[300,240]]`)
		assert.NotContains(t, recording, marker)
		require.Len(t, echoes, 2)
		assert.Equal(t, transcripts, strings.Contains(echoes[1], marker))
	}
}

func TestEveryTranscriptIsRepublishedWhateverBecomesOfItsWordTimes(t *testing.T) {
	lines := []string{transcript(1, 0), speaks, transcript(2, 0), transcript(2, 0), transcript(2, 1), transcript(2, 1), transcript(1, 0)}
	_, echoes := record(t, defaults, lines...)
	assert.Len(t, echoes, len(lines))
}

func TestARecordingGrowsInProportionToAReplyWhoseWordsAreRepeated(t *testing.T) {
	size := func(words int) int {
		lines := []string{speaks}
		for count := range words {
			lines = append(lines, transcript(count+1, 0))
		}
		recording, _ := record(t, defaults, lines...)
		return len(recording)
	}
	assert.Less(t, size(400), size(200)*5/2)
}
