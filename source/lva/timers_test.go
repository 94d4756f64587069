package lva_test

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"agentd/source/lva"
	"agentd/state"
	"agentd/test/testbed"
)

func timerEvent(event, id string, total, left int) string {
	return fmt.Sprintf(`%s {"id": %q, "name": "", "total_seconds": %d, "seconds_left": %d}`, event, id, total, left)
}

func ticking(id string, seconds int) string { return timerEvent("timer_ticking", id, seconds, seconds) }
func updated(id string, left int) string    { return timerEvent("timer_updated", id, 10, left) }
func ringing(id string) string              { return timerEvent("timer_ringing", id, 10, 0) }

type timerCases map[string]struct {
	cues []cue
	want string
}

// check plays each case after the same start, and leaves out what happened at time zero.
func (cases timerCases) check(t *testing.T, start ...cue) {
	for name, c := range cases {
		s := playLVA(t, slices.Concat(start, c.cues))
		later := slices.DeleteFunc(s.Timers, func(text string) bool { return strings.HasPrefix(text, "0 ") })
		assert.Equal(t, c.want, strings.Join(later, ", "), name)
	}
}

func TestOneTimer(t *testing.T) {
	timerCases{
		"the end of the turn that set it": {[]cue{{900, "tts_finished"}, {900, "idle"}}, "13000 clear a"},
		"an unmute":                       {[]cue{{900, unmute}, {900, "idle"}}, "13000 clear a"},
		"a cancel":                        {[]cue{{900, "tts_finished"}, {900, "idle"}, {2000, "thinking"}, {2100, "idle"}}, "2100 clear a"},
		"a cancel in a follow-up":         {[]cue{{900, "tts_finished"}, {900, "listening"}, {2100, "idle"}}, "2100 clear a"},
		"a cancel while muted":            {[]cue{{900, mute}, {2100, "idle"}}, "2100 clear a"},
		"time is added":                   {[]cue{{4000, updated("a", 36)}}, "4000 set a 36s/36s, 43000 clear a"},
		"a pause, less time, and its end": {
			[]cue{{4900, updated("a", 6)}, {60_000, updated("a", 3)}, {90_000, updated("a", 3)}},
			"4900 pause a 6s/10s, 60000 pause a 3s/10s, 90000 set a 3s/10s, 96000 clear a",
		},
		"Home Assistant is lost":    {[]cue{{5000, "disconnected"}}, "13000 clear a"},
		"it is lost during a pause": {[]cue{{4000, updated("a", 6)}, {5000, "disconnected"}}, "4000 pause a 6s/10s, 5000 clear a"},
	}.check(t, cue{0, ticking("a", 10)})
}

func TestWhatEndsABell(t *testing.T) {
	cases := timerCases{
		"the assistant gives up":      {nil, "103000 clear b, 900000 clear a"},
		"not the end of a turn":       {[]cue{{1000, "tts_finished"}, {1000, "idle"}}, "103000 clear b, 900000 clear a"},
		"another bell":                {[]cue{{1000, ringing("b")}, {2000, "idle"}}, "1000 clear a, 1000 ring b, 2000 clear b"},
		"a stop and its late idle":    {[]cue{{1000, "ask timer_stop"}, {2000, "idle"}}, "1000 clear a, 103000 clear b"},
		"not an old socket's death":   {[]cue{{1000, stale}}, "103000 clear b, 900000 clear a"},
		"the death of its own socket": {[]cue{{1000, connected}, {2000, stale}}, "2000 clear a, 103000 clear b"},
		"a stop with no answer":       {[]cue{{1000, "ask timer_stop"}, {9000, "idle"}}, "1000 clear a, 9000 clear b"},
	}
	for _, event := range []string{"idle", "wake_word_detected", "listening", "tts_speaking", mute, "disconnected", stopPipeline} {
		c := cases[event]
		c.cues, c.want = []cue{{1000, event}}, "1000 clear a, 103000 clear b"
		cases[event] = c
	}
	cases.check(t, cue{0, ticking("b", 100)}, cue{0, ringing("a")})
}

func TestWhichOfTwoTimersWasCancelled(t *testing.T) {
	timerCases{
		"both":                   {[]cue{{1001, "idle"}}, "1001 clear a, 1001 clear b"},
		"the first rings":        {[]cue{{10_000, ringing("a")}, {11_000, "idle"}}, "10000 ring a, 10000 clear b, 11000 clear a"},
		"the first stays silent": {[]cue{{14_000, ticking("c", 1)}, {15_000, ringing("c")}, {16_000, "idle"}}, "13000 clear a, 14000 set c 1s/1s, 15000 ring c, 16000 clear c, 103000 clear b"},
		"the second changes":     {[]cue{{2000, updated("b", 8)}}, "2000 set b 8s/10s, 2000 clear a, 13000 clear b"},
		"not one set afterwards": {
			[]cue{{2000, ticking("c", 50)}, {10_000, ringing("a")}, {11_000, "idle"}},
			"2000 set c 50s/50s, 10000 ring a, 10000 clear b, 11000 clear a, 55000 clear c",
		},
		"a bell hides the end of the first": {[]cue{{9000, ringing("c")}, {20_000, "idle"}}, "9000 ring c, 13000 clear a, 13000 clear b, 20000 clear c"},
	}.check(t, cue{0, ticking("a", 10)}, cue{0, ticking("b", 100)}, cue{1000, "idle"})
}

func TestAReplayedTimer(t *testing.T) {
	assert.Equal(t, []string{"1 set a 10s/10s", "13001 clear a"}, playLVA(t, []cue{{0, snapshot}, {1, ticking("a", 10)}}).Timers)
	assert.Equal(t, []string{"1 ring a", "30001 clear a"}, playLVA(t, []cue{{0, snapshot}, {1, ringing("a")}}).Timers)
}

func TestTheOldestOfTooManyTimersIsDropped(t *testing.T) {
	var cues []cue
	for i := range 17 {
		cues = append(cues, cue{i, ticking(strconv.Itoa(i), 10)})
	}
	assert.Equal(t, []string{"16 clear 0", "16 set 16 10s/10s"}, playLVA(t, cues).Timers[16:18])
}

func TestABellThatCutATurnIsStoppedWithThatTurn(t *testing.T) {
	for before, want := range map[string]string{"idle": "stop_timer_ringing", "tts_speaking": "stop_pipeline", "wake_word_detected": "stop_pipeline"} {
		decoder := lva.NewDecoder(false)
		for _, event := range []string{before, ringing("a")} {
			_, err := decoder.Decode(0, testbed.LVAEvent(event))
			require.NoError(t, err)
		}
		name, _ := decoder.Command(0, state.AskTimerStop)
		assert.Equal(t, want, name, before)
	}
}

func TestVolume(t *testing.T) {
	for event, want := range map[string]state.Input{
		snapshot:                          {Kind: state.SetVolume, Volume: state.Volume{Value: 1}},
		`volume_changed {"volume": 0.25}`: {Kind: state.SetVolume, Volume: state.Volume{Value: 0.25}},
		`volume_changed {"volume": 0}`:    {Kind: state.SetVolume},
		`snapshot {"volume": "loud"}`:     {Kind: state.SetMuted},
	} {
		message, err := lva.NewDecoder(false).Decode(0, testbed.LVAEvent(event))
		require.NoError(t, err)
		assert.Equal(t, want, message.Inputs[len(message.Inputs)-1], event)
	}
}
