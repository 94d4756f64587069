package lva_test

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"agentd/protocol"
	"agentd/source/lva"
	"agentd/state"
	"agentd/test/testbed"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// cue is an event, at a time in milliseconds.
type cue struct {
	ms    int
	event string
}

func (c cue) at() time.Duration { return time.Duration(c.ms) * time.Millisecond }

const (
	stopPipeline = "ask interrupt"
	mute         = `muted {"muted": true}`
	unmute       = `muted {"muted": false}`
	connected    = `zeroconf {"status": "connected"}`
	stale        = `disconnected {"stale": true}`
)

var (
	snapshot    = testbed.LVASnapshot(true, false)
	lvaQuestion = []cue{
		{0, snapshot}, {0, "idle"}, {1000, "wake_word_detected"}, {1400, "listening"},
		{2000, `stt_text {"text": "what time is it"}`}, {2010, "thinking"}, {2500, `tts_text {"text": "It is noon"}`},
	}
)

func playLVA(t *testing.T, cues []cue) *testbed.Stage {
	s, decoder := testbed.NewStage(), lva.NewDecoder(false)
	expireUntil := func(now time.Duration) {
		for due := decoder.Deadline(); due <= now && due != state.Never; due = decoder.Deadline() {
			s.Apply(due, decoder.Expire(due))
		}
	}
	for _, c := range cues {
		expireUntil(c.at())
		if action, ok := strings.CutPrefix(c.event, "ask "); ok {
			_, message := decoder.Command(c.at(), state.Action(action))
			s.Apply(c.at(), message)
			continue
		}
		message, err := decoder.Decode(c.at(), testbed.LVAEvent(c.event))
		if err != nil {
			require.ErrorIs(t, err, protocol.ErrUnknown)
		}
		s.Apply(c.at(), message)
	}
	expireUntil(state.Never)
	return s
}

func TestLVAReplies(t *testing.T) {
	speaks := cue{3000, "tts_speaking"}
	for name, c := range map[string]struct {
		cues []cue
		want string
	}{
		"a reply":                              {[]cue{speaks, {6000, "tts_finished"}, {6000, "idle"}}, "3000 speaking, 6250 by server"},
		"the conversation goes on":             {[]cue{speaks, {6000, "tts_finished"}, {6000, "listening"}}, "3000 speaking, 6000 by server, 6000 listening"},
		"nothing to say":                       {[]cue{{3000, "tts_finished"}, {3000, "idle"}}, "3250 idle"},
		"an error":                             {[]cue{{3000, "pipeline_error"}}, "3000 error, 3250 idle"},
		"a timer is cancelled":                 {[]cue{speaks, {4000, "idle"}, {6000, "tts_finished"}}, "3000 speaking, 6250 by server"},
		"a timer is cancelled while it thinks": {[]cue{{2600, "idle"}, speaks, {6000, "tts_finished"}}, "3000 speaking, 6250 by server"},
		"a timer is cancelled while it listens": {
			[]cue{{3000, "listening"}, {4000, "idle"}, {6000, "tts_finished"}}, "3000 listening, 6250 idle",
		},
		"a bell cuts the wake chime": {[]cue{{3000, "wake_word_detected"}, {3100, ringing("a")}}, "3000 listening, 3350 idle"},
		"a bell leaves the microphone open": {
			[]cue{{3000, "wake_word_detected"}, {3050, "listening"}, {3100, ringing("a")}, {6000, "tts_finished"}}, "3000 listening, 6250 idle",
		},
		"a timer takes the player": {[]cue{speaks, {4000, `timer_ringing {"id": "t"}`}}, "3000 speaking, 4250 by server"},
		"stop_pipeline": {
			[]cue{speaks, {4000, stopPipeline}, {4010, "tts_finished"}, {4010, "idle"}}, "3000 speaking, 4010 interrupted, 4260 by interrupt",
		},
		"stop_pipeline before the reply, which it does not stop": {
			[]cue{{2800, stopPipeline}, speaks, {6000, "tts_finished"}}, "3000 speaking, 6250 by server",
		},
		"the wake word takes the player": {
			[]cue{speaks, {4000, "wake_word_detected"}, {4400, "listening"}}, "3000 speaking, 4000 interrupted, 4000 by interrupt, 4000 listening",
		},
		"a conversation goes on into a mute": {
			[]cue{speaks, {4000, mute}, {4000, "tts_finished"}, {4000, "listening"}, {9000, unmute}, {9000, "idle"}},
			"3000 speaking, 4000 muted, 4250 by server, 9000 unmuted",
		},
		"an announcement swallows tts_finished": {[]cue{speaks}, "3000 speaking, 15250 by server"},
		"a longer text, with a number, lasts longer": {
			[]cue{{2600, `tts_text {"text": "It is 12 at noon"}`}, speaks}, "3000 speaking, 18050 by server",
		},
		"streamed speech has no limit until its text": {
			[]cue{{2600, "thinking"}, speaks, {40_000, `tts_text {"text": "It is noon"}`}}, "3000 speaking, 52250 by server",
		},
		"an announcement is not bound by the text of the reply that it replaced": {
			[]cue{speaks, {4000, "tts_speaking"}, {60_000, "tts_finished"}}, "3000 speaking, 60250 by server",
		},
		"nor by that of a turn that failed": {
			[]cue{{2600, "pipeline_error"}, speaks, {60_000, "tts_finished"}}, "2600 error, 2850 idle, 3000 speaking, 60250 by server",
		},
		"an announcement cuts the wake chime": {[]cue{{3000, "wake_word_detected"}}, "3000 listening, 8250 idle"},
		"an unmute cuts the wake chime":       {[]cue{{3000, "wake_word_detected"}, {3100, unmute}}, "3000 listening, 3350 idle"},
		"a needless unmute leaves the microphone open": {
			[]cue{{3000, "listening"}, {4000, unmute}, {4000, "idle"}, {6000, "tts_finished"}}, "3000 listening, 6250 idle",
		},
		"a turn that began under a mute listens from the unmute": {
			[]cue{{3000, "wake_word_detected"}, {3100, mute}, {3100, "listening"}, {9000, unmute}, {9000, "idle"}},
			"3000 listening, 3100 muted, 3350 idle, 9000 unmuted, 9000 listening",
		},
		"unless it has ended": {
			[]cue{{3000, "wake_word_detected"}, {3100, mute}, {3100, "listening"}, {8000, "tts_finished"}, {9000, unmute}},
			"3000 listening, 3100 muted, 3350 idle, 9000 unmuted",
		},
		"an old socket dies during a turn": {
			[]cue{{3000, "listening"}, {4000, stale}, {5000, "tts_speaking"}, {5500, stale}, {6000, "tts_finished"}},
			"3000 listening, 5000 speaking, 6250 by server",
		},
		"a new connection takes the microphone": {[]cue{{3000, "listening"}, {4000, connected}, {9000, stale}}, "3000 listening, 4250 idle"},
		"a client leaves, an announcement plays, and Home Assistant stops": {
			[]cue{{2600, "disconnected"}, speaks, {6000, "tts_finished"}, {6000, "idle"}, {9000, "disconnected"}},
			"2600 disconnected, 2600 offline, 3000 connected, 3000 speaking, 6250 by server, 9000 disconnected",
		},
		"Home Assistant is lost": {
			[]cue{{3000, "disconnected"}, {4000, `zeroconf {"status": "getting_started"}`}, {5000, `zeroconf {"status": "connected"}`}},
			"3000 disconnected, 3000 offline, 5000 connected",
		},
	} {
		t.Run(name, func(t *testing.T) {
			assert.Equal(t, "0 connected, 1000 listening, 2000 thinking, "+c.want, playLVA(t, slices.Concat(lvaQuestion, c.cues)).Story())
		})
	}
}

func TestLVAOnConnecting(t *testing.T) {
	for name, c := range map[string]struct {
		cues []cue
		want string
	}{
		"an old error is replayed": {[]cue{{0, snapshot}, {1, "pipeline_error"}}, "0 connected"},
		"an error follows a replay": {
			[]cue{{0, snapshot}, {1, "media_player_playing"}, {2, "pipeline_error"}}, "0 connected, 2 error",
		},
		"an old disconnected is replayed": {[]cue{{0, snapshot}, {1, "disconnected"}}, "0 connected"},
		"an error comes later":            {[]cue{{0, snapshot}, {2000, "pipeline_error"}}, "0 connected, 2000 error"},
		"a turn is under way":             {[]cue{{0, snapshot}, {1, "listening"}}, "0 connected, 1 listening"},
		"a wake word from before the mute is replayed": {
			[]cue{{0, testbed.LVASnapshot(true, true)}, {1, "wake_word_detected"}}, "0 connected, 0 muted",
		},
		"a new wake word unmutes": {
			[]cue{{0, testbed.LVASnapshot(true, true)}, {2000, "wake_word_detected"}}, "0 connected, 0 muted, 2000 listening, 2000 unmuted, 7250 idle",
		},
		"muted, and not connected": {[]cue{{0, testbed.LVASnapshot(false, true)}, {1, "disconnected"}}, "0 disconnected, 0 muted"},
	} {
		t.Run(name, func(t *testing.T) { assert.Equal(t, c.want, playLVA(t, c.cues).Story()) })
	}
}

func TestBadLVAEventsNameTheirCause(t *testing.T) {
	for text, cause := range map[string]string{
		`{"event":`:   "malformed JSON",
		`{"data":{}}`: "event: missing",
		`{"event":"muted","data":{"muted":"yes"}}`:                        "muted: data.muted: want true or false",
		`{"event":"volume_changed","data":{"volume":50}}`:                 "data.volume: want a number from 0 to 1",
		`{"event":"timer_ticking","data":{"seconds_left":5}}`:             "data.id: missing",
		`{"event":"timer_updated","data":{"id":"a","seconds_left":1e12}}`: "data.seconds_left: want a number from 0 to",
	} {
		_, err := lva.NewDecoder(false).Decode(0, text)
		assert.ErrorContains(t, err, cause)
	}
}

func TestLVAWordsNeedTranscripts(t *testing.T) {
	for event, want := range map[string][2]string{
		`stt_text {"text": "hi"}`: {`{"event":"stt_text"}`, `{"event":"stt_text","data":{"text":"hi"}}`},
		`tts_text {"text": "hi"}`: {`{"event":"tts_text"}`, `{"event":"tts_text","data":{"text":"hi"}}`},
		snapshot: {
			`{"event":"snapshot","data":{"muted":false,"ha_connected":true,"volume":1}}`,
			`{"event":"snapshot","data":{"muted":false,"ha_connected":true,"volume":1}}`,
		},
		`timer_ticking {"id": "a", "name": "pills", "total_seconds": 9, "seconds_left": 8}`: {
			`{"event":"timer_ticking","data":{"id":"a","total_seconds":9,"seconds_left":8}}`,
			`{"event":"timer_ticking","data":{"id":"a","name":"pills","total_seconds":9,"seconds_left":8}}`,
		},
	} {
		for i, transcripts := range []bool{false, true} {
			message, err := lva.NewDecoder(transcripts).Decode(0, testbed.LVAEvent(event))
			require.NoError(t, err)
			assert.JSONEq(t, want[i], string(message.Echo()))
			assert.True(t, transcripts || !strings.Contains(fmt.Sprint(message.Inputs), "pills"))
		}
	}
}

// FuzzLVA holds that whatever came before, the end of a turn leaves nothing lit.
func FuzzLVA(f *testing.F) {
	var turn string
	for _, c := range lvaQuestion {
		turn += testbed.LVAEvent(c.event) + "\n"
	}
	for _, event := range []string{mute, "pipeline_error", "disconnected", ringing("a"), ticking("a", 1), `zeroconf {"status":"connected"}`} {
		f.Add(turn + testbed.LVAEvent("tts_speaking") + "\n\n" + testbed.LVAEvent(event))
	}
	f.Fuzz(func(t *testing.T, events string) {
		s, decoder := testbed.NewStage(), lva.NewDecoder(true)
		var now time.Duration
		for text := range strings.Lines(events + "\n" + testbed.LVAEvent("tts_finished")) {
			if text == "\n" {
				decoder.Command(now, state.AskInterrupt)
			}
			now += 100 * time.Millisecond
			message, err := decoder.Decode(now, text)
			require.True(t, err != nil || json.Valid(message.Echo()))
			s.Apply(now, message)
		}
		s.RunUntil(now + state.Gap)
		require.False(t, s.Machine.State().Busy(), s.Seen)
	})
}

func BenchmarkLVA(b *testing.B) {
	for _, c := range []struct{ name, event string }{{"small", "thinking"}, {"32KB", "tts_text " + longReply}} {
		b.Run(c.name, func(b *testing.B) {
			b.ReportAllocs()
			text, decoder := testbed.LVAEvent(c.event), lva.NewDecoder(false)
			for b.Loop() {
				if _, err := decoder.Decode(0, text); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}

var longReply = `{"text": "` + strings.Repeat("It is noon. ", 32<<10/12) + `"}`

func TestAnEarlyStopIsKeptForItsOwnTurnAlone(t *testing.T) {
	const wake, stop, reply = "wake_word_detected", stopPipeline, "tts_speaking"
	for name, c := range map[string]struct {
		steps []string
		stops bool
	}{
		"in the chime":            {[]string{wake, stop, "listening", "stt_text", "thinking", reply}, true},
		"while listening":         {[]string{wake, "listening", stop, "stt_text", "thinking", reply}, true},
		"with no wake word":       {[]string{"listening", stop, "thinking", reply}, true},
		"while thinking":          {[]string{"listening", "thinking", stop, "ask listen", reply}, true},
		"while idle":              {[]string{stop, wake, "listening", "thinking", reply}, false},
		"nothing was said":        {[]string{"listening", stop, "tts_finished", "idle", reply}, false},
		"an error":                {[]string{"listening", stop, "pipeline_error", reply}, false},
		"a mute":                  {[]string{"listening", stop, mute, reply}, false},
		"Home Assistant is lost":  {[]string{"listening", stop, "disconnected", reply}, false},
		"a bell cuts the chime":   {[]string{wake, stop, ringing("a"), "idle", reply}, false},
		"a new wake word":         {[]string{wake, stop, wake, "listening", "thinking", reply}, false},
		"a new turn with no word": {[]string{"listening", "thinking", stop, "listening", "thinking", reply}, false},
		"asked to listen again":   {[]string{wake, stop, "ask listen", "listening", "thinking", reply}, false},
	} {
		decoder, stops := lva.NewDecoder(false), false
		for _, step := range c.steps {
			if action, ok := strings.CutPrefix(step, "ask "); ok {
				decoder.Command(0, state.Action(action))
				continue
			}
			_, err := decoder.Decode(0, testbed.LVAEvent(step))
			require.NoError(t, err, name)
			stops = decoder.FollowUp() == state.AskInterrupt
		}
		assert.Equal(t, c.stops, stops, name)
	}
}
