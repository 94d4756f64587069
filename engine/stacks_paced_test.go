package engine_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

// These stacks send their audio another way, at the pace at which it plays.

var pipecatWords = vocabulary{
	"ready":       `{"label":"rtvi-ai","type":"bot-ready"}`,
	"user":        `{"label":"rtvi-ai","type":"user-%s-speaking"}`,
	"bot":         `{"label":"rtvi-ai","type":"bot-%s-speaking"}`,
	"llm":         `{"label":"rtvi-ai","type":"bot-llm-%s"}`,
	"tts":         `{"label":"rtvi-ai","type":"bot-tts-%s"}`,
	"tool":        `{"label":"rtvi-ai","type":"llm-function-call-%s","data":{"cancelled":false}}`,
	"uncalls":     `{"label":"rtvi-ai","type":"llm-function-call-stopped","data":{"cancelled":true}}`,
	"interrupted": `{"label":"rtvi-ai","type":"bot-interrupted"}`,
	"mute":        `{"label":"rtvi-ai","type":"user-mute-%s"}`,
	"error":       `{"label":"rtvi-ai","type":"error","data":{"error":"no voice","fatal":%s}}`,
}

func TestPipecat(t *testing.T) {
	const asks = "1000 user started, 1000 interrupted, 2000 user stopped, 2050 llm started, "
	checkStack(t, "pipecat", pipecatWords, []stackCase{
		{"a turn", asks + "2400 tts started, 2500 bot started, 2500 mute started, 2900 llm stopped, 3500 tts stopped, 6500 bot stopped, 6500 mute stopped",
			asked + "2500 speaking, 6750 idle", []int{2600, 6600}},
		{"a greeting before the client is ready", "100 tts started, 500 bot started, 600 ready, 2500 bot stopped", "100 thinking, 500 speaking, 2750 idle", nil},
		{"slow synthesis", asks + "2400 llm stopped, 2400 tts started, 7000 bot started, 9000 bot stopped", asked + "7000 speaking, 9250 idle", nil},
		{"an LLM that stalls", asks + "2500 bot started, 4000 bot stopped, 6000 bot started, 6100 llm stopped, 8000 bot stopped",
			asked + "2500 speaking, 4000 thinking, 6000 speaking, 8250 idle", nil},
		{"two silent tool calls", asks + "2400 tool started, 2400 tool started, 2400 llm stopped, 2410 tool in-progress, 3000 tool stopped, 22000 tool stopped, " +
			"22050 llm started, 22500 bot started, 22600 llm stopped, 24500 bot stopped", asked + "22500 speaking, 24750 idle", nil},
		{"a tool that never answers", asks + "2400 tool started, 2500 llm stopped", asked + "32500 idle", nil},
		{"a tool that is cancelled", asks + "2400 tool started, 2500 llm stopped, 4000 uncalls", asked + "4250 idle", nil},
		{"a preamble and a slow tool", asks + "2400 tool started, 2400 llm stopped, 2500 bot started, 4500 bot stopped, 9000 tool stopped, 9050 llm started, " +
			"9500 bot started, 9600 llm stopped, 11500 bot stopped", asked + "2500 speaking, 4500 thinking, 9500 speaking, 11750 idle", []int{2600, 4600, 9600, 11600}},
		{"a second run while the preamble plays", asks + "2400 tool started, 2400 llm stopped, 2500 bot started, 3000 tool stopped, 3050 llm started, 3500 llm stopped, " +
			"4500 bot stopped, 4500 bot started, 8000 bot stopped", asked + "2500 speaking, 4500 thinking, 4500 speaking, 8250 idle", nil},
		{"a barge-in", asks + "2500 bot started, 4000 user started, 4000 interrupted, 4010 llm stopped, 4010 bot stopped",
			asked + "2500 speaking, 4000 barge-in, 4000 listening", []int{2600, 4100}},
		{"speech while it thinks", asks + "2500 user started, 2500 interrupted, 2510 llm stopped", asked + "2500 listening", nil},
		{"speech after the reply", asks + "2500 bot started, 2600 llm stopped, 4000 bot stopped, 4100 user started, 4100 interrupted", asked + "2500 speaking, 4100 listening", nil},
		{"speech that may not interrupt", asks + "2500 bot started, 2600 llm stopped, 3000 user started, 5000 user stopped, 6500 bot stopped",
			asked + "2500 speaking, 6500 thinking, 13000 idle", []int{2600, 6600}},
		{"the next run has begun when a reply that was talked over stops", asks + "2500 bot started, 2600 llm stopped, 3000 user started, 5000 user stopped, 5050 llm started, " +
			"6500 bot stopped, 8000 llm stopped", asked + "2500 speaking, 6500 thinking, 16000 idle", []int{2700, 6700}},
		{"a reply that overtakes the end of the speech", "1000 user started, 2500 bot started, 2800 user stopped, 4000 bot stopped", "1000 listening, 2500 speaking, 4250 idle", nil},
		{"speech that gets no reply", "1000 user started, 1000 interrupted, 2000 user stopped", asked + "10000 idle", nil},
		{"errors", asks + "3000 error false, 3010 llm stopped, 4000 error true, 5000 ready", asked + "3000 pipecat:error, 3250 idle, 4000 pipecat:fatal, 4000 offline, 5000 idle", nil},
		{"joining in mid-reply", "500 llm stopped, 600 tool stopped, 700 bot stopped", "", nil},
		{"owning the link in mid-turn", "1000 user started, 1500 own, 2000 user stopped", asked + "10000 idle", nil},
	})
}

var livekitWords = vocabulary{
	"agent":  `{"type":"agent_state_changed","new_state":"%s"}`,
	"ready":  `{"type":"agent_state_changed","old_state":"initializing","new_state":"listening"}`,
	"member": `{"lk.agent.state":"%s"}`,
	"user":   `{"type":"user_state_changed","new_state":"%s"}`,
	"said":   `{"type":"conversation_item_added","item":{"type":"message","role":"assistant","interrupted":%s}}`,
	"error":  `{"type":"error","error":{"type":"llm_error","recoverable":%s}}`,
	"repr":   `{"type":"error","error":"ValueError()"}`,
	"close":  `{"type":"close","reason":"%s"}`,
}

func TestLiveKit(t *testing.T) {
	const replies, spoke = "1000 ready, 1100 user speaking, 1900 user listening, 2000 agent thinking, 2500 agent speaking, ", asked + "2500 speaking, "
	checkStack(t, "livekit", livekitWords, []stackCase{
		{"a turn", "0 agent initializing, " + replies + "6500 said false, 6500 agent listening, 21000 user away", spoke + "6500 listening", []int{2600, 6600}},
		{"a room member, which misses a state", "1000 member listening, 2500 member speaking, 4000 member dancing, 5000 member idle", "1000 listening, 2500 speaking, 5250 idle", nil},
		{"a preamble and a tool", replies + "4500 agent thinking, 49500 agent speaking, 51500 agent listening",
			spoke + "4500 thinking, 49500 speaking, 51500 listening", []int{2600, 4600, 49600, 51600}},
		{"a barge-in that pauses first", replies + "3500 user speaking, 4000 agent listening, 5000 user listening, 5200 said true, 5300 agent thinking, 5600 agent listening",
			spoke + "4000 barge-in, 4000 listening, 5300 thinking, 5600 listening", []int{2600, 4100}},
		{"a barge-in that turns out false", replies + "3500 user speaking, 4000 agent listening, 4200 user listening, 6000 agent speaking, 8000 said false, 8000 agent listening",
			spoke + "4000 barge-in, 4000 listening, 6000 speaking, 8000 listening", nil},
		{"an interrupt by the app", replies + "4000 said true, 4000 agent listening", spoke + "4000 barge-in, 4000 listening", nil},
		{"an interrupt whose message comes late", replies + "4000 agent listening, 4010 said true", spoke + "4000 listening, 4010 barge-in", nil},
		{"an interrupt that the app reports too", replies + "4000 stop, 4010 said true, 4010 agent listening", spoke + "4000 barge-in, 4010 listening", nil},
		{"an answer that overlaps the last word, and then a barge-in", replies + "6400 user speaking, 6500 said false, 6500 agent listening, 7000 agent speaking, 8000 agent listening",
			spoke + "6500 listening, 7000 speaking, 8000 barge-in, 8000 listening", nil},
		{"speech that does not interrupt", replies + "3000 user speaking, 3300 user listening, 6500 agent listening, 6600 user speaking", spoke + "6500 listening", nil},
		{"errors", "1000 ready, 2000 agent thinking, 2500 error true, 3000 error false, 3100 repr, 4000 close error, 5000 ready",
			asked + "3000 llm:unrecoverable, 3100 livekit:unrecoverable, 4000 offline, 5000 idle, 5000 listening", nil},
		{"the user leaves", "1000 ready, 2000 close participant_disconnected", "1000 listening, 2000 idle", nil},
	})
}

var xiaozhiWords = vocabulary{
	"hello":   `{"type":"hello","transport":"websocket"}`,
	"goodbye": `{"type":"goodbye"}`,
	"wake":    `{"type":"listen","state":"detect","text":"hey"}`,
	"listen":  `{"type":"listen","state":"start","mode":"%s"}`,
	"release": `{"type":"listen","state":"stop"}`,
	"stt":     `{"type":"stt"}`,
	"tts":     `{"type":"tts","state":"%s"}`,
	"abort":   `{"type":"abort"}`,
	"alert":   `{"type":"alert","status":"x","message":"y","emotion":"sad"}`,
}

func TestXiaoZhi(t *testing.T) {
	const replies, spoke = "2000 stt, 2500 tts start, 2500 tts sentence_start, ", asked + "2500 speaking, "
	checkStack(t, "xiaozhi", xiaozhiWords, []stackCase{
		{"auto", "900 hello, 990 wake, 1000 listen auto, " + replies + "6500 tts stop, 6900 listen auto, 9000 goodbye", spoke + "6500 listening, 9000 idle", []int{2600, 6600}},
		{"manual", "1000 listen manual, 2000 release, " + replies + "6500 tts stop", spoke + "6750 idle", []int{2600, 6600}},
		{"realtime", "1000 listen realtime, " + replies + "6500 tts stop", spoke + "6500 listening", []int{2600, 6600}},
		{"a server that names no sentences", "500 tts start, 2500 tts stop, 3000 tts start, 4000 tts stop", "500 speaking, 2750 idle, 3000 speaking, 4250 idle", nil},
		{"a server that starts before it has words, and calls a tool", "1000 listen auto, 2000 stt, 2000 tts start, 3000 tts sentence_start, 5000 tts stop, 6000 goodbye, " +
			"7000 hello, 7000 listen auto, 8000 stt, 8000 tts start, 9000 stt, 28000 tts sentence_start, 30000 tts stop",
			asked + "3000 speaking, 5000 listening, 6000 idle, 7000 listening, 8000 thinking, 28000 speaking, 30000 listening", []int{3100, 5100, 28100, 30100}},
		{"a server that starts at once, and names no sentences", "1000 listen auto, 2000 stt, 2000 tts start, 4000 tts stop, 5000 stt, 5100 tts start, 7000 tts stop",
			asked + "4000 listening, 5000 thinking, 5100 speaking, 7000 listening", nil},
		{"a barge-in, and a late sentence", "1000 listen auto, " + replies + "4000 abort, 4000 listen auto, 4010 tts sentence_start, 4100 tts stop",
			spoke + "4000 barge-in, 4000 listening", []int{2600, 4100}},
		{"a barge-in whose stop comes in the next turn", "1000 listen manual, 2000 release, " + replies + "4000 abort, 4000 listen manual, 4300 release, 4400 tts stop",
			spoke + "4000 barge-in, 4000 listening, 4300 thinking, 12300 idle", nil},
		{"a barge-in in realtime", "1000 listen realtime, " + replies + "4000 abort, 4100 tts stop", spoke + "4000 barge-in, 4000 listening", nil},
		{"an abort with no reply", "1000 listen auto, 1500 abort, 1500 listen auto, 1600 tts stop, " + replies + "4000 tts stop", spoke + "4000 listening", nil},
		{"speech that gets no reply", "1000 listen manual, 2000 release", asked + "10000 idle", nil},
		{"the user ends it", "1000 listen auto, 2000 release", "1000 listening, 2250 idle", nil},
		{"the app interrupts nothing", "100 hello, 200 stop, 500 tts sentence_start, 2000 tts stop", "200 barge-in, 500 speaking, 2250 idle", nil},
		{"an alert", "1000 listen manual, 2000 release, 3000 alert", asked + "3000 xiaozhi:alert, 3250 idle", nil},
		{"joining in mid-reply", "500 tts sentence_start, 2000 tts stop, 2100 listen auto", "500 speaking, 2100 listening", nil},
	})
}

func TestXiaoZhisMicrophoneIsOpenInAReplyOnlyInRealtime(t *testing.T) {
	for mode, open := range map[string]bool{"auto": false, "manual": false, "realtime": true} {
		r := newStackRun(t, nil, false).play("xiaozhi", xiaozhiWords, "1000 listen "+mode+", 2000 stt")
		assert.True(t, r.Snapshot().Listening, mode)
		r.play("xiaozhi", xiaozhiWords, "2500 tts start, 2500 tts sentence_start")
		assert.Equal(t, open, r.Snapshot().Listening, mode)
	}
}
