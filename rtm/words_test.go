package rtm_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"agentd/rtm"
	"agentd/state"
)

// spoken is a transcript of turn 3.
func spoken(status int, words string) string {
	return fmt.Sprintf(`{"object":"assistant.transcription","message_id":"m","turn_id":3,"turn_status":%d,"words":%s}`, status, words)
}

func word(startMS, endMS int64) state.Word {
	return state.Word{Start: time.Duration(startMS) * time.Millisecond, End: time.Duration(endMS) * time.Millisecond}
}

func TestWordTimes(t *testing.T) {
	for name, c := range map[string]struct {
		words string
		want  []state.Word
	}{
		"out of order, and not stable": {
			`[{"word":"b","start_ms":900,"duration_ms":300,"stable":false},{"word":"a","start_ms":500,"duration_ms":200,"stable":true}]`,
			[]state.Word{word(500, 700), word(900, 1200)}},
		"in Unix time": {`[{"start_ms":1798880400500,"duration_ms":240}]`, []state.Word{word(1798880400500, 1798880400740)}},
		"with no usable length": {
			`[{"word":"a","start_ms":0},{"word":"b","start_ms":200,"duration_ms":0},{"start_ms":400,"duration_ms":-1},{"start_ms":600,"duration_ms":"x"}]`,
			[]state.Word{word(0, 0), word(200, 200), word(400, 400), word(600, 600)}},
		"separators": {
			`[{"word":" ","start_ms":0,"duration_ms":0},{"word":"%","start_ms":100,"duration_ms":400},{"word":"。","start_ms":500}]`,
			[]state.Word{word(100, 500)}},
		"starting together": {`[{"start_ms":100},{"start_ms":100,"duration_ms":200},{"start_ms":100,"duration_ms":50}]`, []state.Word{word(100, 300)}},
		"some malformed": {
			`[7,null,[],{},{"start_ms":"1"},{"start_ms":-1},{"start_ms":1e30},{"start_ms":1,"duration_ms":1e999},{"start_ms":5,"duration_ms":5}]`,
			[]state.Word{word(5, 10)}},
		"none":       {`null`, nil},
		"not a list": {`{"a":{"start_ms":5,"duration_ms":5}}`, nil},
	} {
		for _, transcripts := range []bool{false, true} {
			message := mustDecode(t, &rtm.Decoder{Transcripts: transcripts}, fromAgent(spoken(1, c.words)))
			assert.Equal(t, []state.Input{{Kind: state.WordTimes, On: true, Sound: "3", Words: c.want}}, message.Inputs, name)
			assert.JSONEq(t, `{"object":"assistant.transcription","message_id":"m","turn_id":3,"turn_status":1}`, string(message.Echo()), name)
		}
	}
}

const oneWord = `[{"word":"a","start_ms":0,"duration_ms":200}]`

func TestOnlyAnEndedTurnsWordTimesAreFinal(t *testing.T) {
	for line, turn := range map[string]string{spoken(0, oneWord): "3", `{"object":"assistant.transcription","words":` + oneWord + `}`: ""} {
		want := state.Input{Kind: state.WordTimes, Sound: turn, Words: []state.Word{word(0, 200)}}
		assert.Equal(t, []state.Input{want}, mustDecode(t, new(rtm.Decoder), line).Inputs)
	}
}

func TestWhichTranscriptsGiveWordTimes(t *testing.T) {
	for name, steps := range map[string][]step{
		"no words yet":         {{0, spoken(0, `[]`), ""}},
		"the user's":           {{0, `{"object":"user.transcription","final":true,"words":` + oneWord + `}`, ""}},
		"an unknown status":    {{0, spoken(3, oneWord), ""}},
		"an interrupted turn":  {{0, spoken(2, oneWord), "interrupt"}, {1, spoken(1, oneWord), ""}, {60, spoken(1, oneWord), "words"}},
		"after its barge-in":   {{0, `{"object":"message.interrupt","turn_id":3}`, "interrupt"}, {1, spoken(0, oneWord), ""}},
		"after another turn's": {{0, `{"object":"message.interrupt","turn_id":2}`, "interrupt"}, {1, spoken(0, oneWord), "words"}},
		"after one of no turn": {{0, `{"object":"message.interrupt"}`, "interrupt"}, {1, spoken(0, oneWord), "words"}},
	} {
		t.Run(name, func(t *testing.T) { play(t, new(rtm.Decoder), steps) })
	}
}
