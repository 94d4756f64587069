package e2e

import (
	"encoding/base64"
	"fmt"
)

// as carries a stack's event in a line.
func as(stack string) func(event string) []string {
	return func(event string) []string {
		return []string{fmt.Sprintf(`{"event_type":%q,"payload":%s}`, stack, event)}
	}
}

// silence is that many bytes of audio, as a JSON string.
func silence(bytes int) string {
	return `"` + base64.StdEncoding.EncodeToString(make([]byte, bytes)) + `"`
}

func ofType(name string) string { return fmt.Sprintf(`{"type":%q}`, name) }

// aMinute is a count of bytes that no test outlasts.
const aMinute = "2880000"

func openaiDelta(response int, audio string) string {
	return fmt.Sprintf(`{"type":"response.output_audio.delta","response_id":"r%d","delta":%s}`, response, audio)
}

func openaiResponse(event string, response int, status string) string {
	return fmt.Sprintf(`{"type":"response.%s","response":{"id":"r%d","status":%q}}`, event, response, status)
}

func openaiAudio(response int, audio string) (start, stop []string) {
	return []string{openaiDelta(response, audio)}, nil
}

func openaiBuffer(response int, _ string) (start, stop []string) {
	const format = `{"type":"output_audio_buffer.%s","response_id":"r%d"}`
	return []string{fmt.Sprintf(format, "started", response)}, []string{fmt.Sprintf(format, "stopped", response)}
}

// openaiScript takes one of the two ways in which a response sounds. Its greeting has been asked for before the script begins.
func openaiScript(sound func(response int, audio string) (start, stop []string)) script {
	greeting, greetingEnd := sound(1, silence(4800))
	reply, _ := sound(2, aMinute)
	return script{
		greets:       greeting,
		endsGreeting: append([]string{openaiResponse("done", 1, "completed")}, greetingEnd...),
		listens:      {ofType("input_audio_buffer.speech_started")},
		thinks:       {ofType("input_audio_buffer.speech_stopped"), openaiResponse("created", 2, "in_progress")},
		replies:      append(reply, openaiResponse("done", 2, "completed")),
		isBargedIn:   {ofType("input_audio_buffer.speech_started"), `{"type":"error","error":{"code":"response_cancel_not_active"}}`},
		thinksAgain:  {ofType("input_audio_buffer.speech_stopped"), openaiResponse("created", 3, "in_progress")},
		fails:        {openaiResponse("done", 3, "failed")},
	}
}

func geminiAudio(audio string) string {
	return `{"serverContent":{"modelTurn":{"parts":[{"inlineData":{"mimeType":"audio/pcm;rate=24000","data":` + audio + `}}]}}}`
}

func geminiActivity(edge string) string { return `{"voiceActivity":{"type":"ACTIVITY_` + edge + `"}}` }

func geminiFlag(name string) string { return fmt.Sprintf(`{"serverContent":{%q:true}}`, name) }

var geminiScript = script{
	greets:       {geminiAudio(silence(4800))},
	endsGreeting: {geminiFlag("generationComplete"), geminiFlag("turnComplete")},
	listens:      {geminiActivity("START")},
	thinks:       {geminiActivity("END")},
	replies:      {geminiAudio(aMinute), geminiFlag("generationComplete")},
	isBargedIn:   {geminiActivity("START"), geminiFlag("interrupted"), geminiFlag("turnComplete")},
	thinksAgain:  {geminiActivity("END")},
	fails:        {`{"serverContent":{"turnComplete":true,"turnCompleteReason":"RESPONSE_REJECTED"}}`},
}

var pipecatScript = script{
	greets:       {ofType("bot-started-speaking")},
	endsGreeting: {ofType("bot-stopped-speaking")},
	listens:      {ofType("user-started-speaking"), ofType("bot-interrupted")},
	thinks:       {ofType("user-stopped-speaking"), ofType("bot-llm-started")},
	replies:      {ofType("bot-started-speaking"), ofType("bot-llm-stopped")},
	isBargedIn:   {ofType("user-started-speaking"), ofType("bot-interrupted"), ofType("bot-stopped-speaking")},
	thinksAgain:  {ofType("user-stopped-speaking"), ofType("bot-llm-started")},
	fails:        {`{"type":"error","data":{"error":"no answer","fatal":false}}`, ofType("bot-llm-stopped")},
}

func livekitState(who, to string) string {
	return fmt.Sprintf(`{"type":"%s_state_changed","new_state":%q}`, who, to)
}

var livekitScript = script{
	greets:       {livekitState("agent", "speaking")},
	endsGreeting: {livekitState("agent", "idle")},
	listens:      {livekitState("agent", "listening"), livekitState("user", "speaking")},
	thinks:       {livekitState("user", "listening"), livekitState("agent", "thinking")},
	replies:      {livekitState("agent", "speaking")},
	isBargedIn: {
		livekitState("user", "speaking"), livekitState("agent", "listening"),
		`{"type":"conversation_item_added","item":{"role":"assistant","interrupted":true}}`,
	},
	thinksAgain: {livekitState("user", "listening"), livekitState("agent", "thinking")},
	fails:       {`{"type":"error","error":{"type":"llm_error","recoverable":false}}`, livekitState("agent", "idle")},
}

func xiaozhiState(name, to string) string {
	return fmt.Sprintf(`{"type":%q,"state":%q,"mode":"manual"}`, name, to)
}

var xiaozhiScript = script{
	greets:       {xiaozhiState("tts", "start"), xiaozhiState("tts", "sentence_start")},
	endsGreeting: {xiaozhiState("tts", "stop")},
	listens:      {xiaozhiState("listen", "start")},
	thinks:       {xiaozhiState("listen", "stop"), `{"type":"stt","text":"what time is it"}`},
	replies:      {xiaozhiState("tts", "start"), xiaozhiState("tts", "sentence_start")},
	isBargedIn:   {ofType("abort"), xiaozhiState("listen", "start"), xiaozhiState("tts", "stop")},
	thinksAgain:  {xiaozhiState("listen", "stop")},
	fails:        {`{"type":"alert","status":"error","message":"no answer","emotion":"sad"}`},
}
