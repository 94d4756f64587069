package e2e

import (
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"agentd/state"
	"agentd/test/testbed"
)

// withSDKs makes an app run on the Python that has the real SDKs.
func withSDKs(t testing.TB, cmd *exec.Cmd) *exec.Cmd {
	cmd.Path = pythonSDKs(t)
	cmd.Args[0] = cmd.Path
	return cmd
}

// sentPayloads runs an app, which must print nothing, and lists the payloads that it sent.
func sentPayloads(t *testing.T, listener *testbed.Listener, app *exec.Cmd) (payloads []string) {
	require.Equal(t, testbed.Result{}, testbed.Finish(t, app, nil))
	listener.AwaitGone()
	for _, text := range listenerTexts(listener) {
		payloads = append(payloads, gjson.Get(text, "payload").Raw)
	}
	return payloads
}

func TestPythonStacksTakeEveryFormOfAnEvent(t *testing.T) {
	listener := testbed.Listen(t, "")
	payloads := sentPayloads(t, listener, withSDKs(t, pythonApp(listener.Socket, `
from google.genai import errors, types
from openai.types.realtime import ResponseCreatedEvent

with agentd.Client() as client:
    blob = types.Blob(mime_type="audio/pcm", data=b"\xff" * 100)
    message = types.LiveServerMessage(server_content={"model_turn": {"parts": [{"inline_data": blob}]}})
    wire = message.model_dump_json(by_alias=True, exclude_none=True)
    for form in message, message.model_dump(), message.model_dump(mode="json"), wire, wire.encode(), wire.replace("==", ""):
        client.gemini(form)
    client.gemini(errors.APIError(1000, "private"))
    client.gemini(errors.APIError(429, {"status": "RESOURCE_EXHAUSTED", "message": "private"}))
    client.gemini(types.LiveClientMessage(realtime_input={"activity_start": {}}))
    for response in {"id": "r"}, {"id": "r", "conversation_id": None}:
        event = dict(type="response.created", event_id="e", response=response)
        client.openai(ResponseCreatedEvent(**event))
        client.openai(event)
    client.livekit({"lk.agent.state": "thinking", "name": "private"})
`)))
	assert.Equal(t, slices.Concat(
		slices.Repeat([]string{`{"server_content":{"model_turn":{"parts":[{"inline_data":{"mime_type":"audio/pcm","data":100}}]}}}`}, 6),
		[]string{`{"error":{"code":429,"status":"RESOURCE_EXHAUSTED"}}`, `{"realtime_input":{"activity_start":{}}}`},
		slices.Repeat([]string{`{"type":"response.created","response":{"id":"r"}}`}, 2),
		slices.Repeat([]string{`{"type":"response.created","response":{"id":"r","conversation_id":null}}`}, 2),
		[]string{`{"type":"agent_state_changed","new_state":"thinking"}`},
	), payloads)
}

func TestPythonStacksIgnoreWhatMeansNothing(t *testing.T) {
	listener := testbed.Listen(t, "")
	assert.Equal(t, []string{`{"type":"error"}`}, sentPayloads(t, listener, pythonApp(listener.Socket, `
import logging

class Broken:
    def __getattr__(self, name):
        raise RuntimeError(name)

with agentd.Client() as client:
    calls = client.openai, client.gemini, client.pipecat, client.livekit, client.xiaozhi
    for call in calls:
        for event in (
            None, 7, 1.5, object(), type, [], [{}], {}, {1: 2}, "", "[]", "{", "[" * 100000, b"{\xff\xfe", bytes(60), memoryview(b"{"),
            {"type": "new"}, {"type": ["error"]}, {"type": {}}, {"type": "tts"}, {"type": "conversation.item.added", "item": {"type": "message"}},
            {"serverContent": {"interrupted": False, "inputTranscription": {"text": "private"}}}, {"realtimeInput": {"audio": {"data": "AAAA"}}},
            {"type": "response.created", "response": {"id": "a" * 300000}},
        ):
            call(event)
    client.livekit({"type": "error", "error": "private"})
    logging.disable()
    for call in calls:
        call(Broken())
`)))
}

func TestPythonStacksRepeatOnlyWhatStillHolds(t *testing.T) {
	const (
		session  = `openai({"type":"session.created","session":{"output_audio_format":"g711_ulaw"}})`
		format   = `{"type":"session.updated","session":{"output_audio_format":"g711_ulaw"}}`
		created  = `openai({"type":"response.created","response":{"id":"r"}})`
		delta    = `openai({"type":"response.audio.delta","response_id":"r","delta":"AAAA"})`
		done     = `openai({"type":"response.done","response":{"id":"r"}})`
		toolCall = `{"type":"response.done","response":{"id":"r","output":[{"type":"function_call"}]}}`
		started  = `{"type":"input_audio_buffer.speech_started"}`
		playing  = `{"type":"output_audio_buffer.started","response_id":"r"}`
		expired  = `openai({"type":"error","error":{"code":"session_expired"}})`
		long     = `openai({"type":"response.audio.delta","response_id":"r","delta":"AAAA"*32000})`
		left     = `{"type":"response.output_audio.delta","response_id":"r","delta":%d}`
		allCame  = `{"type":"response.output_audio.done","response_id":"r"}`
		spoken   = `gemini({"serverContent":{"modelTurn":{"parts":[{"inlineData":{"mimeType":"audio/pcm;rate=16000","data":bytes(96000)}}]}}})`
		complete = `gemini({"serverContent":{"turnComplete":True}})`
		realtime = `{"type":"listen","state":"start","mode":"realtime"}`
		reply    = `xiaozhi({"type":"tts","state":"start"}); client.xiaozhi({"type":"tts","state":"stop"})`
	)
	for name, c := range map[string]struct{ calls, again []string }{
		"the format, and no finished turn":     {[]string{session, "openai(" + started + ")", created, delta, done + "; skipped = 1"}, []string{format}},
		"what is left to play":                 {[]string{created, long, long, done + "; skipped = 1"}, []string{fmt.Sprintf(left, 144000), allCame}},
		"in the session's format":              {[]string{session, created, long, done + "; skipped = 11"}, []string{format, fmt.Sprintf(left, 8000), allCame}},
		"also before a tool call":              {[]string{created, long, "openai(" + toolCall + ")"}, []string{fmt.Sprintf(left, 96000), allCame, toolCall}},
		"and while more arrives":               {[]string{created, long, long + "; skipped = 1"}, []string{fmt.Sprintf(left, 48000), `{"type":"response.audio.delta","response_id":"r","delta":96000}`}},
		"nothing left after a barge-in":        {[]string{created, long, "openai(" + started + ")", long, done}, []string{started}},
		"or after the app's cut":               {[]string{spoken, "interrupted()", spoken, complete}, nil},
		"or after Gemini's":                    {[]string{spoken, complete, `gemini({"serverContent":{"interrupted":True}})`}, nil},
		"what is left of Gemini's reply":       {[]string{spoken, complete + "; skipped = 1"}, []string{`{"server_content":{"model_turn":{"parts":[{"inline_data":{"data":96000}}]}}}`, `{"server_content":{"generation_complete":true}}`}},
		"a reply, but not as if it were whole": {[]string{created, delta, delta + "; skipped = 1"}, []string{`{"type":"response.audio.delta","response_id":"r","delta":3}`}},
		"not one that the app cut":             {[]string{created, delta, "interrupted()"}, nil},
		"nor a tool call that it stopped":      {[]string{created, "openai(" + toolCall + ")", "interrupted()"}, nil},
		"the user who barged in":               {[]string{created, delta, "openai(" + started + ")", done}, []string{started}},
		"a tool call":                          {[]string{created, "openai(" + toolCall + ")"}, []string{toolCall}},
		"WebRTC's reply until it has played":   {[]string{created, "openai(" + playing + ")", done}, []string{playing}},
		"no turn of an ended conversation":     {[]string{session, created, "conversation_ended()"}, []string{format}},
		"a lost link, without its error":       {[]string{created, expired}, []string{`{"value":false}`}},
		"until the next session":               {[]string{"link(False)", expired, session}, []string{format}},
		"no wait that has run out":             {[]string{`pipecat({"type":"user-stopped-speaking"}); skipped = 9`}, nil},
		"no turn that Gemini completed":        {[]string{`gemini({"serverContent":{"modelTurn":{"parts":[{}]}}})`, `gemini({"serverContent":{"turnComplete":True}})`}, nil},
		"no closed LiveKit session":            {[]string{`livekit({"lk.agent.state":"listening"})`, `livekit({"type":"close"})`}, nil},
		"a microphone that outlasts a reply":   {[]string{"xiaozhi(" + realtime + ")", reply}, []string{realtime}},
		"but no other":                         {[]string{`xiaozhi({"type":"listen","state":"start","mode":"manual"})`, reply}, nil},
	} {
		t.Run(name, func(t *testing.T) {
			const last = `{"event_type":"device.muted","payload":{"value":true}}`
			listener := testbed.Listen(t, "")
			testbed.StartSoundPlayer(t, pythonApp(listener.Socket, `
import sys

skipped, clock = 0, time.monotonic
# Time passes by itself only for dialling, so that what is left of a reply is exact.
time.monotonic = lambda: clock() if sys._getframe(1).f_code.co_name in ("_run", "_dial", "_call") else 1000 + skipped
client = agentd.Client()
client.`+strings.Join(c.calls, "\nclient.")+`
client.muted(True)
time.sleep(60)`))
			payloads := func() (payloads []string) {
				testbed.Until(t, func() bool { return slices.Contains(listenerTexts(listener), last) }, func() string { return "for the mute" })
				for _, text := range listenerTexts(listener) {
					if text != last {
						payloads = append(payloads, gjson.Get(text, "payload").Raw)
					}
				}
				return payloads
			}
			assert.GreaterOrEqual(t, len(payloads()), len(c.calls))
			listener.HangUp()
			assert.Equal(t, c.again, payloads())
		})
	}
}

func TestPythonStacksShowALateDaemonAReplyThatStillPlays(t *testing.T) {
	for name, c := range map[string]struct{ reply, bargeIn string }{
		"openai": {`client.openai({"type": "response.audio.delta", "response_id": "r", "delta": bytes(4800000)})
client.openai({"type": "response.done", "response": {"id": "r"}})`, `client.openai({"type": "conversation.item.truncated"})`},
		"gemini": {`client.gemini({"serverContent": {"modelTurn": {"parts": [{"inlineData": {"data": bytes(4800000)}}]}}})
client.gemini({"serverContent": {"turnComplete": True}})`, `client.gemini({"serverContent": {"interrupted": True}})`},
	} {
		t.Run(name, func(t *testing.T) {
			d := testbed.StartDaemon(t, "playback: {monitor: none}")
			link := testbed.ShortDir(t) + "/agentd.sock"
			cmd := pythonApp(link, "client = agentd.Client()\n"+c.reply+"\nprint('ready', flush=True)\ninput()\n"+c.bargeIn+"\ninput()")
			app := clientStart(t, cmd.Args, cmd.Env...)
			app.output.Await(t, "ready")
			require.NoError(t, os.Symlink(d.Socket, link))
			d.AwaitState(state.Speaking)
			app.feed()
			d.AwaitState(state.Idle)
		})
	}
}

func TestPythonStacksKeepNoErrorForALateDaemon(t *testing.T) {
	path := testbed.ShortDir(t) + "/agentd.sock"
	app := clientStart(t, pythonApp(path, `
client = agentd.Client()
client.pipecat({"type": "error"})
client.pipecat({"type": "bot-interrupted"})
client.pipecat({"type": "bot-llm-started"})
print("ready", flush=True)
input()`).Args, pythonApp(path, "").Env...)
	app.output.Await(t, "ready")
	listener := testbed.Listen(t, path)
	testbed.Until(t, func() bool { return len(listener.Lines()) > 0 }, func() string { return "for a line" })
	assert.Equal(t, []string{`{"event_type":"pipecat","payload":{"type":"bot-llm-started"}}`}, listenerTexts(listener))
}

func TestPythonStacksEndAReplyForAFrozenDaemon(t *testing.T) {
	d := testbed.StartDaemon(t, "playback: {monitor: none}")
	cmd := pythonApp(d.Socket, `
client = agentd.Client()
client.pipecat({"type": "bot-started-speaking"})
input()
while client.send({"object": "chatter"}):
    pass
client.pipecat({"type": "bot-stopped-speaking"})
client.pipecat({"type": "user-started-speaking"})
print("full", flush=True)
input()`)
	app := clientStart(t, cmd.Args, cmd.Env...)
	d.AwaitState(state.Speaking)
	d.Signal(syscall.SIGSTOP)
	app.feed()
	app.output.Await(t, "full")
	d.Signal(syscall.SIGCONT)
	d.AwaitState(state.Listening)
}

func TestPythonInterruptRunsOnTheAppsLoop(t *testing.T) {
	d := testbed.StartDaemon(t, "")
	result := testbed.Finish(t, pythonApp(d.Socket, `
import asyncio, logging, queue, threading

logging.getLogger("agentd").addFilter(lambda record: print(record.getMessage()))
calls = queue.Queue()

def plain():
    calls.put(threading.current_thread().name)

async def coroutine():
    await asyncio.sleep(0)
    plain()

def failing():
    plain()
    raise RuntimeError

def request(client):
    client.send({"event_type": "interrupt.requested"})

async def app(client):
    request(client)
    print(await asyncio.to_thread(calls.get))

for callback in plain, coroutine, failing:
    with agentd.Client(on_interrupt=callback) as client:
        for _ in range(2):  # The first loop has closed when the second begins.
            asyncio.run(app(client))
        if callback != failing:
            request(client)
            print(calls.get())
`), nil)
	assert.Equal(t, testbed.Result{Stdout: strings.Repeat("MainThread\nMainThread\nagentd\n", 2) + strings.Repeat("a callback failed\nMainThread\n", 2)}, result)
}

// BenchmarkPythonStacks gives the CPU time of the app's thread for one call, with the line written to a running daemon.
func BenchmarkPythonStacks(b *testing.B) {
	for _, c := range []struct{ name, call, event string }{
		{"ignored", "openai", `realtime.ResponseTextDeltaEvent.construct(type="response.output_text.delta", delta="a")`},
		{"small", "openai", `realtime.InputAudioBufferSpeechStartedEvent.construct(type="input_audio_buffer.speech_started")`},
		{"audio-object", "openai", `realtime.ResponseAudioDeltaEvent.construct(**delta)`},
		{"audio-json", "openai", `json.dumps(delta)`},
		{"audio-gemini", "gemini", `types.LiveServerMessage(server_content={"model_turn": {"parts": [{"inline_data": {"data": bytes(480000)}}]}})`},
	} {
		b.Run(c.name, func(b *testing.B) {
			d := testbed.StartDaemon(b, "")
			result := testbed.Finish(b, withSDKs(b, pythonApp(d.Socket, fmt.Sprintf(`
import json
from google.genai import types
from openai.types import realtime

delta = dict(type="response.output_audio.delta", response_id="r", delta="A" * 640000)
client, event, start = agentd.Client(), %s, time.thread_time_ns()
for _ in range(%d):
    client.%s(event)
print(time.thread_time_ns() - start, end="")`, c.event, b.N, c.call))), nil)
			total, err := strconv.ParseFloat(result.Stdout, 64)
			require.NoError(b, err, result.Stderr)
			b.ReportMetric(total/float64(b.N), "ns/op")
		})
	}
}
