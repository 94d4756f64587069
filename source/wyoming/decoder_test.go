package wyoming_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"agentd/internal/lines"
	"agentd/protocol"
	"agentd/source/wyoming"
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
	hangUp     = "(hangs up)"
	threeSecs  = `audio-stop {"timestamp": 3000}`
	sixSecs    = `audio-stop {"timestamp": 6000}`
	transcript = `transcript {"text": "what time is it"}`
)

type wyomingStage struct {
	*testbed.Stage
	decoder *wyoming.Decoder
}

func newWyomingStage() wyomingStage {
	return wyomingStage{testbed.NewStage(), wyoming.NewDecoder(true)}
}

func (s wyomingStage) expireUntil(now time.Duration) {
	for due := s.decoder.Deadline(); due <= now && due != state.Never; due = s.decoder.Deadline() {
		s.Apply(due, s.decoder.Expire(due))
	}
}

func playWyoming(t *testing.T, cues []cue) string { return stageWyoming(t, cues).Story() }

func stageWyoming(t *testing.T, cues []cue) wyomingStage {
	s := newWyomingStage()
	for _, c := range cues {
		s.expireUntil(c.at())
		if c.event == hangUp {
			s.Apply(c.at(), s.decoder.HangUp())
			continue
		}
		message, _, err := s.decoder.Next(c.at(), frames(testbed.WyomingFrame(c.event)))
		require.NoError(t, err, c.event)
		s.Apply(c.at(), message)
	}
	s.expireUntil(state.Never)
	return s
}

func frames(text string) *lines.Reader {
	return lines.NewReader(strings.NewReader(text), protocol.MaxLine)
}

// question is the start of a turn, as a satellite with its own wake word sends it.
var question = []cue{
	{0, "satellite-connected"}, {0, "run-satellite"}, {0, "streaming-stopped"},
	{1000, `run-pipeline {"end_stage": "tts"}`}, {1000, `detection {"name": "ok_nabu"}`}, {1000, "streaming-started"},
	{1100, "transcribe"}, {1300, "voice-started"}, {2000, "voice-stopped"}, {2200, transcript}, {2200, "streaming-stopped"},
}

func TestWyomingReplies(t *testing.T) {
	for name, c := range map[string]struct {
		cues []cue
		want string
	}{
		"snd-command's played is exact": {
			[]cue{{2500, "synthesize"}, {3000, "audio-start"}, {3000, threeSecs}, {6400, "played"}},
			"3000 speaking, 6400 by player",
		},
		"snd-uri's played is not believed": {
			[]cue{{3000, "audio-start"}, {3010, threeSecs}, {3020, "played"}},
			"3000 speaking, 6000 by server",
		},
		"nor is it for a very short reply": {
			[]cue{{3000, "audio-start"}, {3000, `audio-stop {"timestamp": 200}`}, {3010, "played"}},
			"3000 speaking, 3200 by server",
		},
		"played never comes": {
			[]cue{{3000, "audio-start"}, {3000, threeSecs}},
			"3000 speaking, 17500 by server",
		},
		"streamed speech ran dry on the way": {
			[]cue{{3000, "audio-start"}, {5000, "synthesize"}, {6000, threeSecs}, {8800, "played"}},
			"3000 speaking, 8800 by player",
		},
		"a second reply queues behind the first": {
			[]cue{{3000, "audio-start"}, {3000, threeSecs}, {4000, "audio-start"}, {4000, threeSecs}, {6100, "played"}, {9200, "played"}},
			"3000 speaking, 9200 by player",
		},
		"the first ends while the second is being sent": {
			[]cue{{3000, "audio-start"}, {3000, threeSecs}, {6000, "audio-start"}, {6100, "played"}, {6200, threeSecs}, {9200, "played"}},
			"3000 speaking, 9200 by player",
		},
		"the wake word does not stop the reply": {
			[]cue{{3000, "audio-start"}, {3000, threeSecs}, {4000, "detection"}, {6100, "played"}},
			"3000 speaking, 6100 by player, 6100 listening",
		},
		"a length in seconds": {
			[]cue{{3000, "audio-start"}, {3010, `audio-stop {"timestamp": 6.0}`}, {3400, "played"}}, "3000 speaking, 9000 by server",
		},
		"a whole number of seconds": {
			[]cue{{3000, "audio-start"}, {3010, `audio-stop {"timestamp": 6}`}, {3020, "played"}}, "3000 speaking, 9000 by server",
		},
		"one chunk's worth of milliseconds": {
			[]cue{{3000, "audio-start"}, {3010, `audio-stop {"timestamp": 46}`}, {3020, "played"}}, "3000 speaking, 3046 by server",
		},
		"milliseconds with a decimal point": {
			[]cue{{3000, "audio-start"}, {3010, `audio-stop {"timestamp": 6000.0}`}, {3020, "played"}}, "3000 speaking, 9000 by server",
		},
		"a slow player": {
			[]cue{{3000, "audio-start"}, {3100, `audio-stop {"timestamp": 11900}`}, {19500, "played"}}, "3000 speaking, 19500 by player",
		},
		"a long tool call, and then all of the reply": {
			[]cue{{3000, "audio-start"}, {40000, `audio-stop {"timestamp": 25000}`}, {64000, "played"}}, "3000 speaking, 64000 by player",
		},
		"a wake word while the reply is arriving": {
			[]cue{{3000, "audio-start"}, {4000, "detection"}, {4100, "transcribe"}, {5500, "voice-started"}, {6000, sixSecs}, {9100, "played"}},
			"3000 speaking, 9100 by player, 9100 listening",
		},
		"and a whole question": {
			[]cue{{3000, "audio-start"}, {4000, "detection"}, {5500, "voice-stopped"}, {6000, sixSecs}, {7000, transcript}, {9100, "played"}},
			"3000 speaking, 9100 by player, 9100 thinking, 22250 idle",
		},
		"and an error of the new turn": {
			[]cue{{3000, "audio-start"}, {4000, "detection"}, {5000, `error {"code": "stt-stream-failed"}`}, {6000, sixSecs}, {9100, "played"}},
			"3000 speaking, 5000 error, 9100 by player",
		},
		"the server's wake word times out while the reply is arriving": {
			[]cue{{3000, "audio-start"}, {4000, `error {"code": "wake-word-timeout"}`}, {6000, sixSecs}, {9100, "played"}},
			"3000 speaking, 9100 by player",
		},
		"a reply that was given up turns out to be playing": {
			[]cue{{3000, "audio-start"}, {4000, `error {"code": "intent-failed"}`}, {6000, sixSecs}, {9100, "played"}},
			"3000 speaking, 4000 error, 4250 by server, 6000 speaking, 9100 by player",
		},
		"a lost played is not taken from the next reply": {
			[]cue{
				{3000, "audio-start"}, {3000, threeSecs}, {9000, "detection"}, {11000, "voice-stopped"},
				{12000, "audio-start"}, {12000, threeSecs}, {15100, "played"},
			},
			"3000 speaking, 11000 by timeout, 11000 thinking, 12000 speaking, 15100 by player",
		},
		"a late reply leaves the next turn's microphone open": {
			[]cue{{2500, "detection"}, {2500, "streaming-started"}, {3000, "audio-start"}, {3000, threeSecs}, {6100, "played"}},
			"2500 listening, 3000 speaking, 6100 by player, 6100 listening",
		},
		"slow synthesis": {[]cue{{2500, "synthesize"}, {42000, "audio-start"}, {42000, threeSecs}, {45000, "played"}}, "42000 speaking, 45000 by player"},
		"a slow answer is waited for the next time": {
			[]cue{
				{22200, "synthesize"}, {23000, "audio-start"}, {23000, threeSecs}, {26000, "played"},
				{30000, "detection"}, {32000, transcript},
			},
			"17450 idle, 22200 thinking, 23000 speaking, 26000 by player, 30000 listening, 32000 thinking, 72250 idle",
		},
		"an announcement after a silent turn is no slow answer": {
			[]cue{
				{40000, "audio-start"}, {40000, "audio-stop"}, {42000, "played"},
				{50000, "detection"}, {51000, "synthesize"}, {52000, transcript},
			},
			"17450 idle, 40000 speaking, 42000 by player, 50000 listening, 52000 thinking, 67250 idle",
		},
		"nothing to say": {nil, "17450 idle"},
		"nothing to say, with the server's wake word": {[]cue{{2500, "detect"}}, "2750 idle"},
		"the server's wake word restarts before the audio": {
			[]cue{{2500, "synthesize"}, {2500, "detect"}, {4000, "audio-start"}, {4000, threeSecs}, {7000, "played"}},
			"4000 speaking, 7000 by player",
		},
		"an error": {[]cue{{2500, `error {"code": "intent-failed", "text": "no"}`}}, "2500 error, 2750 idle"},
		"an error in place of audio-stop": {
			[]cue{{3000, "audio-start"}, {4000, `error {"code": "tts-failed"}`}},
			"3000 speaking, 4000 error, 4250 by server",
		},
		"the next turn in place of audio-stop": {
			[]cue{{3000, "audio-start"}, {9000, "detection"}},
			"3000 speaking, 19000 by server, 19000 listening",
		},
		"the server is lost, and the reply plays on": {
			[]cue{{3000, "audio-start"}, {3000, threeSecs}, {4000, "satellite-disconnected"}, {4000, "streaming-stopped"}, {6100, "played"}},
			"3000 speaking, 4000 disconnected, 6100 by player",
		},
		"the satellite dies in its reply": {
			[]cue{{3000, "audio-start"}, {3000, threeSecs}, {4000, hangUp}},
			"3000 speaking, 4000 disconnected, 4000 by server",
		},
	} {
		t.Run(name, func(t *testing.T) {
			assert.Equal(t, "0 connected, 1000 listening, 2000 thinking, "+c.want, playWyoming(t, slices.Concat(question, c.cues)))
		})
	}
}

func TestWyomingGivesEachReplysExactLength(t *testing.T) {
	const start = "audio-start"
	for name, c := range map[string]struct {
		cues []cue
		// want has the Remaining and the Audio of each false.
		want []string
	}{
		"at audio-stop":                  {[]cue{{0, start}, {100, threeSecs}}, []string{"2.9s 3s"}},
		"again when played is too early": {[]cue{{0, start}, {100, threeSecs}, {200, "played"}}, []string{"2.9s 3s", "2.8s 3s"}},
		"its own, behind another reply": {
			[]cue{{0, start}, {0, threeSecs}, {1000, start}, {1000, `audio-stop {"timestamp": 1500}`}}, []string{"3s 3s", "3.5s 1.5s"},
		},
		"none for a reply that fails after another": {
			[]cue{{0, start}, {0, threeSecs}, {1000, start}, {2000, `error {"code": "tts-failed"}`}}, []string{"3s 3s", "1s 0s"},
		},
		"none for an announcement": {[]cue{{0, start}, {0, "audio-stop"}}, nil},
		"from seconds":             {[]cue{{0, start}, {100, `audio-stop {"timestamp": 3.42}`}}, []string{"3.32s 3.42s"}},
	} {
		decoder := wyoming.NewDecoder(false)
		var falses []string
		for _, cue := range c.cues {
			message, _, err := decoder.Next(cue.at(), frames(testbed.WyomingFrame(cue.event)))
			require.NoError(t, err)
			for _, in := range message.Inputs {
				if in.Kind == state.SetSpeaking && !in.On {
					falses = append(falses, fmt.Sprint(in.Remaining, in.Audio))
				}
			}
		}
		assert.Equal(t, c.want, falses, name)
	}
}

func TestWyomingOutsideAReply(t *testing.T) {
	for name, c := range map[string]struct {
		cues []cue
		want string
	}{
		"a long announcement, which has no length": {
			[]cue{{0, "audio-start"}, {100, "audio-stop"}, {45000, "played"}}, "0 speaking, 45000 by player",
		},
		"a reply queues behind it": {
			[]cue{{0, "audio-start"}, {100, "audio-stop"}, {5000, "audio-start"}, {5000, threeSecs}, {45000, "played"}, {48100, "played"}},
			"0 speaking, 48100 by player",
		},
		"recognition takes 24 s": {
			[]cue{{0, "detection"}, {1000, "voice-stopped"}, {25000, transcript}, {26000, "audio-start"}, {26000, threeSecs}, {29000, "played"}},
			"0 listening, 1000 thinking, 26000 speaking, 29000 by player",
		},
		"a slow answer, where detect would close a silent turn": {
			[]cue{{0, `run-pipeline {"restart_on_end": true}`}, {0, "detection"}, {1000, transcript}, {60000, "detect"}},
			"0 listening, 1000 thinking, 60250 idle",
		},
		"Home Assistant stops while the satellite is muted": {
			[]cue{
				{0, "pause-satellite"}, {7000, "satellite-disconnected"},
				{60000, "satellite-connected"}, {60000, "pause-satellite"}, {60010, "satellite-disconnected"},
			},
			"0 muted, 60010 disconnected",
		},
		"an announcement through snd-uri": {
			[]cue{{0, "audio-start"}, {100, "audio-stop"}, {110, "played"}}, "0 speaking, 110 by server",
		},
		"an announcement after played was caught early": {
			[]cue{{0, "audio-start"}, {0, threeSecs}, {10, "played"}, {5000, "audio-start"}, {5000, "audio-stop"}, {5500, "played"}},
			"0 speaking, 3000 by server, 5000 speaking, 5500 by server",
		},
		"an announcement that is never played": {[]cue{{0, "audio-start"}, {100, "audio-stop"}}, "0 speaking, 180100 by timeout"},
		"joining in the middle of a reply":     {[]cue{{0, threeSecs}, {3000, "played"}, {4000, "detection"}}, "4000 listening"},
		"streaming for the server's wake word": {
			[]cue{{0, "streaming-started"}, {0, "detect"}, {3000, `error {"code": "wake-word-timeout"}`}, {5000, "detection"}}, "5000 listening",
		},
		"another satellite heard it first": {
			[]cue{{0, "detection"}, {100, `error {"code": "duplicate_wake_up_detected"}`}}, "0 listening, 350 idle",
		},
		"nobody spoke": {
			[]cue{{0, "detection"}, {5000, `error {"code": "stt-no-text-recognized"}`}}, "0 listening, 5000 error, 5250 idle",
		},
		"a satellite with no speaker": {
			[]cue{{0, `run-pipeline {"end_stage": "handle"}`}, {0, "detection"}, {1000, "voice-stopped"}, {1500, transcript}},
			"0 listening, 1000 thinking, 1750 idle",
		},
		"mute is not a lost link": {
			[]cue{{0, "detection"}, {1000, "pause-satellite"}, {7000, "satellite-disconnected"}, {60000, "satellite-connected"}, {60000, "run-satellite"}},
			"0 listening, 1000 muted, 1250 idle, 60000 unmuted",
		},
		"Home Assistant restarts": {
			[]cue{{0, "pause-satellite"}, {10, "satellite-disconnected"}, {60000, "satellite-connected"}, {60000, "run-satellite"}},
			"0 muted, 10 disconnected, 10 unmuted, 60000 connected",
		},
		"the satellite restarts while muted": {
			[]cue{{0, "pause-satellite"}, {1000, hangUp}, {3000, "satellite-connected"}}, "0 muted, 1000 disconnected, 1000 unmuted, 3000 connected",
		},
		"and then loses its server, which is no longer the mute's doing": {
			[]cue{{0, "pause-satellite"}, {1000, hangUp}, {3000, "satellite-connected"}, {7000, "satellite-disconnected"}},
			"0 muted, 1000 disconnected, 1000 unmuted, 3000 connected, 7000 disconnected",
		},
		"run-satellite is lost": {[]cue{{0, "pause-satellite"}, {1000, "detection"}}, "0 muted, 1000 listening, 1000 unmuted"},
	} {
		t.Run(name, func(t *testing.T) { assert.Equal(t, "0 connected, "+c.want, playWyoming(t, c.cues)) })
	}
}
