package state_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"agentd/state"
)

// word lasts 200 ms.
func word(start int64) state.Word {
	return state.Word{Start: time.Duration(start) * ms, End: time.Duration(start+200) * ms}
}

func words(at int64, turn string, final bool, starts ...int64) step {
	in := state.Input{Kind: state.WordTimes, Sound: turn, On: final}
	for _, start := range starts {
		in.Words = append(in.Words, word(start))
	}
	return step{at, in}
}

func TestTheSpeakerIsToldTheReplysOwnWords(t *testing.T) {
	both := state.Words{Start: 500 * ms, Last: []state.Word{word(500), word(900)}, Final: true}
	for name, c := range map[string]struct {
		steps []step
		want  state.Words
	}{
		"lists that grow":        {[]step{speak(0), words(10, "1", false, 500), words(20, "1", true, 500, 900)}, both},
		"lists that follow on":   {[]step{speak(0), words(10, "1", false, 500), words(20, "1", false, 900), words(30, "1", true)}, both},
		"lists out of order":     {[]step{speak(0), words(10, "1", false, 900), words(20, "1", true, 500)}, both},
		"ahead of the true":      {[]step{words(0, "1", true, 500, 900), speak(100)}, both},
		"but not long ahead":     {[]step{words(0, "1", true, 500, 900), speak(60_000)}, state.Words{}},
		"not the last reply's":   {[]step{speak(0), words(10, "1", true, 0), unspeak(100), speak(200), words(210, "1", true, 0)}, state.Words{}},
		"nor the next reply's":   {[]step{speak(0), words(10, "1", true, 500, 900), words(20, "2", false, 5000)}, both},
		"which that reply takes": {[]step{speak(0), words(10, "1", true, 0), words(20, "2", true, 500, 900), unspeak(100), speak(200)}, both},
		"also without ids":       {[]step{speak(0), words(10, "", true, 0), unspeak(100), speak(200), words(210, "", true, 500, 900)}, both},
	} {
		t.Run(name, func(t *testing.T) {
			heard := new(speaker)
			play(state.New(heard, maxTail), c.steps)
			assert.Equal(t, c.want, heard.reply.Words)
		})
	}
}

func TestOnlyTheLastWordsOfALongReplyAreKept(t *testing.T) {
	steps, heard := []step{speak(0)}, new(speaker)
	for i := range int64(1000) {
		steps = append(steps, words(i, "1", false, 300*(i+1)))
	}
	play(state.New(heard, maxTail), steps)
	got := heard.reply.Words
	assert.Equal(t, 300*ms, got.Start)
	assert.Len(t, got.Last, 64)
	assert.Equal(t, word(300_000), got.Last[63])
}
