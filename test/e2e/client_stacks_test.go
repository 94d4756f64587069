package e2e

import (
	"encoding/base64"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"agentd/state"
	"agentd/test/testbed"
)

// pythonSDKs is the Python that has OpenAI's and Google's SDKs.
func pythonSDKs(t testing.TB) string {
	python := filepath.Join(testbed.Root(), ".cache/python-sdks/bin/python")
	if _, err := os.Stat(python); err != nil {
		require.Empty(t, os.Getenv("CI"), "`make test-tools` has not installed the SDKs")
		t.Skip("install micromamba, and run `make test-tools`")
	}
	return python
}

// stackScript is one stack's conversation. Each field but the first three has lines of that stack's JSON.
// The word "private" stands wherever there are words or keys.
type stackScript struct {
	heading string
	realSDK bool
	// interrupted is what the app prints when it is asked to interrupt.
	interrupted []string

	listen, think, speak string
	// cut is the stack's answer to an interrupt.
	cut, fail string
}

// tenSeconds is that much PCM at 24 kHz. It would not fit in a line of the socket.
var tenSeconds = base64.StdEncoding.EncodeToString(make([]byte, 480_000))

func openAIScript(delta string) stackScript {
	return stackScript{
		heading: "OpenAI Realtime", realSDK: true, interrupted: []string{"player.clear", `"response.cancel"`},
		listen: `{"type":"session.created","session":{"type":"realtime","instructions":"private","client_secret":{"value":"private"}}}
			{"type":"a.future.event","text":"private"}
			{"type":"input_audio_buffer.speech_started","item_id":"i1"}`,
		think: `{"type":"input_audio_buffer.speech_stopped"}
			{"type":"response.created","response":{"id":"r1"}}`,
		speak: `{"type":"response.output_audio_transcript.delta","response_id":"r1","delta":"private"}
			{"type":"` + delta + `","response_id":"r1","delta":"` + tenSeconds + `"}`,
		cut: `{"type":"response.done","response":{"id":"r1","status":"cancelled","output":[{"type":"message","content":[{"type":"audio","transcript":"private"}]}]}}
			{"type":"error","error":{"type":"invalid_request_error","code":null,"message":"Cancellation failed: no active response found"}}`,
		fail: `{"type":"error","error":{"type":"server_error","message":"private"}}`,
	}
}

var stackScripts = map[string]stackScript{
	"openai":      openAIScript("response.output_audio.delta"),
	"openai_beta": openAIScript("response.audio.delta"),
	"gemini": {
		heading: "Gemini Live", realSDK: true, interrupted: []string{"player.clear", `"client_content"`},
		listen: `{"sessionResumptionUpdate":{"newHandle":"private"}}
			{"voiceActivity":{"type":"ACTIVITY_START"}}`,
		think: `{"voiceActivity":{"type":"ACTIVITY_END"}}
			{"toolCall":{"functionCalls":[{"name":"private","args":{"city":"private"}}]}}`,
		speak: `{"serverContent":{"modelTurn":{"parts":[{"text":"private"},{"inlineData":{"mimeType":"audio/pcm;rate=24000","data":"` + tenSeconds + `"}}]}}}`,
		cut: `{"serverContent":{"interrupted":true,"outputTranscription":{"text":"private"}}}
			{"serverContent":{"turnComplete":true}}`,
		fail: `{"serverContent":{"turnComplete":true,"turnCompleteReason":"RESPONSE_REJECTED"}}`,
	},
	"pipecat": {
		heading: "Pipecat", interrupted: []string{"interrupt_bot"},
		listen: `{"label":"rtvi-ai","type":"user-started-speaking"}
			{"label":"rtvi-ai","type":"bot-interrupted"}`,
		think: `{"label":"rtvi-ai","type":"user-transcription","data":{"text":"private","final":true}}
			{"label":"rtvi-ai","type":"user-stopped-speaking"}
			{"label":"rtvi-ai","type":"llm-function-call-in-progress","data":{"arguments":{"city":"private"}}}`,
		speak: `{"label":"rtvi-ai","type":"bot-started-speaking"}`,
		cut: `{"label":"rtvi-ai","type":"bot-interrupted"}
			{"label":"rtvi-ai","type":"bot-stopped-speaking"}`,
		fail: `{"label":"rtvi-ai","type":"error","data":{"error":"private","fatal":false}}`,
	},
	"livekit": {
		heading: "LiveKit Agents", interrupted: []string{"session.interrupt"},
		listen: `{"type":"agent_state_changed","old_state":"initializing","new_state":"listening"}`,
		think: `{"type":"conversation_item_added","item":{"role":"user","interrupted":false,"content":["private"]}}
			{"type":"agent_state_changed","old_state":"listening","new_state":"thinking"}`,
		speak: `{"type":"agent_state_changed","old_state":"thinking","new_state":"speaking"}`,
		cut: `{"type":"conversation_item_added","item":{"role":"assistant","interrupted":true,"content":["private"]}}
			{"type":"agent_state_changed","old_state":"speaking","new_state":"idle"}`,
		fail: `{"type":"error","error":{"type":"llm_error","recoverable":false,"error":"private"},"source":{"api_key":"private"}}`,
	},
	"xiaozhi": {
		heading: "XiaoZhi", interrupted: []string{"abort_speaking"},
		listen: `{"type":"hello","udp":{"key":"private"}}
			{"type":"listen","state":"detect","text":"private"}
			{"type":"listen","state":"start","mode":"manual"}`,
		think: `{"type":"listen","state":"stop"}
			{"type":"stt","text":"private"}`,
		speak: `{"type":"tts","state":"start"}
			{"type":"tts","state":"sentence_start","text":"private"}`,
		cut: `{"type":"abort"}
			{"type":"tts","state":"stop"}`,
		fail: `{"type":"alert","message":"private"}`,
	},
}

// startStackApp runs the stack's block of Python from the docs.
func startStackApp(t *testing.T, name, socket string) *clientApp {
	docs, err := os.ReadFile(filepath.Join(testbed.Root(), "docs/agents.md"))
	require.NoError(t, err)
	script, python := stackScripts[name], "python3"
	block := regexp.MustCompile("(?s)\n## " + script.heading + "\n.*?```python\n(.*?)```").FindSubmatch(docs)
	require.NotNil(t, block)
	if script.realSDK {
		python = pythonSDKs(t)
	}
	ca := testbed.NewCA(t) // Google's SDK speaks only TLS.
	server := ca.Issue("127.0.0.1", time.Hour)
	app := clientStart(t, []string{python, "-B", "testdata/python/app.py", name, string(block[1])},
		"AGENTD_SOCKET="+socket, "PYTHONPATH="+filepath.Join(testbed.Root(), "clients/python"),
		"SSL_CERT_FILE="+ca.CertFile, "SERVER_CERT="+server.CertFile, "SERVER_KEY="+server.KeyFile)
	app.output.Await(t, "ready\n")
	return app
}

func (e *clientApp) feed(lines ...string) {
	_, err := fmt.Fprintln(e.stdin, strings.Join(lines, "\n"))
	require.NoError(e.t, err)
}

func TestPythonStacksDocsHoldAConversation(t *testing.T) {
	for name, script := range stackScripts {
		t.Run(name, func(t *testing.T) {
			d := testbed.StartDaemon(t, "playback: {monitor: none}")
			events, app := d.Watch(), startStackApp(t, name, d.Socket)
			app.feed(script.listen)
			events.Await("listening_started")
			app.feed(script.think)
			events.Await("thinking_started")
			app.feed(script.speak)
			events.Await("speaking_started")

			d.Send(`{"event_type":"interrupt.requested"}`)
			for _, text := range script.interrupted {
				app.output.Await(t, text)
			}
			app.feed(script.cut)
			events.Await("interrupted")
			d.AwaitState(state.Idle)
			app.feed(script.fail, script.listen)
			events.Await("listening_started")

			require.NoError(t, app.stdin.Close())
			app.output.Await(t, "closed\n")
			assert.Equal(t, state.Idle, events.Await("listening_ended").State)
			once := slices.DeleteFunc(events.Types(), func(e state.EventType) bool { return e != "interrupted" && e != state.Failed })
			assert.Equal(t, []state.EventType{"interrupted", state.Failed}, once)
			assert.Zero(t, d.Status().Socket.Rejected)
			assert.NotRegexp(t, "Traceback|dropped", app.output.String())
			app.Stop()
			d.AwaitState(state.Offline)
		})
	}
}

func TestPythonStacksDocsShowADroppedConnection(t *testing.T) {
	for _, name := range []string{"openai", "gemini"} {
		t.Run(name, func(t *testing.T) {
			d := testbed.StartDaemon(t, "playback: {monitor: none}")
			events, app := d.Watch(), startStackApp(t, name, d.Socket)
			app.feed(stackScripts[name].listen, "drop")
			require.NoError(t, app.stdin.Close())
			app.output.Await(t, "dropped\n")
			assert.Equal(t, state.Offline, events.Await("listening_ended").State)
			assert.Equal(t, state.Offline, d.Status().State.State)
		})
	}
}

func TestPythonStacksDocsSendNoWordsKeysOrAudio(t *testing.T) {
	for name, script := range stackScripts {
		t.Run(name, func(t *testing.T) {
			listener := testbed.Listen(t, "")
			app := startStackApp(t, name, listener.Socket)
			app.feed(script.listen, script.think, script.speak, script.cut, script.fail)
			require.NoError(t, app.stdin.Close())
			app.output.Await(t, "closed\n")
			app.Stop()
			listener.AwaitGone()
			sent := strings.Join(listenerTexts(listener), "\n")
			assert.Greater(t, len(listener.Lines()), 6)
			assert.NotContains(t, sent, "private")
			assert.NotContains(t, sent, "AAAA")
			assert.Equal(t, script.realSDK, strings.Contains(sent, ":480000"))
		})
	}
}

func listenerTexts(listener *testbed.Listener) (texts []string) {
	for _, line := range listener.Lines() {
		texts = append(texts, line.Text)
	}
	return texts
}

func TestPythonStacksDocsOutliveTheDaemon(t *testing.T) {
	for name, script := range stackScripts {
		t.Run(name, func(t *testing.T) {
			d := testbed.StartDaemon(t, "playback: {monitor: none}")
			app := startStackApp(t, name, d.Socket)
			for _, step := range []struct {
				lines string
				want  state.State
			}{{script.listen, state.Listening}, {script.think, state.Thinking}, {script.speak, state.Speaking}} {
				app.feed(step.lines)
				d.AwaitState(step.want)
				d.Kill()
				d.Start()
				d.AwaitState(step.want)
			}
			app.feed(script.cut)
			d.AwaitState(state.Idle)
		})
	}
}
