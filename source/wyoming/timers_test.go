package wyoming_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"agentd/source/wyoming"
	"agentd/test/testbed"
)

const (
	timerStarted  = `timer-started {"id": "a", "total_seconds": 10, "name": "pills", "start_seconds": 10}`
	timerPaused   = `timer-updated {"id": "a", "is_active": false, "total_seconds": 6}`
	timerFinished = `timer-finished {"id": "a"}`
)

func TestWyomingTimers(t *testing.T) {
	for name, c := range map[string]struct {
		cues []cue
		want string
	}{
		"it rings":                         {[]cue{{10_020, timerFinished}}, "10020 ring a, 15020 clear a"},
		"repeats hold timer-finished back": {[]cue{{19_000, timerFinished}}, "11000 ring a, 19000 ring a, 24000 clear a"},
		"timer-finished is lost":           {nil, "11000 ring a, 71000 clear a"},
		"it is cancelled":                  {[]cue{{3000, `timer-cancelled {"id": "b"}`}, {4000, `timer-cancelled {"id": "a"}`}}, "4000 clear a"},
		"it is paused, and given more time": {
			[]cue{{4000, timerPaused}, {90_000, `timer-updated {"id": "a", "is_active": true, "total_seconds": 16}`}, {106_000, timerFinished}},
			"4000 pause a 6s/10s, 90000 set a 16s/16s, 106000 ring a, 111000 clear a",
		},
		"Home Assistant is lost":       {[]cue{{4000, "satellite-disconnected"}}, "11000 clear a"},
		"and is back in time":          {[]cue{{4000, "satellite-disconnected"}, {10_000, timerFinished}}, "10000 ring a, 15000 clear a"},
		"it is lost during a pause":    {[]cue{{4000, timerPaused}, {5000, "satellite-disconnected"}}, "4000 pause a 6s/10s, 5000 clear a"},
		"one whose start was not seen": {[]cue{{1000, `timer-finished {"id": "b"}`}, {7000, hangUp}}, "1000 ring b, 6000 clear b"},
	} {
		s := stageWyoming(t, append([]cue{{0, timerStarted}}, c.cues...))
		assert.Equal(t, "0 set a 10s/10s, "+c.want, strings.Join(s.Timers, ", "), name)
	}
}

func TestATimersNameNeedsTranscripts(t *testing.T) {
	for transcripts, name := range map[bool]string{false: "", true: "pills"} {
		decoder := wyoming.NewDecoder(transcripts)
		for _, event := range []string{timerStarted, timerPaused, timerFinished} {
			message, _, err := decoder.Next(0, frames(testbed.WyomingFrame(event)))
			require.NoError(t, err)
			assert.Equal(t, name, message.Inputs[1].Timer.Name)
			assert.Equal(t, transcripts && event == timerStarted, strings.Contains(string(message.Echo()), "pills"))
		}
	}
}

func TestBadTimerEventsNameTheirCause(t *testing.T) {
	for event, cause := range map[string]string{
		"timer-finished":                                 "id: missing",
		`timer-started {"id": "a"}`:                      "total_seconds: missing",
		`timer-started {"id": "a", "total_seconds": -1}`: "total_seconds: want a number from 0 to",
		`timer-updated {"id": "a", "total_seconds": 1}`:  "is_active: missing",
	} {
		_, _, err := wyoming.NewDecoder(false).Next(0, frames(testbed.WyomingFrame(event)))
		assert.ErrorContains(t, err, cause)
	}
}
