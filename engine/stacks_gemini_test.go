package engine_test

import (
	"strings"
	"testing"
)

var geminiWords = vocabulary{
	"ready":       `{"setupComplete":{}}`,
	"talks":       `{"voiceActivity":{"type":"ACTIVITY_START"}}`,
	"stops":       `{"voiceActivity":{"type":"ACTIVITY_END"}}`,
	"signal":      `{"voiceActivityDetectionSignal":{"vadSignalType":"VAD_SIGNAL_TYPE_%s"}}`,
	"holds":       `{"realtimeInput":{"activityStart":{}}}`,
	"releases":    `{"realtimeInput":{"activityEnd":{}}}`,
	"closes":      `{"realtimeInput":{"audioStreamEnd":true}}`,
	"types":       `{"clientContent":{"turnComplete":true}}`,
	"thought":     `{"serverContent":{"modelTurn":{"parts":[{"text":"hm","thought":true}]}}}`,
	"audio":       `{"serverContent":{"modelTurn":{"parts":[{"inlineData":{"mimeType":"audio/pcm;rate=24000","data":%s}}]}}}`,
	"whole":       `{"serverContent":{"modelTurn":{"parts":[{"inlineData":{"mimeType":"audio/pcm; Rate=16000","data":32000}},{"inlineData":{"mimeType":"audio/pcm","data":48000}}]},"turnComplete":true}}`,
	"generated":   `{"serverContent":{"generationComplete":true}}`,
	"complete":    `{"serverContent":{"turnComplete":true}}`,
	"status":      `{"serverContent":{"turnComplete":true,"interactionStatus":"%s"}}`,
	"reason":      `{"serverContent":{"turnComplete":true,"turnCompleteReason":"%s"}}`,
	"waits":       `{"serverContent":{"waitingForInput":true}}`,
	"interrupted": `{"serverContent":{"interrupted":true}}`,
	"calls":       `{"toolCall":{"functionCalls":[{"id":"1"}]}}`,
	"result":      `{"toolResponse":{}}`,
	"uncalls":     `{"toolCallCancellation":{"ids":["1"]}}`,
	"leaving":     `{"goAway":{"timeLeft":"10s"}}`,
	"quota":       `{"error":{"code":429,"status":"RESOURCE_EXHAUSTED"}}`,
	"error":       `{"error":{"code":1011}}`,
}

const (
	geminiAsks  = "1000 talks, 2000 stops, "
	geminiReply = geminiAsks + "2500 audio 48000, 2700 audio 144000, 2900 generated"
)

var geminiCases = []stackCase{
	{"a turn", "0 ready, " + geminiReply + ", 6400 complete", asked + "2500 speaking, 6500 idle", []int{2700, 6700}},
	{"a turn with no word of the user", "0 ready, 500 audio 96000, 600 generated, 600 complete", "500 speaking, 2500 idle", []int{600, 2600}},
	{"a whole reply in one message, at two rates", "0 ready, 500 whole", "500 speaking, 2500 idle", nil},
	{"long thought", geminiAsks + "3000 thought, 20000 audio 48000, 20100 thought, 20200 complete", asked + "20000 speaking, 21000 idle", nil},
	{"the other signal of speech", "1000 signal SOS, 2000 signal EOS, 3000 waits", asked + "3250 idle", nil},
	{"push-to-talk", "1000 holds, 2000 releases, 2500 audio 48000, 2600 complete", asked + "2500 speaking, 3500 idle", nil},
	{"the microphone closes", "500 closes, 1000 talks, 2000 closes", asked + "10000 idle", nil},
	{"a silent tool call", geminiAsks + "2500 calls, 2600 complete, 22500 audio 96000, 22600 generated, 24400 complete", asked + "22500 speaking, 24500 idle", []int{22600, 24600}},
	{"a tool that never answers", geminiAsks + "2500 calls", asked + "32500 idle", nil},
	{"a tool's answer with no reply", geminiAsks + "2500 calls, 3000 result", asked + "11000 idle", nil},
	{"a tool call that is cancelled", "500 calls, 1000 uncalls", "500 thinking, 1250 idle", nil},
	{"a preamble and a slow tool", geminiAsks + "2500 audio 96000, 2600 calls, 9500 audio 96000, 9600 complete",
		asked + "2500 speaking, 4500 thinking, 9500 speaking, 11500 idle", []int{2600, 4600, 9600, 11600}},
	{"more audio while the preamble plays", geminiAsks + "2500 audio 192000, 2700 calls, 3500 audio 144000, 3800 generated, 9400 complete",
		asked + "2500 speaking, 9500 idle", []int{2600, 6300, 6700, 9600}},
	{"work in the background", geminiAsks + "2500 audio 48000, 2600 status IN_PROGRESS, 9000 status IDLE", asked + "2500 speaking, 3500 thinking, 9250 idle", nil},
	{"a barge-in during generation", geminiAsks + "2500 audio 480000, 4000 talks, 4000 interrupted, 4010 audio 48000, 4020 complete, 6000 stops, 6500 audio 96000, 6600 complete",
		asked + "2500 speaking, 4000 barge-in, 4000 listening, 6000 thinking, 6500 speaking, 8500 idle", []int{2600, 4100, 6600, 8600}},
	{"a barge-in after generation", geminiReply + ", 5000 interrupted, 5010 complete, 7000 audio 48000, 7100 complete",
		asked + "2500 speaking, 5000 barge-in, 5250 idle, 7000 speaking, 8000 idle", nil},
	{"a barge-in with no turnComplete", geminiAsks + "2500 audio 480000, 4000 interrupted, 6000 audio 48000, 6100 complete",
		asked + "2500 speaking, 4000 barge-in, 4250 idle, 6000 speaking, 7000 idle", []int{2600, 4100, 6100, 7100}},
	{"the app stops the wait for an answer", geminiAsks + "2500 stop, 2600 interrupted, 2610 complete", asked + "2500 barge-in, 2750 idle", nil},
	{"typed text interrupts, and the app says so too", geminiReply + ", 4000 types, 4100 interrupted, 4105 stop, 4110 complete",
		asked + "2500 speaking, 4100 barge-in, 4100 thinking, 12000 idle", nil},
	{"typed text interrupts", geminiAsks + "2500 audio 480000, 4000 types, 4050 audio 48000, 4100 interrupted, 4110 complete, 5000 audio 48000, 5100 complete",
		asked + "2500 speaking, 4100 barge-in, 4100 thinking, 5000 speaking, 6000 idle", nil},
	{"speech after the reply has played", geminiReply + ", 6600 talks, 6600 interrupted, 6610 complete", asked + "2500 speaking, 6500 idle, 6600 listening", nil},
	{"speech that may not interrupt", geminiReply + ", 3000 talks, 5000 stops", asked + "2500 speaking, 6500 thinking, 13000 idle", []int{2600, 6600}},
	{"speech that gets no reply", geminiAsks + "3000 reason NEED_MORE_INPUT", asked + "3250 idle", nil},
	{"a refusal", geminiAsks + "3000 reason RESPONSE_REJECTED", asked + "3000 gemini:RESPONSE_REJECTED, 3250 idle", nil},
	{"an error with a status", "500 quota", "500 gemini:RESOURCE_EXHAUSTED", nil},
	{"an error", geminiAsks + "3000 error", asked + "3000 gemini:1011, 3250 idle", nil},
	{"a session that is resumed in mid-reply", geminiAsks + "2500 audio 192000, 2600 leaving, 3000 ready", asked + "2500 speaking, 6500 idle", nil},
	{"joining at the end", "500 generated, 600 interrupted, 700 complete", "", nil},
}

func TestGemini(t *testing.T) { checkStack(t, "gemini", geminiWords, geminiCases) }

func TestGeminiInSnakeCase(t *testing.T) {
	pairs := []string{`"type"`, `"voice_activity_type"`}
	for _, name := range strings.Fields(`setup_complete voice_activity voice_activity_detection_signal vad_signal_type realtime_input
		activity_start activity_end audio_stream_end client_content turn_complete server_content model_turn inline_data mime_type
		generation_complete interaction_status turn_complete_reason waiting_for_input tool_call tool_response tool_call_cancellation go_away`) {
		words := strings.Split(name, "_")
		for i, word := range words[1:] {
			words[i+1] = strings.ToUpper(word[:1]) + word[1:]
		}
		pairs = append(pairs, `"`+strings.Join(words, "")+`"`, `"`+name+`"`)
	}
	// The SDK's model_dump gives each field that is not set as null.
	pairs = append(pairs, `{"interrupted"`, `{"turn_complete":null,"model_turn":null,"interrupted"`)
	checkStack(t, "gemini", geminiWords.renamed(strings.NewReplacer(pairs...)), geminiCases)
}
