package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"agentd/protocol"
	"agentd/state"
	"agentd/test/testbed"
)

const (
	mqttAvailability = "agentd/test/availability"
	mqttState        = "agentd/test/state"
	mqttEvent        = "agentd/test/event"
	mqttLight        = "agentd/test/light"
	mqttDiagnostics  = "agentd/test/diagnostics"
	mqttDiscovery    = "homeassistant/device/test/config"
)

func mqttConfig(url string, settings ...string) string {
	return fmt.Sprintf("mqtt: {broker: %q, %s}\nplayback: {monitor: none}", url, strings.Join(settings, ", "))
}

// mqttOnline returns a broker, a subscriber to all of it, and a daemon that has announced itself.
func mqttOnline(t testing.TB) (*testbed.Mosquitto, *testbed.Subscriber, *testbed.Daemon) {
	broker := testbed.StartMosquitto(t)
	subscriber := broker.Subscribe("#")
	d := testbed.StartDaemon(t, mqttConfig(broker.URL))
	subscriber.Await(mqttDiscovery, "components")
	subscriber.Await(mqttAvailability, "online")
	return broker, subscriber, d
}

// mqttGoTo takes the agent to a busy state from any other.
func mqttGoTo(d *testbed.Daemon, want state.State) {
	lines := []string{testbed.Flag(want, true)}
	for _, other := range state.States() {
		if other.Busy() && other != want {
			lines = append(lines, testbed.Flag(other, false))
		}
	}
	d.Send(lines...)
	d.AwaitState(want)
}

// mqttAwaitRetained waits until the daemon is connected and owes nothing, and the broker retains its state.
func mqttAwaitRetained(t testing.TB, broker *testbed.Mosquitto, d *testbed.Daemon) {
	t.Helper()
	status := d.AwaitStatus(func(s protocol.Status) bool { return s.MQTT.Connected && s.MQTT.Queued == 0 })
	var held map[string]string
	testbed.Until(t, func() bool {
		held = broker.Retained("agentd/test/+")
		return held[mqttAvailability] == "online" && gjson.Get(held[mqttState], "seq").Uint() == status.Seq
	}, func() string { return fmt.Sprintf("for seq %d; the broker holds %v", status.Seq, held) })
	require.Equal(t, string(status.State.State), gjson.Get(held[mqttState], "state").Str)
}

func TestMQTTCarriesATurn(t *testing.T) {
	t.Parallel()
	broker, subscriber, d := mqttOnline(t)
	d.Send(`{"event_id":"a1","event_type":"state.speaking","event_ms":5,"payload":{"value":true,"timestamp":5,"token":"hunter2"}}`)
	subscriber.Await(mqttState, `"state":"speaking"`)
	subscriber.Await(mqttEvent, `"event_type":"speaking_started"`)
	assert.NotContains(t, subscriber.Await("agentd/test/source/state.speaking", `"event_id":"a1"`).Payload, "hunter2")

	d.Send(testbed.Flag(state.Speaking, false))
	subscriber.Await(mqttEvent, `"ended_by":"server"`)
	subscriber.Await(mqttDiagnostics, `"ended_by":"server"`)
	mqttAwaitRetained(t, broker, d)
}

func TestMQTTBrokerAbsentAtStart(t *testing.T) {
	t.Parallel()
	broker := testbed.NewMosquitto(t)
	d := testbed.StartDaemon(t, mqttConfig(broker.URL))
	mqttGoTo(d, state.Listening)
	d.AwaitLit(true)
	assert.Contains(t, d.AwaitProblem("refused"), "systemctl start mosquitto")

	broker.Restart()
	mqttAwaitRetained(t, broker, d)
	d.AwaitStatus(func(s protocol.Status) bool { return len(s.Problems) == 0 })
}

func TestMQTTBrokerKilledTwentyTimesInAConversation(t *testing.T) {
	t.Parallel()
	broker, _, d := mqttOnline(t)
	turn := []state.State{state.Listening, state.Thinking, state.Speaking}
	for round := range 20 {
		mqttGoTo(d, turn[round%3])
		broker.Kill()
		// The state changes once, twice or not at all while the broker is away.
		for change := range round % 3 {
			mqttGoTo(d, turn[(round+change+1)%3])
		}
		broker.Restart()
		mqttAwaitRetained(t, broker, d)
	}
	assert.Zero(t, d.Status().MQTT.Dropped)
}

func TestMQTTFrozenBrokerHoldsUpNeitherLEDsNorShutdown(t *testing.T) {
	t.Parallel()
	broker, subscriber, d := mqttOnline(t)
	watcher := d.Watch()
	broker.Freeze()
	mqttGoTo(d, state.Listening)
	d.AwaitLit(true)
	mqttGoTo(d, state.Thinking)
	watcher.Await(state.ThinkingStarted)

	broker.Thaw()
	subscriber.Await(mqttEvent, "thinking_started")
	var received []state.EventType
	for _, payload := range subscriber.Payloads(mqttEvent) {
		received = append(received, state.EventType(gjson.Get(payload, "event_type").Str))
	}
	assert.Equal(t, watcher.Types(), received)
	mqttAwaitRetained(t, broker, d)

	broker.Freeze()
	d.Stop()
	d.AwaitLit(false)
	broker.Thaw()
	subscriber.Await(mqttAvailability, "offline")
}

func TestMQTTWrongPassword(t *testing.T) {
	t.Parallel()
	broker := testbed.StartMosquitto(t, testbed.MosquittoLogin(t, "ada", "right")...)
	password := testbed.WriteFile(t, "password", "hunter2\n")
	d := testbed.StartDaemon(t, mqttConfig(broker.URL, "username: ada", "password_file: "+password))
	assert.Contains(t, d.AwaitProblem("bad_login"), "refused the user name or password")
	assert.NotContains(t, d.Log.String()+d.Run("status", "--json").Stdout, "hunter2")

	require.NoError(t, os.WriteFile(password, []byte("right\n"), 0o600))
	d.AwaitStatus(func(s protocol.Status) bool { return s.MQTT.Connected && len(s.Problems) == 0 })
}

func TestMQTTOverTLSWithAClientCertificate(t *testing.T) {
	t.Parallel()
	ca := testbed.NewCA(t)
	client := ca.Issue("test", time.Hour)
	settings, url := testbed.MosquittoTLS(t, ca.Issue("127.0.0.1", time.Hour), ca)
	broker := testbed.StartMosquitto(t, settings...)
	d := testbed.StartDaemon(t, mqttConfig(url))
	assert.Contains(t, d.AwaitProblem("untrusted_certificate"), "mqtt.tls.ca_file")

	d.WriteConfig(mqttConfig(url, fmt.Sprintf("tls: {ca_file: %s, cert_file: %s, key_file: %s}", ca.CertFile, client.CertFile, client.KeyFile)))
	d.Signal(syscall.SIGHUP)
	mqttGoTo(d, state.Thinking)
	mqttAwaitRetained(t, broker, d)
}

func TestMQTTWillAfterSIGKILL(t *testing.T) {
	t.Parallel()
	broker, subscriber, d := mqttOnline(t)
	d.Kill()
	subscriber.Await(mqttAvailability, "offline")
	assert.Equal(t, "offline", broker.Retained(mqttAvailability)[mqttAvailability])
}

func TestMQTTHomeAssistantsBirth(t *testing.T) {
	t.Parallel()
	_, subscriber, d := mqttOnline(t)
	mqttGoTo(d, state.Listening)
	subscriber.Await(mqttState, `"state":"listening"`)
	subscriber.Publish("homeassistant/status", "online")
	subscriber.Await(mqttDiscovery, "agentd_test_light")
	subscriber.Await(mqttState, `"state":"listening"`)
}

func TestMQTTLightSurvivesAPowerCutAndCannotHideListening(t *testing.T) {
	t.Parallel()
	_, subscriber, d := mqttOnline(t)
	subscriber.Publish(mqttLight+"/set", `{"state":"ON","color":{"r":255,"g":0,"b":255}}`)
	subscriber.Await(mqttLight, `"state":"ON"`)
	d.Send(`{"event_type":"link.connected","payload":{"value":true}}`)
	saved := filepath.Join(d.Dir, "state", "light.json")
	testbed.Until(t, func() bool { _, err := os.Stat(saved); return err == nil }, func() string { return "for " + saved })

	d.Kill()
	d.Start()
	subscriber.Await(mqttLight, `"state":"ON","color_mode":"rgb","brightness":255,"color":{"r":255,"g":0,"b":255}`)
	d.Dial().Send(`{"event_type":"link.connected","payload":{"value":true}}`)
	d.AwaitLit(true)

	subscriber.Publish(mqttLight+"/set", `{"brightness":0}`)
	d.AwaitLit(false)
	mqttGoTo(d, state.Listening)
	d.AwaitLit(true)
}

func TestMQTTANightLightLeavesTheAssistantBright(t *testing.T) {
	t.Parallel()
	_, subscriber, d := mqttOnline(t)
	d.Send(`{"event_type":"link.connected","payload":{"value":true}}`)
	subscriber.Publish(mqttLight+"/set", `{"state":"ON","brightness":13}`)
	subscriber.Await(mqttLight, `"brightness":13`)
	subscriber.Publish(mqttLight+"/set", "TOGGLE")
	subscriber.Await(mqttLight, `"state":"OFF"`)
	assert.Equal(t, []string{`{"brightness":255,"theme":"configured"}`}, subscriber.Payloads("agentd/test/leds"))

	subscriber.Publish(mqttLight+"/set", `{"brightness":0}`)
	subscriber.Await(mqttLight, `"brightness":0`)
	d.AwaitLit(false)
	subscriber.Publish(mqttLight+"/set", "ON")
	d.AwaitLit(true)
}

func TestMQTTShowsNoticesTimersAndGestures(t *testing.T) {
	t.Parallel()
	const timer = "agentd/test/timer"
	_, subscriber, d := mqttOnline(t)
	d.Send(`{"event_type":"link.connected","payload":{"value":true}}`)
	d.AwaitLit(false)
	subscriber.Publish("agentd/test/notice/set", `{"id":"doorbell","color":"#ffc800"}`)
	d.AwaitLit(true)
	subscriber.Publish("agentd/test/notice/clear", "doorbell")
	d.AwaitLit(false)
	subscriber.Publish(mqttLight+"/set", `{"state":"ON","flash":10}`)
	d.AwaitLit(true)

	subscriber.Await(timer, `"count":0`)
	d.Send(`{"event_type":"timer.set","payload":{"id":"a","name":"pasta","total_s":600,"left_s":600}}`)
	subscriber.Await(timer, `"ends_at":"`)
	d.Send(`{"event_type":"timer.ringing","payload":{"id":"a"}}`)
	subscriber.Await(timer, `"ends_at":null,"ringing":true`)
	d.Send(`{"event_type":"button.pressed","payload":{"gesture":"double"}}`)
	subscriber.Await(mqttEvent, `"gesture":"double"`)
	subscriber.Publish("agentd/test/mute/set", "ON")
	subscriber.Await(mqttEvent, "mute_requested")
	for _, topic := range []string{timer, timer + "/names", mqttEvent, "agentd/test/source/timer.set"} {
		assert.NotContains(t, fmt.Sprint(subscriber.Payloads(topic)), "pasta", topic)
	}
}

func TestMQTTDamagedLightFileRaisesTheProblemFlag(t *testing.T) {
	t.Parallel()
	broker := testbed.StartMosquitto(t)
	dir := filepath.Dir(testbed.WriteFile(t, "light.json", `{"version":1,"on":tr`))
	testbed.StartDaemon(t, mqttConfig(broker.URL)+"\nstate_dir: "+dir)
	broker.Subscribe(mqttDiagnostics).Await(mqttDiagnostics, `"code":"damaged"`)
}

func TestMQTTInterruptReachesWatchers(t *testing.T) {
	t.Parallel()
	_, subscriber, d := mqttOnline(t)
	watcher := d.Watch()
	mqttGoTo(d, state.Speaking)
	subscriber.Publish("agentd/test/interrupt/set", "PRESS")
	watcher.Await(state.InterruptRequested)
}

func TestMQTTTranscriptsAreOptInAndNeverRetained(t *testing.T) {
	t.Parallel()
	const topic = "agentd/test/source/user.transcription"
	for _, transcripts := range []bool{false, true} {
		broker := testbed.StartMosquitto(t)
		subscriber := broker.Subscribe("#")
		d := testbed.StartDaemon(t, mqttConfig(broker.URL, fmt.Sprint("transcripts: ", transcripts)))
		d.Send(`{"object":"user.transcription","text":"open the door","final":true,"turn_id":1}`, testbed.Flag(state.Thinking, true))
		subscriber.Await("agentd/test/source/state.thinking", "true")
		assert.Equal(t, transcripts, strings.Contains(fmt.Sprint(subscriber.Payloads(topic)), "open the door"))
		assert.NotContains(t, fmt.Sprint(broker.Retained("#")), "open the door")
	}
}

func TestMQTTTwoDevicesWithOneID(t *testing.T) {
	t.Parallel()
	broker, _, first := mqttOnline(t)
	second := testbed.StartDaemon(t, mqttConfig(broker.URL))
	assert.Contains(t, first.AwaitProblem("duplicate_id"), "device.id")
	second.AwaitProblem("duplicate_id")

	second.Kill()
	first.AwaitStatus(func(s protocol.Status) bool { return len(s.Problems) == 0 })
	mqttAwaitRetained(t, broker, first)
}

func TestMQTTRemove(t *testing.T) {
	t.Parallel()
	broker, _, d := mqttOnline(t)
	result := d.Run("mqtt", "remove")
	assert.NotZero(t, result.Exit)
	assert.Contains(t, result.Stderr, "still online")

	d.Stop()
	result = d.Run("mqtt", "remove")
	assert.Zero(t, result.Exit, result.Stderr)
	assert.Empty(t, broker.Retained("#"))
}
