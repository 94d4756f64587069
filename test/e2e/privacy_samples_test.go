package e2e

// These are events of every source, with each string that its decoder reads and some that it must not.
// A value that starts with "id-" is an id, which is republished if it is plain.

var ownSamples = []string{
	`{"event_id":"id-","event_type":"state.thinking","payload":{"value":true}}`,
	`{"event_type":"agent.error","payload":{"module":"llm","code":"timeout","message":"no answer"}}`,
	`{"event_type":"playback.started","payload":{"id":"id-"}}`,
	`{"event_type":"playback.finished","payload":{"id":"id-"}}`,
	`{"event_type":"speech.words","payload":{"id":"id-","words_ms":[[0,200]]}}`,
	`{"event_type":"button.pressed","payload":{"gesture":"double"}}`,
	`{"event_type":"timer.set","payload":{"id":"id-","name":"tea","total_s":60}}`,
	`{"event_type":"timer.ringing","payload":{"id":"id-","name":"tea"}}`,
	`{"event_type":"timer.cleared","payload":{"id":"id-"}}`,
	`{"event_type":"notice.show","payload":{"id":"id-","pattern":"spin","color":"red"}}`,
	`{"event_type":"notice.clear","payload":{"id":"id-"}}`,
	`{"event_type":"playback.monitor","payload":{"monitor":"tap","sign":"ready"}}`,
	`{"request":"rtm.join","channel":"kitchen","user_id":"leds","token":"abc","agent_id":"7"}`,
}

var agoraSamples = []string{
	`{"event_id":"id-","event_type":"state.listening","payload":{"value":true}}`,
	`{"object":"message.state","message_id":"id-","state":"idle"}`,
	`{"object":"message.interrupt","message_id":"id-"}`,
	`{"object":"message.error","message_id":"id-","module":"tts","code":"refused","message":"bad key"}`,
	`{"object":"user.transcription","text":"hello","language":"en-US","user_id":"ann","final":true}`,
	`{"object":"assistant.transcription","text":"hello","turn_id":1,"words":[{"word":"hello","start_ms":1,"duration_ms":200}]}`,
	`{"object":"message.metrics","module":"llm","metric_name":"ttfb","latency_ms":200}`,
	`{"object":"message.sal_status","status":"VP_REGISTER_SUCCESS","message":"done","content":"more"}`,
	`{"event_id":"id-","event_type":"turn.finished","payload":{"agent_id":"id-","metrics":{"segmented_latency_ms":[{"name":"asr_ttlw","latency":9}]}}}`,
	`{"event_type":"user.manual_eos.result","payload":{"request_id":"id-","reason":"too_late","error_message":"no turn"}}`,
}

var agoraWrapperSamples = []string{
	`{"channelName":"kitchen","publisher":"id-","message":{"event_type":"state.thinking","payload":{"value":false}}}`,
	`{"event_type":"rtc.stream_message","publisher":"id-","payload":{"value":"a|1|1|e30="}}`,
	`{"eventType":"SNAPSHOT","channelName":"kitchen","snapshot":[{"userId":"id-","states":{"state":"listening","mood":"good"}}]}`,
	`{"eventType":"REMOTE_STATE_CHANGED","publisher":"id-","stateChanged":{"state":"thinking","speaking":"true"}}`,
	`{"eventType":"REMOTE_LEAVE","publisher":"id-"}`,
}

var alibabaSamples = []string{
	`{"type":1000,"senderId":"agent","receiverId":"ann","data":{"code":4005,"message":"failed"}}`,
	`{"type":1003,"data":{"text":"hello","sentenceId":1}}`,
	`{"type":1006,"data":{"token":"abc"}}`,
	`{"event_id":"id-","event_type":"aichat.play_state","payload":{"value":"Playing","id":"id-"}}`,
	`{"event_type":"aichat.message","payload":{"requestId":"id-","dialogueId":"id-","senderId":"ann","messageState":"Failed","text":"hello"}}`,
}

var stackSamples = map[string][]string{
	"openai": {
		`{"type":"session.created","event_id":"e","session":{"instructions":"be kind","client_secret":{"value":"abc"}}}`,
		`{"type":"error","error":{"code":"invalid_value","message":"bad"}}`,
		`{"type":"error","error":{"type":"server_error","param":"voice"}}`,
		`{"type":"response.output_audio.delta","response_id":"r","delta":"AAAA"}`,
		`{"type":"response.output_audio_transcript.done","transcript":"hello"}`,
		`{"type":"response.done","response":{"id":"r","status":"failed","status_details":{"reason":"x","error":{"code":"busy"}},"output":[{"arguments":"{}"}]}}`,
	},
	"gemini": {
		`{"error":{"status":"UNAVAILABLE","message":"bad"}}`,
		`{"error":{"code":"busy"}}`,
		`{"serverContent":{"turnComplete":true,"turnCompleteReason":"RESPONSE_REJECTED"}}`,
		`{"serverContent":{"inputTranscription":{"text":"hello"},"outputTranscription":{"text":"hello"},"modelTurn":{"parts":[{"text":"hello"}]}}}`,
		`{"toolCall":{"functionCalls":[{"id":"c","name":"pay","args":{"to":"ann"}}]}}`,
	},
	"pipecat": {
		`{"type":"error","data":{"error":"bad","fatal":false}}`,
		`{"type":"user-transcription","data":{"text":"hello","user_id":"ann","final":true}}`,
		`{"type":"llm-function-call-started","data":{"function_name":"pay"}}`,
	},
	"livekit": {
		`{"type":"agent_state_changed","old_state":"idle","new_state":"listening"}`,
		`{"type":"user_input_transcribed","transcript":"hello","is_final":true,"speaker_id":"ann"}`,
		`{"type":"error","error":{"type":"llm_error","label":"x","error":"bad"}}`,
		`{"type":"close","reason":"user_initiated"}`,
	},
	"xiaozhi": {
		`{"type":"hello","session_id":"s"}`,
		`{"type":"listen","state":"detect","mode":"auto","text":"hello"}`,
		`{"type":"stt","text":"hello"}`,
		`{"type":"tts","state":"sentence_start","text":"hello"}`,
		`{"type":"alert","status":"Error","message":"bad"}`,
	},
}

var wyomingSamples = []string{
	`{"type":"run-pipeline","data":{"end_stage":"tts"}}`,
	`{"type":"detection","data":{"name":"id-","speaker":"ann"}}`,
	`{"type":"transcript","data":{"text":"hello"}}`,
	`{"type":"synthesize","data":{"text":"hello"}}`,
	`{"type":"error","data":{"code":"stt-stream-failed","text":"bad"}}`,
	`{"type":"timer-started","data":{"id":"id-","name":"tea","total_seconds":60}}`,
	`{"type":"timer-updated","data":{"id":"id-","total_seconds":60,"is_active":true}}`,
	`{"type":"timer-finished","data":{"id":"id-"}}`,
	`{"type":"timer-cancelled","data":{"id":"id-"}}`,
}

var lvaSamples = []string{
	`{"event":"zeroconf","data":{"status":"connected"}}`,
	`{"event":"stt_text","data":{"text":"hello"}}`,
	`{"event":"tts_text","data":{"text":"hello"}}`,
	`{"event":"pipeline_error","data":{"reason":"bad"}}`,
	`{"event":"timer_ticking","data":{"id":"id-","name":"tea","total_seconds":60,"seconds_left":60}}`,
	`{"event":"timer_ringing","data":{"id":"id-","name":"tea"}}`,
	`{"event":"snapshot","data":{"muted":false,"last_stt_text":"hello"}}`,
}

// commandSamples are topics and payloads that are refused, with MARKER in place of a string.
var commandSamples = [][2]string{
	{"light/set", `MARKER`},
	{"light/set", `{"state":"MARKER"}`},
	{"light/set", `{"effect":"MARKER"}`},
	{"light/set", `{"color":"MARKER"}`},
	{"light/set", `{"color":{"MARKER":1}}`},
	{"light/set", `{"flash":"MARKER"}`},
	{"light/set", `{"MARKER":1}`},
	{"brightness/set", `MARKER`},
	{"theme/set", `MARKER`},
	{"interrupt/set", `MARKER`},
	{"listen/set", `MARKER`},
	{"mute/set", `MARKER`},
	{"notice/set", `MARKER`},
	{"notice/set", `{"id":"a","color":"MARKER"}`},
}

// refusedConfigs have a secret, as MARKER, where people put one by mistake.
// HOST is the test's own address, so that a config which is wrongly accepted dials nothing else.
var refusedConfigs = []string{
	`mqtt: ann:MARKER@HOST`,
	`mqtt: {broker: "http://ann:MARKER@HOST"}`,
	`mqtt: {broker: "tcp://HOST/MARKER?key=MARKER"}`,
	`mqtt: {broker: "tcp://HOST", password: MARKER}`,
	`mqtt: {broker: "tcp://HOST", password:MARKER}`,
	`mqtt: {broker: "tcp://HOST", password_file: MARKER}`,
	`mqtt: {broker: "tcp://HOST", username: ann, password_file: *MARKER}`,
	`mqtt: {broker: "tcp://HOST", username: ann, password_file: !MARKER x}`,
	`mqtt: {broker: "tcp://HOST", username: ann, password_file: !!int MARKER}`,
	`mqtt: {broker: "tcp://HOST", username: ann, password_file: "MARKER}`,
	`mqtt: {broker: "tcp://HOST", tls: MARKER}`,
	`sources: {rtm: {token: MARKER}}`,
	`sources: {rtm: {library: $DIR/lib.so, app_id: MARKER, token_url: MARKER}}`,
	`sources: {rtm: {library: $DIR/lib.so, app_id: MARKER, token_file: [MARKER]}}`,
	`sources: {lva: {url: "ws://ann:MARKER@HOST/?key=MARKER"}}`,
	`sources: {wyoming: {listen: "tcp://ann:MARKER@HOST"}}`,
	`leds: {driver: wled, count: 3, host: "http://ann:MARKER@HOST"}`,
}
