package engine_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"agentd/state"
)

// In PCM, 48000 bytes are a second.
var openaiWords = vocabulary{
	"session":   `{"type":"session.created","session":{"audio":{"output":{"format":{"type":"audio/pcm","rate":24000}}}}}`,
	"g711":      `{"type":"session.updated","session":{"audio":{"output":{"format":{"type":"audio/pcmu"}}}}}`,
	"stubborn":  `{"type":"session.updated","session":{"audio":{"input":{"turn_detection":{"interrupt_response":false}}}}}`,
	"talks":     `{"type":"input_audio_buffer.speech_started"}`,
	"stops":     `{"type":"input_audio_buffer.speech_stopped"}`,
	"committed": `{"type":"input_audio_buffer.committed"}`,
	"discarded": `{"type":"input_audio_buffer.cleared"}`,
	"created":   `{"type":"response.created","response":{"id":"%s","conversation_id":"c"}}`,
	"alaw":      `{"type":"response.created","response":{"id":"%s","audio":{"output":{"format":{"type":"audio/pcma"}}}}}`,
	"aside":     `{"type":"response.created","response":{"id":"%s","conversation_id":null}}`,
	"delta":     `{"type":"response.output_audio.delta","response_id":"%s","delta":%s}`,
	"sent":      `{"type":"response.output_audio.done","response_id":"%s"}`,
	"done":      `{"type":"response.done","response":{"id":"%s","status":"completed","output":[{"type":"message","content":[{"type":"output_audio"}]}]}}`,
	"written":   `{"type":"response.done","response":{"id":"%s","status":"completed","output":[{"type":"message","content":[{"type":"output_text"}]}]}}`,
	"calls":     `{"type":"response.done","response":{"id":"%s","status":"completed","output":[{"type":"function_call"}]}}`,
	"cancelled": `{"type":"response.done","response":{"id":"%s","status":"cancelled","status_details":{"reason":"turn_detected"}}}`,
	"failed":    `{"type":"response.done","response":{"id":"%s","status":"failed","status_details":{"error":{"code":"insufficient_quota"}}}}`,
	"short":     `{"type":"response.done","response":{"id":"%s","status":"incomplete","status_details":{"reason":"%s"}}}`,
	"result":    `{"type":"conversation.item.added","item":{"type":"function_call_output"}}`,
	"truncated": `{"type":"conversation.item.truncated"}`,
	"buffer":    `{"type":"output_audio_buffer.%s","response_id":"%s"}`,
	"broken":    `{"type":"response.done","response":{"id":"%s","status":"failed","status_details":{"error":{"type":"server_error"}}}}`,
	"uncoded":   `{"type":"error","error":{"type":"server_error","code":null}}`,
	"error":     `{"type":"error","error":{"type":"invalid_request_error","code":"%s"}}`,
}

const (
	openaiAsks  = "1000 talks, 2000 stops, 2000 committed, 2050 created a, "
	openaiReply = openaiAsks + "2500 delta a 48000, 2700 delta a 144000, 2900 sent a, 2900 done a"
	// asked is how most conversations begin.
	asked = "1000 listening, 2000 thinking, "
)

var openaiCases = []stackCase{
	{"a turn", "0 session, " + openaiReply, asked + "2500 speaking, 6500 idle", []int{2700, 6700}},
	{"a greeting", "0 session, 100 created a, 500 delta a 96000, 600 done a", "100 thinking, 500 speaking, 2500 idle", []int{600, 2600}},
	{"G.711", "0 g711, 0 own, 10 g711, 20 end, 100 created a, 500 delta a 16000, 600 done a", "100 thinking, 500 speaking, 2500 idle", nil},
	{"one response in G.711", "100 alaw a, 500 delta a 8000, 600 done a, 2000 created b, 2100 delta b 48000, 2200 done b",
		"100 thinking, 500 speaking, 1500 idle, 2000 thinking, 2100 speaking, 3100 idle", nil},
	{"audio that comes slower than it plays", openaiAsks + "2500 delta a 24000, 3500 delta a 48000, 3600 done a", asked + "2500 speaking, 4500 idle", nil},
	{"a silent tool call", openaiAsks + "2500 calls a, 22000 result, 22100 created b, 22500 delta b 96000, 22600 done b",
		asked + "22500 speaking, 24500 idle", []int{22600, 24600}},
	{"a tool that never answers", openaiAsks + "2500 calls a", asked + "32500 idle", nil},
	{"a tool's answer with no response", openaiAsks + "2500 calls a, 3000 result", asked + "11000 idle", nil},
	{"a tool that answers before the response is done", openaiAsks + "2400 result, 2500 calls a", asked + "10500 idle", nil},
	{"a preamble and a slow tool", openaiAsks + "2500 delta a 96000, 2600 sent a, 5000 calls a, 9000 result, 9100 created b, 9500 delta b 96000, 9600 done b",
		asked + "2500 speaking, 4500 thinking, 9500 speaking, 11500 idle", []int{2600, 4600, 9600, 11600}},
	{"a second response while the preamble plays", openaiAsks + "2500 delta a 192000, 2700 calls a, 3000 result, 3100 created b, 3500 delta b 144000, 3800 done b",
		asked + "2500 speaking, 9500 idle", []int{2600, 6300, 6700, 9600}},
	{"a barge-in during generation, and late deltas", openaiAsks + "2500 delta a 480000, 4000 talks, 4010 delta a 48000, 4020 sent a, 4020 cancelled a, " +
		"4030 delta a 48000, 4100 truncated, 6000 stops, 6050 created b, 6060 delta a 48000, 6500 delta b 96000, 6600 done b",
		asked + "2500 speaking, 4000 barge-in, 4000 listening, 6000 thinking, 6500 speaking, 8500 idle", []int{2600, 4100, 6600, 8600}},
	{"a barge-in after generation", openaiReply + ", 5000 talks, 5100 truncated, 5110 error response_cancel_not_active, 7000 stops",
		asked + "2500 speaking, 5000 barge-in, 5000 listening, 7000 thinking, 15000 idle", []int{2600, 5100}},
	{"a barge-in before a tool's answer", openaiAsks + "2500 delta a 192000, 2700 calls a, 4000 talks, 4500 result, 6000 stops",
		asked + "2500 speaking, 4000 barge-in, 4000 listening, 6000 thinking, 14000 idle", nil},
	{"another response sounds before the one that was cut is done", "500 delta a 480000, 1000 talks, 1100 aside x, 1500 delta x 48000, 1600 done x",
		"500 speaking, 1000 barge-in, 1000 listening, 1500 speaking, 2500 idle", nil},
	{"speech after the reply has played", openaiReply + ", 6600 talks, 6700 truncated", asked + "2500 speaking, 6500 idle, 6600 listening", nil},
	{"speech while it thinks", openaiAsks + "2300 talks, 2310 delta a 4800, 2400 stops, 2410 cancelled a, 3000 created b, 3100 written b",
		asked + "2300 listening, 2400 thinking, 3350 idle", nil},
	{"speech that may not interrupt", "0 stubborn, " + openaiReply + ", 3000 talks, 5000 stops", asked + "2500 speaking, 6500 thinking, 13000 idle", []int{2600, 6600}},
	{"speech that gets no response", "1000 talks, 2000 stops, 2000 committed", asked + "10000 idle", nil},
	{"speech that is discarded", "1000 talks, 2000 discarded", "1000 listening, 2250 idle", nil},
	{"the app cancels", openaiAsks + "2500 delta a 480000, 3000 sent a, 3000 cancelled a", asked + "2500 speaking, 3000 barge-in, 3250 idle", nil},
	{"the app truncates", openaiReply + ", 4000 truncated", asked + "2500 speaking, 4000 barge-in, 4250 idle", nil},
	{"the app stops its player for the user's speech", openaiReply + ", 4000 talks, 4010 stop", asked + "2500 speaking, 4000 barge-in, 4000 listening", nil},
	{"the app stops the next reply at once", openaiReply + ", 4000 truncated, 4100 created b, 4200 delta b 480000, 4500 stop",
		asked + "2500 speaking, 4000 barge-in, 4100 thinking, 4200 speaking, 4500 barge-in, 4750 idle", nil},
	{"the app stops a tool call", openaiAsks + "2500 calls a, 3000 stop", asked + "3000 barge-in, 3250 idle", nil},
	{"the app stops its player", openaiAsks + "2500 delta a 480000, 3000 stop, 3010 delta a 48000, 3100 cancelled a, 4000 created b, 4100 delta b 48000, 4200 done b",
		asked + "2500 speaking, 3000 barge-in, 3250 idle, 4000 thinking, 4100 speaking, 5100 idle", nil},
	{"the app ends the conversation", openaiAsks + "2500 delta a 480000, 3000 end, 4000 created b, 4100 delta b 48000, 4200 done b",
		asked + "2500 speaking, 3000 idle, 4000 thinking, 4100 speaking, 5100 idle", nil},
	{"push-to-talk", "1000 press, 2000 committed, 2400 created a, 2500 delta a 48000, 2600 done a", asked + "2500 speaking, 3500 idle", nil},
	{"a text response", openaiAsks + "3000 written a", asked + "3250 idle", nil},
	{"out-of-band text", "100 aside x, 500 written x, " + openaiAsks + "2100 aside y, 2200 written y, 3000 delta a 48000, 3050 aside z, 3060 cancelled z, 3100 delta a 48000, 3200 done a",
		asked + "3000 speaking, 5000 idle", nil},
	{"out-of-band audio", "100 aside x, 500 delta x 48000, 600 done x", "500 speaking, 1500 idle", nil},
	{"a failed response", openaiAsks + "3000 failed a", asked + "3000 openai:insufficient_quota, 3250 idle", nil},
	{"errors with only a type", openaiAsks + "3000 broken a, 4000 uncoded", asked + "3000 openai:server_error, 3250 idle, 4000 openai:server_error", nil},
	{"a filtered response", openaiAsks + "3000 short a content_filter", asked + "3000 openai:content_filter, 3250 idle", nil},
	{"a response that runs out of tokens", openaiAsks + "2500 delta a 48000, 3000 short a max_output_tokens", asked + "2500 speaking, 3500 idle", nil},
	{"errors", openaiAsks + "2100 error conversation_already_has_active_response, 2200 error invalid_value, 3000 written a, 4000 error session_expired, 5000 session",
		asked + "2200 openai:invalid_value, 3250 idle, 4000 openai:session_expired, 4000 offline, 5000 idle", nil},
	{"joining in mid-reply", "500 delta a 96000, 600 sent a, 600 done a", "500 speaking, 2500 idle", nil},
	{"joining at the end", "500 sent a, 500 done a, 600 buffer stopped a", "500 thinking, 8500 idle", nil},
	{"WebRTC", openaiAsks + "2500 buffer started a, 2900 sent a, 2900 done a, 6500 buffer stopped a", asked + "2500 speaking, 6750 idle", []int{2700, 6700}},
	{"WebRTC starts after the response is done", openaiAsks + "2400 done a, 2900 buffer started a, 4000 buffer stopped a", asked + "2900 speaking, 4250 idle", nil},
	{"WebRTC with a tool", openaiAsks + "2500 buffer started a, 2900 calls a, 4000 buffer stopped a, 9000 result, 9100 created b, 9500 buffer started b, 9600 done b, 11000 buffer stopped b",
		asked + "2500 speaking, 4000 thinking, 9500 speaking, 11250 idle", nil},
	{"WebRTC with two responses in one buffer", openaiAsks + "2500 buffer started a, 2900 calls a, 3000 result, 3100 created b, 3600 done b, 8000 buffer stopped b",
		asked + "2500 speaking, 8250 idle", nil},
	{"WebRTC barge-in", openaiAsks + "2500 buffer started a, 2900 done a, 4000 talks, 4000 buffer cleared a, 4010 truncated",
		asked + "2500 speaking, 4000 barge-in, 4000 listening", []int{2700, 4200}},
}

func TestOpenAI(t *testing.T) { checkStack(t, "openai", openaiWords, openaiCases) }

func TestOpenAIByItsBetaNames(t *testing.T) {
	rename := strings.NewReplacer(
		"output_audio.", "audio.", `"output_audio"`, `"audio"`, "item.added", "item.created",
		`"audio":{"output":{"format":{"type":"audio/pcm","rate":24000}}}`, `"output_audio_format":"pcm16"`,
		`"audio":{"output":{"format":{"type":"audio/pcmu"}}}`, `"output_audio_format":"g711_ulaw"`,
		`"audio":{"output":{"format":{"type":"audio/pcma"}}}`, `"output_audio_format":"g711_alaw"`,
		`"audio":{"input":{"turn_detection":{"interrupt_response":false}}}`, `"turn_detection":{"interrupt_response":false}`)
	checkStack(t, "openai", openaiWords.renamed(rename), openaiCases)
}

func (v vocabulary) renamed(rename *strings.Replacer) vocabulary {
	renamed := vocabulary{}
	for word, event := range v {
		renamed[word] = rename.Replace(event)
	}
	return renamed
}

func TestOnlyAReplyThatWasSeenWholeHasAnExactLength(t *testing.T) {
	for _, c := range []struct {
		stack          string
		words          vocabulary
		before, second string
	}{
		{"openai", openaiWords, "100 created a, ", "500 delta a 192000, 600 done a"},
		{"gemini", geminiWords, "100 complete, ", "500 audio 192000, 600 generated"},
	} {
		whole := newStackRun(t, []int{600, 4600}, false).play(c.stack, c.words, c.before+c.second)
		whole.finish()
		assert.Equal(t, state.ExactLength, whole.ends[0].Reason)
		assert.Contains(t, whole.output(), `"audio_ms":4000`)

		// The daemon has missed three seconds of audio, which are still queued.
		joined := newStackRun(t, []int{0, 4500, 4900, 7500}, false).play(c.stack, c.words, c.second)
		joined.finish()
		assert.NotContains(t, joined.output(), "audio_ms")
		assert.GreaterOrEqual(t, joined.ends[len(joined.ends)-1].At.Milliseconds(), int64(7500))
	}
}
