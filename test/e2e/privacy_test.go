package e2e

import (
	"encoding/base64"
	"encoding/hex"
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"agentd/protocol"
	"agentd/state"
	"agentd/test/testbed"
)

// Each marker holds this, so that a part of one is found too.
const markerCore = "mark3r"

// keyMarker has the shape of an id, so it is the only marker that is not planted in ids.
const keyMarker = "sk-Mark3r9fQzX81b"

var markers = []string{keyMarker, "https://ann:mark3r@example.com/a?key=mark3r", "my PIN is mark3r", "mark3r@example.com", "ann:mark3r", "Mark3r+dXNlcg=="}

// outlets is a daemon, and all that leaves it.
type outlets struct {
	*testbed.Daemon
	t         *testing.T
	home      *testbed.Subscriber
	recording string
	// mqtt is the config's section.
	mqtt string
}

func startOutlets(t *testing.T, mqttKeys, config string) *outlets {
	broker := testbed.StartMosquitto(t)
	o := &outlets{t: t, home: broker.Subscribe("#"), mqtt: fmt.Sprintf("mqtt: {broker: %q, %s}\n", broker.URL, mqttKeys)}
	o.Daemon = testbed.StartDaemon(t, o.mqtt+config)
	o.Log.Await(t, "msg=connected")
	o.recording = filepath.Join(o.Dir, "turn.jsonl")
	background(t, o.Command("record", o.recording))
	testbed.Until(t, func() bool { return o.recorded() != "" }, func() string { return "for the recording to begin" })
	return o
}

func (o *outlets) recorded() string {
	text, _ := os.ReadFile(o.recording) // No file is no lines yet.
	return string(text)
}

// finish stops the daemon, and returns what reached MQTT, the log and the recording.
func (o *outlets) finish() string {
	o.Send(`{"event_type":"agent.error","payload":{"code":"last_line"}}`)
	o.home.Await("agentd/test/source/agent.error", "last_line")
	testbed.Until(o.t, func() bool { return strings.Contains(o.recorded(), "last_line") }, func() string { return "for the recording's end" })
	assert.Zero(o.t, o.Status().MQTT.DroppedSource, "a dropped message could hide a leak")
	o.Stop()
	o.home.Await("agentd/test/availability", "offline")
	return o.home.All() + o.Log.String() + o.recorded()
}

func assertNoMarker(t *testing.T, text string) {
	t.Helper()
	var leaks []string
	for line := range strings.Lines(text) {
		if strings.Contains(strings.ToLower(line), markerCore) {
			leaks = append(leaks, line)
		}
	}
	assert.Zero(t, len(leaks), "these lines hold a marker:\n%s", strings.Join(leaks[:min(len(leaks), 10)], ""))
}

var jsonString = regexp.MustCompile(`"[^"]*"`)

// planted gives each sample once for each marker and each of its strings, keys included. Ids differ, so that no line is a repeat.
func planted(samples ...string) (lines []string) {
	for _, sample := range samples {
		for _, at := range jsonString.FindAllStringIndex(sample, -1) {
			for _, marker := range markers {
				if marker != keyMarker || sample[at[0]:at[1]] != `"id-"` {
					line := sample[:at[0]+1] + marker + sample[at[1]-1:]
					lines = append(lines, strings.ReplaceAll(line, `"id-"`, fmt.Sprintf(`"id-%d"`, len(lines))))
				}
			}
		}
	}
	return lines
}

// post sends each line from a new app, so that no line hides the next. It checks the answers too, which the log would soon suppress.
func (o *outlets) post(lines []string) {
	for _, line := range lines {
		app := o.Dial()
		app.Post(linkUpLine, line, `{"request":"status"}`)
		if answer := app.ReadLine(); strings.HasPrefix(answer, `{"error"`) {
			assertNoMarker(o.t, answer)
		}
		app.Close()
	}
}

func TestNoMarkerLeavesTheDevice(t *testing.T) {
	t.Run("socket", func(t *testing.T) {
		o := startOutlets(t, "", "")
		o.post(planted(slices.Concat(ownSamples, agoraSamples, agoraWrapperSamples, alibabaSamples)...))
		for stack, samples := range stackSamples {
			for _, event := range planted(samples...) {
				o.post(as(stack)(event))
			}
		}
		left := o.finish()
		assertNoMarker(t, left)
		for _, kind := range []string{"timer.set", "presence", "turn.finished", "aichat.message", "openai.", "gemini.", "pipecat.", "livekit.", "xiaozhi."} {
			assert.Contains(t, left, "/source/"+kind)
		}
	})

	t.Run("wyoming", func(t *testing.T) {
		o := startOutlets(t, "", wyomingOnASocket)
		satellite := dialAsSatellite(t, o.Daemon)
		satellite.SendRaw(strings.Join(planted(wyomingSamples...), "\n") + "\n")
		satellite.Send("pause-satellite")
		o.home.Await("agentd/test/source/wyoming.pause-satellite", "")
		assertNoMarker(t, o.finish())
	})

	t.Run("lva", func(t *testing.T) {
		lva := testbed.StartLVA(t)
		o := startOutlets(t, "", fmt.Sprintf(`sources: {lva: {url: "%s/%s"}}`, lva.URL, keyMarker))
		for _, line := range planted(lvaSamples...) {
			lva.SendRaw(line)
		}
		lva.Send("idle")
		o.home.Await("agentd/test/source/lva.idle", "")
		lva.Stop()
		o.home.Await("agentd/test/diagnostics", "linux-voice-assistant")
		assertNoMarker(t, o.finish())
	})

	t.Run("rtm login", func(t *testing.T) {
		agora := testbed.StartAgora(t, testbed.AgoraNative)
		o := startOutlets(t, "", agora.Config())
		join := fmt.Sprintf(`{"request":"rtm.join","channel":"%s","user_id":"%[1]s","token":"%[1]s"}`, keyMarker)
		o.Send(join)
		login := agora.AwaitLogin()
		login.PublishAs("mark3r@example.com", planted(agoraSamples...)...)
		login.Publish(`{"object":"message.info"}`)
		o.home.Await("agentd/test/source/message.info", "")
		login.KickOut()
		o.home.Await("agentd/test/diagnostics", "user_id_in_use")
		for _, refusal := range []struct {
			login, subscribe int
			code             string
		}{{0, 1, "subscribe_failed"}, {110, 0, "bad_token"}, {109, 0, "token_expired"}} {
			agora.Refuse(refusal.login, refusal.subscribe)
			o.Send(join)
			o.home.Await("agentd/test/diagnostics", refusal.code)
		}
		assertNoMarker(t, o.finish())
	})

	t.Run("mqtt", func(t *testing.T) {
		// The log passes only ten lines of one part.
		for commands := range slices.Chunk(commandSamples, 8) {
			o := startOutlets(t, "", "")
			for _, command := range commands {
				o.home.Publish("agentd/test/"+command[0], strings.ReplaceAll(command[1], "MARKER", keyMarker))
			}
			o.home.Publish("agentd/test/hello", `{"client":"mark3r","host":"my PIN is mark3r"}`)
			o.home.Await("agentd/test/diagnostics", "duplicate_id")
			left := regexp.MustCompile(`(?m)^agentd/test/(\w+/set|hello) .*$`).ReplaceAllString(o.finish(), "") // The test sent these.
			assertNoMarker(t, left)
			assert.Equal(t, len(commands), strings.Count(left, "ignored a command"))
		}
	})

	t.Run("config", testNoConfigMarkerLeaves)
}

func testNoConfigMarkerLeaves(t *testing.T) {
	agora := testbed.StartAgora(t, testbed.AgoraNative)
	// This server answers with the request's own path, where an HTTP status belongs.
	parrot := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if conn, _, err := http.NewResponseController(w).Hijack(); err == nil {
			fmt.Fprintf(conn, "HTTP/1.1 %s\r\n\r\n", r.URL)
			conn.Close()
		}
	}))
	defer parrot.Close()
	address, closed := parrot.Listener.Addr().String(), testbed.ReserveAddress(t)
	rtm := func(key string) string { return agora.Config("channel: kitchen", key) }
	configs := [][2]string{
		{rtm("token_file: MARKER"), "no_token"},
		{rtm("license_file: MARKER"), "bad_license"},
		{rtm("token_url: http://ann:MARKER@" + address + "/MARKER?key=MARKER"), "no_token"},
		{rtm("token_url: http://ann:MARKER@" + closed + "/MARKER?key=MARKER"), "no_token"},
		{`sources: {lva: {url: "ws://` + address + `/MARKER#MARKER"}}`, "unreachable"},
		{`mqtt: {broker: "tcp://ann:MARKER@` + closed + `"}`, "refused"},
		{`mqtt: {broker: "tcp://` + address + `", username: MARKER, password_file: MARKER}`, "unreadable_file"},
		{`mqtt: {broker: "mqtts://` + address + `", tls: {ca_file: MARKER}}`, "unreadable_file"},
		{`mqtt: {broker: "mqtts://` + address + `", tls: {cert_file: MARKER, key_file: MARKER}}`, "unreadable_file"},
	}
	for _, config := range refusedConfigs {
		configs = append(configs, [2]string{strings.ReplaceAll(config, "HOST", closed), "bad_config"})
	}
	for _, c := range configs {
		config, code := strings.ReplaceAll(c[0], "MARKER", keyMarker), c[1]
		o := startOutlets(t, "", "")
		if strings.HasPrefix(config, "mqtt:") {
			reloadWith(o.Daemon, config)
		} else {
			reloadWith(o.Daemon, o.mqtt+config)
		}
		if o.AwaitProblem(code); code == "bad_config" {
			assert.NotContains(t, o.home.Await("agentd/test/diagnostics", code).Payload, o.Config, "the error stays on the device")
		}
		assertNoMarker(t, o.Run("status").Stdout+o.Run("status", "--json").Stdout)
		check := o.Run("check")
		assertNoMarker(t, check.Stdout+check.Stderr)
		reloadWith(o.Daemon, o.mqtt)
		o.AwaitStatus(func(s protocol.Status) bool { return len(s.Problems) == 0 && s.MQTT.Connected })
		assertNoMarker(t, o.finish())
	}
}

// randomKeys gives 200 keys of each usual shape.
func randomKeys() map[string][]string {
	random, keys := rand.NewChaCha8([32]byte{16}), map[string][]string{}
	for range 200 {
		raw := make([]byte, 36)
		_, _ = random.Read(raw) // It never fails.
		digits, letters := hex.EncodeToString(raw), base64.RawURLEncoding.EncodeToString(raw)
		for shape, key := range map[string]string{
			"hex 32": digits[:32], "hex 16": digits[32:48], "hex 8": digits[48:56],
			"uuid":      fmt.Sprintf("%x-%x-%x-%x-%x", raw[:4], raw[4:6], raw[6:8], raw[8:10], raw[10:16]),
			"base64 44": base64.StdEncoding.EncodeToString(raw[4:]), "base64 16": letters[:16], "base64 8": letters[16:24],
			"sk- 48": "sk-" + letters, "sk- 12": "sk-" + letters[24:36],
		} {
			keys[shape] = append(keys[shape], key)
		}
	}
	return keys
}

func TestRandomKeysInAnErrorStayOnTheDevice(t *testing.T) {
	o, keys := startOutlets(t, "", ""), randomKeys()
	app := o.Dial()
	for _, ofShape := range keys {
		for _, key := range ofShape {
			app.Send(fmt.Sprintf(`{"object":"message.error","module":%q,"code":%[1]q,"message":%[1]q}`, key))
		}
	}
	left := o.finish()
	assert.NotContains(t, left, `"message":`)
	for shape, ofShape := range keys {
		passed := slices.DeleteFunc(ofShape, func(key string) bool { return !strings.Contains(left, key) })
		t.Logf("%s: %d of 200 pass as a module or code %q", shape, len(passed), passed[:min(len(passed), 5)])
		if strings.HasSuffix(shape, " 8") {
			assert.LessOrEqual(t, len(passed), 4, "eight random characters can spell a word")
		} else {
			assert.Empty(t, passed, shape)
		}
	}
}

func TestAnErrorsTextStaysOnTheSocketUnlessMQTTAsksForIt(t *testing.T) {
	const text = "POST https://ann:mark3r@example.com/v1?key=0123456789abcdef0123456789abcdef failed"
	for _, keys := range []string{"", "transcripts: true", "error_text: true"} {
		lva := testbed.StartLVA(t)
		lva.Greet(testbed.LVASnapshot(true, false), "idle")
		o := startOutlets(t, keys, fmt.Sprintf(`sources: {wyoming: {listen: "unix://$DIR/wyoming.sock"}, lva: {url: %q}}`, lva.URL))
		watcher, satellite := o.Watch(), dialAsSatellite(t, o.Daemon)
		socket := func(line string) { o.Send(line) }
		for _, c := range []struct {
			send             func(string)
			event, code, via string
		}{
			{socket, `{"event_type":"agent.error","payload":{"code":"timeout","message":%q}}`, "timeout", "agent.error"},
			{socket, `{"object":"message.error","code":401,"message":%q}`, "401", "message.error"},
			{socket, as("openai")(`{"type":"error","error":{"code":"server_error","message":%q}}`)[0], "server_error", ""},
			{socket, as("gemini")(`{"error":{"status":"UNAVAILABLE","message":%q}}`)[0], "UNAVAILABLE", ""},
			{socket, as("pipecat")(`{"type":"error","data":{"error":%q}}`)[0], "error", ""},
			{socket, as("xiaozhi")(`{"type":"alert","message":%q}`)[0], "alert", ""},
			{func(e string) { satellite.Send(e) }, `error {"code":"stt-stream-failed","text":%q}`, "stt-stream-failed", "wyoming.error"},
			{func(e string) { lva.Send(e) }, `pipeline_error {"reason":%q}`, "pipeline_error", "lva.pipeline_error"},
		} {
			c.send(fmt.Sprintf(c.event, text))
			require.Equal(t, text, watcher.Await(state.Failed).Message, c.event)
			published := []string{o.home.Await("agentd/test/event", `"code":"`+c.code+`"`).Payload}
			if c.via != "" {
				published = append(published, o.home.Await("agentd/test/source/"+c.via, "").Payload)
			}
			for _, payload := range published {
				assert.Equal(t, keys == "error_text: true", strings.Contains(payload, text), "%s with %q", payload, keys)
			}
		}
		o.finish()
		assertNoMarker(t, o.Log.String()+o.recorded())
	}
}
