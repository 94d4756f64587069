package e2e

import (
	"encoding/base64"
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"

	"agentd/protocol"
	"agentd/state"
	"agentd/test/testbed"
)

// beat is one step of the conversation that every source plays.
type beat int

const (
	greets beat = iota
	endsGreeting
	listens
	thinks
	replies
	isBargedIn
	thinksAgain
	fails
	beatCount
)

var stateAfter = [beatCount]state.State{
	greets: state.Speaking, endsGreeting: state.Idle,
	listens: state.Listening, thinks: state.Thinking, replies: state.Speaking,
	isBargedIn: state.Listening, thinksAgain: state.Thinking, fails: state.Idle,
}

// script is what one protocol says at each beat.
type script [beatCount][]string

// wire is a daemon, and one source's way to it.
type wire struct {
	*testbed.Daemon
	send     func(messages ...string)
	loseLink func()
}

// unheard is a device with no monitor that works, so each source's own word ends its replies.
const unheard = "playback: {monitor: auto, alsa: {proc: $DIR}}\n"

func TestEverySourceTellsTheSameConversation(t *testing.T) {
	both := []state.EventType{state.Interrupted, state.Failed}
	for _, source := range []struct {
		name    string
		connect func(*testing.T) wire
		script  script
		notices []state.EventType
		// lacks is a state that the protocol does not have, and instead is what shows in its place.
		lacks, instead state.State
	}{
		{name: "Agora's messages", connect: viaApp, script: agoraScript(agoraFlags), notices: both},
		{name: "Agora's envelopes", connect: viaApp, script: agoraScript(agoraFlags).each(inEnvelope), notices: both},
		{name: "Agora's legacy messages", connect: viaApp, script: agoraScript(agoraLegacy), notices: both},
		{name: "Agora's data stream", connect: viaApp, script: agoraScript(agoraLegacy).each(inChunks), notices: both},
		{name: "Agora's presence", connect: viaSocket(`{"eventType":"REMOTE_LEAVE","publisher":"agent"}`), script: presenceScript()},
		{name: "agentd's own RTM login", connect: viaRTM, script: agoraScript(agoraFlags), notices: both},
		{
			name: "Alibaba's call agent", connect: viaSocket(`{"type":1010,"data":{"reason":2001}}`), script: callScript,
			notices: both, lacks: state.Idle, instead: state.Listening,
		},
		{
			name: "Alibaba's chat agent", connect: viaSocket(aichat("engine_state", "Disconnect")), script: chatScript,
			notices: both, lacks: state.Listening, instead: state.Idle,
		},
		{name: "wyoming-satellite", connect: viaWyoming, script: wyomingScript, notices: []state.EventType{state.Failed}},
		{name: "linux-voice-assistant", connect: viaLVA, script: lvaScript, notices: both},
		{name: "OpenAI over a WebSocket", connect: viaApp, script: openaiScript(openaiAudio).each(as("openai")), notices: both},
		{name: "OpenAI over WebRTC", connect: viaApp, script: openaiScript(openaiBuffer).each(as("openai")), notices: both},
		{name: "Gemini", connect: viaApp, script: geminiScript.each(as("gemini")), notices: both},
		{name: "Pipecat", connect: viaApp, script: pipecatScript.each(as("pipecat")), notices: both},
		{name: "LiveKit", connect: viaSocket(as("livekit")(`{"type":"close","reason":"error"}`)[0]), script: livekitScript.each(as("livekit")), notices: both},
		{name: "XiaoZhi", connect: viaApp, script: xiaozhiScript.each(as("xiaozhi")), notices: both},
	} {
		t.Run(source.name, func(t *testing.T) {
			t.Parallel()
			wire := source.connect(t)
			watcher := wire.Watch()
			var want []state.State
			for beat, messages := range source.script {
				next := stateAfter[beat]
				if next == source.lacks {
					next = source.instead
				}
				wire.send(messages...)
				wire.AwaitState(next)
				want = append(want, next)
			}
			wire.loseLink()
			watcher.Await(state.Disconnected)

			var states []state.State
			var notices []state.EventType
			for _, event := range watcher.Events() {
				states = append(states, event.State)
				if slices.Contains(both, event.Type) {
					notices = append(notices, event.Type)
				}
			}
			assert.Equal(t, append(slices.Compact(want), state.Offline), slices.Compact(states))
			assert.Equal(t, source.notices, notices)
		})
	}
}

// viaApp is an app that owns the link, and loses it by hanging up.
func viaApp(t *testing.T) wire {
	d := testbed.StartDaemon(t, unheard)
	app := d.Dial()
	app.Send(`{"event_type":"link.connected","payload":{"value":true}}`)
	return wire{d, app.Send, func() { app.Close() }}
}

// viaSocket is an app that forwards the vendor's own word on the lost link.
func viaSocket(lost string) func(*testing.T) wire {
	return func(t *testing.T) wire {
		d := testbed.StartDaemon(t, unheard)
		return wire{d, d.Send, func() { d.Send(lost) }}
	}
}

func viaRTM(t *testing.T) wire {
	agora := testbed.StartAgora(t, testbed.AgoraNative)
	d := testbed.StartDaemon(t, unheard+fmt.Sprintf(
		"sources: {rtm: {library: %q, app_id: %q, user_id: leds, channel: kitchen, token_file: %q}}",
		agora.Library, testbed.AgoraAppID, testbed.WriteFile(t, "token", "token")))
	login := agora.AwaitLogin()
	awaitSourceLink(d)
	return wire{d, login.Publish, func() {
		agora.Refuse(testbed.AgoraNoAnswer, 0)
		login.Disconnect(0)
	}}
}

func viaWyoming(t *testing.T) wire {
	d, satellite := startWithWyoming(t, unheard)
	return wire{d, satellite.Send, func() { satellite.Close() }}
}

func viaLVA(t *testing.T) wire {
	d, lva := startWithLVA(t, unheard)
	return wire{d, lva.Send, lva.Stop}
}

func awaitSourceLink(d *testbed.Daemon) {
	d.AwaitStatus(func(status protocol.Status) bool { return status.Sources[0].Connected })
}

// agoraScript takes one of Agora's ways to report a change of state.
func agoraScript(change func(stamp int, from, to state.State) []string) (s script) {
	from := state.Idle
	for beat, to := range stateAfter {
		s[beat], from = change(1000+beat*100, from, to), to
	}
	s[isBargedIn] = slices.Insert(s[isBargedIn], 0, `{"object":"message.interrupt","turn_id":1}`)
	s[fails] = slices.Insert(s[fails], 0, `{"object":"message.error","module":"llm","code":500,"message":"no answer"}`)
	return s
}

func agoraFlags(stamp int, from, to state.State) (messages []string) {
	const format = `{"event_id":"%d-%[2]s","event_type":"state.%[2]s","payload":{"value":%[3]t,"timestamp":%[1]d}}`
	for _, flag := range []state.State{from, to} {
		if flag != state.Idle {
			messages = append(messages, fmt.Sprintf(format, stamp, flag, flag == to))
		}
	}
	return messages
}

func agoraLegacy(stamp int, _, to state.State) []string {
	return []string{fmt.Sprintf(`{"object":"message.state","message_id":"m%d","state":%q,"ts_ms":%[1]d}`, stamp, to)}
}

func presenceScript() (s script) {
	for beat, to := range stateAfter {
		s[beat] = []string{fmt.Sprintf(`{"eventType":"REMOTE_STATE_CHANGED","publisher":"agent","stateChanged":{"state":%q,"turn_id":"1"}}`, to)}
	}
	return s
}

// each rewrites every message as the lines that carry it.
func (s script) each(carry func(message string) []string) (carried script) {
	for beat, messages := range s {
		for _, message := range messages {
			carried[beat] = append(carried[beat], carry(message)...)
		}
	}
	return carried
}

func inEnvelope(message string) []string {
	return []string{fmt.Sprintf(`{"channelName":"kitchen","publisher":"agent","message":%q}`, message)}
}

func inChunks(message string) []string {
	const format = `{"event_type":"rtc.stream_message","payload":{"value":"m|%d|2|%s"}}`
	encoded := base64.StdEncoding.EncodeToString([]byte(message))
	return []string{fmt.Sprintf(format, 1, encoded[:10]), fmt.Sprintf(format, 2, encoded[10:])}
}

func aicall(agentState int) string {
	return fmt.Sprintf(`{"type":1001,"data":{"state":%d}}`, agentState)
}

var callScript = script{
	greets:       {aicall(3)},
	endsGreeting: {aicall(1)},
	listens:      {`{"type":1003,"data":{"text":"what time is it","end":true,"sentenceId":1}}`},
	thinks:       {aicall(2)},
	replies:      {aicall(3), `{"type":1002,"data":{"text":"It is noon","end":true,"sentenceId":1}}`},
	isBargedIn:   {`{"type":1016,"data":{"reason":2}}`, aicall(1)},
	thinksAgain:  {aicall(2)},
	fails:        {`{"type":1000,"data":{"code":4005}}`, aicall(1)},
}

func aichat(event, value string) string {
	return fmt.Sprintf(`{"event_type":"aichat.%s","payload":{"value":%q}}`, event, value)
}

func aichatMessage(request, messageState string) string {
	return fmt.Sprintf(`{"event_type":"aichat.message","payload":{"requestId":%q,"messageState":%q}}`, request, messageState)
}

var chatScript = script{
	greets:       {aichat("play_state", "Playing")},
	endsGreeting: {aichat("play_state", "Ended"), aichat("play_state", "Stopped")},
	listens:      {aichat("response_state", "Listening")},
	thinks:       {aichat("response_state", "Thinking"), aichat("response_state", "Replying")},
	replies:      {aichat("response_state", "Listening"), aichat("play_state", "Playing")},
	isBargedIn:   {aichatMessage("1", "Interrupted"), aichatMessage("1", "Interrupted"), aichat("play_state", "Stopped")},
	thinksAgain:  {aichat("response_state", "Thinking")},
	fails:        {aichatMessage("2", "Failed"), aichatMessage("2", "Failed"), aichat("response_state", "Listening")},
}

// The satellite has no barge-in: it hears the wake word, and plays its reply to the end.
var wyomingScript = script{
	greets:       {"audio-start"},
	endsGreeting: {"audio-stop", "played"},
	listens:      {"run-pipeline", "detection", "streaming-started", "transcribe", "voice-started"},
	thinks:       {"voice-stopped", `transcript {"text":"what time is it"}`, "streaming-stopped"},
	replies:      {`synthesize {"text":"It is noon"}`, "audio-start"},
	isBargedIn:   {`audio-stop {"timestamp":1}`, "detection", "played"},
	thinksAgain:  {"voice-stopped"},
	fails:        {`error {"code":"stt-stream-failed","text":"no answer"}`, "streaming-stopped"},
}

var lvaScript = script{
	greets:       {"tts_speaking"},
	endsGreeting: {"tts_finished", "idle"},
	listens:      {"wake_word_detected", "listening"},
	thinks:       {`stt_text {"text":"what time is it"}`, "thinking"},
	replies:      {`tts_text {"text":"It is noon"}`, "tts_speaking"},
	isBargedIn:   {"wake_word_detected", "listening"},
	thinksAgain:  {"thinking"},
	fails:        {"pipeline_error", "tts_finished", "idle"},
}
