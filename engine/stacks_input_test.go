package engine_test

import (
	"encoding/base64"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"agentd/engine"
	"agentd/playback"
	"agentd/protocol"
)

// marker stands where a word, an instruction, a tool's argument or a key could.
const marker = "Marker9"

// privateEvents have @ for the marker, and # where it is a transcript.
var privateEvents = map[string][]string{
	"openai": {
		`{"type":"session.created","event_id":"@","session":{"instructions":"@","client_secret":{"value":"@"},"output_audio_format":"@","tools":[{"authorization":"@"}]}}`,
		`{"type":"conversation.item.input_audio_transcription.completed","transcript":"#"}`,
		`{"type":"response.created","response":{"id":"@","conversation_id":"@","metadata":{"k":"@"}}}`,
		`{"type":"response.output_audio.delta","response_id":"@","delta":"@A"}`,
		`{"type":"response.output_audio.delta","response_id":"@","delta":"@ @"}`,
		`{"type":"response.function_call_arguments.done","arguments":"@"}`,
		`{"type":"response.output_audio_transcript.done","transcript":"#"}`,
		`{"type":"response.done","response":{"id":"@","status":"@","output":[{"type":"function_call","arguments":"@","content":[{"transcript":"@"}]}]}}`,
		`{"type":"response.done","response":{"id":"b","status":"failed","status_details":{"reason":"@","error":{"code":"@","message":"@"}}}}`,
		`{"type":"conversation.item.added","item":{"type":"function_call_output","output":"@"}}`,
		`{"type":"error","error":{"type":"@","code":"sk-@","param":"@","message":"Invalid value: @"}}`,
		`{"type":"@"}`,
	},
	"gemini": {
		`{"setupComplete":{"sessionId":"@"}}`,
		`{"sessionResumptionUpdate":{"newHandle":"@"}}`,
		`{"clientContent":{"turnComplete":true,"turns":[{"parts":[{"text":"@"}]}]}}`,
		`{"serverContent":{"inputTranscription":{"text":"#"}}}`,
		`{"serverContent":{"outputTranscription":{"text":"#"},"modelTurn":{"parts":[{"text":"@"},{"inlineData":{"data":"@A"}}]}}}`,
		`{"serverContent":{"modelTurn":{"parts":[{"inlineData":{"mimeType":"audio/pcm;rate=@","data":4}}]}}}`,
		`{"toolCall":{"functionCalls":[{"name":"@","args":{"k":"@"}}]}}`,
		`{"serverContent":{"turnComplete":true,"turnCompleteReason":"@","interactionStatus":"@"}}`,
		`{"error":{"code":"@","status":"@","message":"@"}}`,
	},
	"pipecat": {
		`{"type":"bot-ready","id":"@","data":{"about":"@"}}`,
		`{"type":"user-transcription","data":{"text":"#","final":true,"user_id":"@"}}`,
		`{"type":"user-transcription","data":{"text":"@","final":false}}`,
		`{"type":"llm-function-call-in-progress","data":{"function_name":"@","arguments":{"k":"@"}}}`,
		`{"type":"llm-function-call-stopped","data":{"result":"@"}}`,
		`{"type":"bot-llm-text","data":{"text":"@"}}`,
		`{"type":"error","data":{"error":"cannot say @"}}`,
		`{"type":"@"}`,
	},
	"livekit": {
		`{"type":"agent_state_changed","old_state":"@","new_state":"speaking"}`,
		`{"type":"user_state_changed","new_state":"@"}`,
		`{"lk.agent.state":"@","token":"@"}`,
		`{"type":"user_input_transcribed","transcript":"#","is_final":true}`,
		`{"type":"conversation_item_added","item":{"role":"assistant","interrupted":true,"content":["@"]}}`,
		`{"type":"error","error":{"type":"@","label":"@"},"source":{"model":"@"}}`,
		`{"type":"error","error":"KeyError('@')"}`,
		`{"type":"close","reason":"@"}`,
	},
	"xiaozhi": {
		`{"type":"hello","session_id":"@","udp":{"key":"@","nonce":"@"}}`,
		`{"type":"listen","state":"detect","mode":"@","text":"@"}`,
		`{"type":"stt","text":"#"}`,
		`{"type":"tts","state":"sentence_start","text":"#"}`,
		`{"type":"tts","state":"@"}`,
		`{"type":"mcp","payload":{"params":"@"}}`,
		`{"type":"abort","reason":"@"}`,
		`{"type":"alert","status":"@","message":"@"}`,
	},
}

func TestNothingPrivateOfAStackIsPublished(t *testing.T) {
	const spoken = "Spoken words"
	plant := strings.NewReplacer("@", marker, "#", spoken)
	for stack, events := range privateEvents {
		for _, transcripts := range []bool{false, true} {
			r := newStackRun(t, nil, transcripts)
			for _, event := range events {
				before := len(r.published)
				if err := r.send(stackLine(stack, plant.Replace(event))); err != nil {
					r.published = append(r.published, err.Error()) // The daemon logs this, and sends it back.
				}
				wanted := transcripts && strings.Contains(event, "#")
				assert.Equal(t, wanted, strings.Contains(strings.Join(r.published[before:], ""), spoken), event)
			}
			assert.NotContains(t, strings.ToLower(r.output()), strings.ToLower(marker), stack)
			assert.NotContains(t, fmt.Sprintf("%s", r.recorded), spoken, stack)
		}
	}
}

func TestAudioIsCountedInAnyFormAndNeverRepublished(t *testing.T) {
	audio := slices.Repeat([]byte{0xfb, 0xff, 0xfe}, 16016)[:48047] // It has the digits in which the alphabets differ, and padding.
	forms := []string{"48047", `"` + strings.ReplaceAll(base64.StdEncoding.EncodeToString(audio), "/", `\/`) + `"`}
	for _, encoding := range []*base64.Encoding{base64.StdEncoding, base64.URLEncoding, base64.RawURLEncoding} {
		forms = append(forms, `"`+encoding.EncodeToString(audio)+`"`)
	}
	for _, form := range forms {
		for _, c := range []struct {
			stack             string
			words             vocabulary
			start, piece, end string
		}{
			{"openai", openaiWords, "0 created a", "0 delta a ", "0 done a"},
			{"gemini", geminiWords, "0 ready", "0 audio ", "0 generated"},
		} {
			r := newStackRun(t, nil, true).play(c.stack, c.words, c.start+","+c.piece+form)
			assert.NotContains(t, r.published[len(r.published)-1], c.stack+".")
			before := r.output()
			for range 49 {
				r.play(c.stack, c.words, c.piece+form)
			}
			assert.Equal(t, before, r.output())
			assert.Contains(t, r.play(c.stack, c.words, c.end).output(), `"audio_ms":50048`)
		}
	}
}

func TestAStacksBadEventNamesItsFieldAndAnUnknownOneIsLetBe(t *testing.T) {
	const unknown = "unknown message type"
	for _, c := range [][3]string{
		{"openai", `null`, "payload: missing"},
		{"gemini", `"{}"`, "payload: want an object, got a string"},
		{"openai", `{}`, "payload.type: missing"},
		{"openai", `{"type":"response.audio.delta","delta":4}`, "payload.response_id: missing"},
		{"openai", `{"type":"response.audio.delta","response_id":"a"}`, "payload.delta: missing"},
		{"openai", `{"type":"response.audio.delta","response_id":"a","delta":"b'\\x00'"}`, "payload.delta: want base64 or a number of bytes"},
		{"openai", `{"type":"response.audio.delta","response_id":"a","delta":-1}`, "payload.delta: want a number from 0 to 2147483647"},
		{"openai", `{"type":"response.done","response":{"id":"a","output":{}}}`, "payload.response.output: want a list, got an object"},
		{"openai", `{"type":"response.output_text.delta","delta":{},"response":7}`, unknown},
		{"openai", `{"type":"conversation.item.added","item":{"type":"message"}}`, unknown},
		{"gemini", `{"server_content":{"turn_complete":"yes"}}`, "payload.server_content.turn_complete: want true or false, got a string"},
		{"gemini", `{"serverContent":{"modelTurn":{"parts":[{"inlineData":{"mimeType":"audio/pcm;rate=0","data":4}}]}}}`,
			"payload.serverContent.modelTurn.parts[].inlineData.mimeType: want a type such as audio/pcm;rate=24000"},
		{"gemini", `{"usageMetadata":{"totalTokenCount":7}}`, unknown},
		{"gemini", `{"realtimeInput":{"audio":{"data":"AAAA"}}}`, unknown},
		{"pipecat", `{"type":7}`, "payload.type: want a string, got a number"},
		{"pipecat", `{"type":"error","data":{"fatal":1}}`, "payload.data.fatal: want true or false, got a number"},
		{"pipecat", `{"type":"server-message","data":[1]}`, unknown},
		{"livekit", `{"type":"agent_state_changed"}`, "payload.new_state: missing"},
		{"livekit", `{"type":"metrics_collected","metrics":{}}`, unknown},
		{"livekit", `{"another.attribute":"x"}`, unknown},
		{"xiaozhi", `{"type":"tts"}`, "payload.state: missing"},
		{"xiaozhi", `{"type":"tts","state":"sentence_end"}`, unknown},
		{"xiaozhi", `{"type":"llm","emotion":"happy"}`, unknown},
	} {
		line, err := protocol.Parse(stackLine(c[0], c[1]))
		require.NoError(t, err)
		result, err := engine.New(engine.Settings{}).Handle(0, engine.Origin{Client: 1}, engine.Message{Line: &line})
		assert.EqualError(t, err, c[2], c[1])
		assert.Empty(t, result.Inputs, c[1])
	}
}

// BenchmarkStackLine times a line from its text to the engine's result.
func BenchmarkStackLine(b *testing.B) {
	audio := `"` + strings.Repeat("AAAA", 8<<10) + `"`
	for _, c := range []struct{ name, stack, event string }{
		{"openai/speech", "openai", openaiWords["talks"]},
		{"openai/count", "openai", fmt.Sprintf(openaiWords["delta"], "a", "4800")},
		{"openai/32KB", "openai", fmt.Sprintf(openaiWords["delta"], "a", audio)},
		{"gemini/speech", "gemini", geminiWords["talks"]},
		{"gemini/count", "gemini", fmt.Sprintf(geminiWords["audio"], "4800")},
		{"gemini/32KB", "gemini", fmt.Sprintf(geminiWords["audio"], audio)},
		{"pipecat/speech", "pipecat", fmt.Sprintf(pipecatWords["user"], "started")},
		{"livekit/state", "livekit", livekitWords["ready"]},
		{"xiaozhi/listen", "xiaozhi", fmt.Sprintf(xiaozhiWords["listen"], "auto")},
	} {
		b.Run(c.name, func(b *testing.B) {
			b.ReportAllocs()
			e, text := engine.New(engine.Settings{Monitor: playback.None}), stackLine(c.stack, c.event)
			for b.Loop() {
				line, _ := protocol.Parse(text)
				if _, err := e.Handle(0, engine.Origin{Client: 1}, engine.Message{Line: &line}); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
