package e2e

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"agentd/protocol"
	"agentd/state"
	"agentd/test/testbed"
)

const wyomingOnASocket = `sources: {wyoming: {listen: "unix://$DIR/wyoming.sock"}}`

func startWithWyoming(t *testing.T, config string) (*testbed.Daemon, *testbed.Wyoming) {
	d := testbed.StartDaemon(t, config+wyomingOnASocket)
	return d, dialAsSatellite(t, d)
}

func dialAsSatellite(t *testing.T, d *testbed.Daemon) *testbed.Wyoming {
	satellite := testbed.DialWyoming(t, "unix://"+d.Dir+"/wyoming.sock")
	satellite.Send("satellite-connected")
	awaitSourceLink(d)
	return satellite
}

func startWithLVA(t *testing.T, config string) (*testbed.Daemon, *testbed.LVA) {
	lva := testbed.StartLVA(t)
	d := testbed.StartDaemon(t, config+fmt.Sprintf("sources: {lva: {url: %q}}", lva.URL))
	awaitSourceLink(d)
	return d, lva
}

func TestWyomingSpeaksForTheAudiosLengthWhenPlayedIsEarly(t *testing.T) {
	t.Parallel()
	d, satellite := startWithWyoming(t, unheard)
	watcher, sent := d.Watch(), time.Now()
	satellite.Send("audio-start", `audio-stop {"timestamp":2500}`, "played")
	d.AwaitLit(true)

	ended := watcher.Await(state.SpeakingEnded)
	assert.Equal(t, state.ByServer, ended.EndedBy)
	assert.GreaterOrEqual(t, ended.Received.Sub(sent), 2500*time.Millisecond)
	d.AwaitLit(false)
}

func TestWyomingReachesMQTTWithoutItsWords(t *testing.T) {
	t.Parallel()
	broker := testbed.StartMosquitto(t)
	home := broker.Subscribe("agentd/test/#")
	_, satellite := startWithWyoming(t, unheard+fmt.Sprintf("mqtt: {broker: %q}\n", broker.URL))
	home.Await("agentd/test/availability", "online")

	satellite.Send(`detection {"name":"ok_nabu"}`, `transcript {"text":"my PIN"}`, "pause-satellite")
	home.Await("agentd/test/state", `"muted":true`)
	home.Await("agentd/test/source/wyoming.pause-satellite", "")
	assert.Equal(t, []string{`{"type":"detection","data":{"name":"ok_nabu"}}`}, home.Payloads("agentd/test/source/wyoming.detection"))
	assert.Equal(t, []string{`{"type":"transcript"}`}, home.Payloads("agentd/test/source/wyoming.transcript"))
}

func TestWyomingWorksAgainAfterTheDaemonIsKilled(t *testing.T) {
	t.Parallel()
	d, _ := startWithWyoming(t, unheard)
	d.Kill()
	assert.FileExists(t, d.Dir+"/wyoming.sock")
	d.Start()
	assert.Equal(t, state.Idle, d.Status().State.State)

	satellite := dialAsSatellite(t, d)
	satellite.Send("detection")
	d.AwaitState(state.Listening)
	satellite.Close()
	d.AwaitState(state.Offline)
	dialAsSatellite(t, d)
	d.AwaitState(state.Idle)
	d.Stop()
}

func TestAnInterruptFromMQTTStopsLVA(t *testing.T) {
	t.Parallel()
	broker := testbed.StartMosquitto(t)
	home := broker.Subscribe("agentd/test/#")
	d, lva := startWithLVA(t, unheard+fmt.Sprintf("mqtt: {broker: %q}\n", broker.URL))
	home.Await("agentd/test/availability", "online")
	watcher := d.Watch()
	lva.Send("tts_speaking")
	watcher.Await(state.SpeakingStarted)

	home.Publish("agentd/test/interrupt/set", "PRESS")
	assert.Equal(t, []string{`{"command":"stop_pipeline"}`}, lva.AwaitCommands(1))
	assert.Equal(t, state.Speaking, watcher.Await(state.InterruptRequested).State)

	lva.Send("tts_finished", "idle")
	assert.Equal(t, state.ByInterrupt, watcher.Await(state.SpeakingEnded).EndedBy)
}

func TestLVAComesBackWithItsStateButNotItsOldError(t *testing.T) {
	t.Parallel()
	d, lva := startWithLVA(t, unheard)
	watcher := d.Watch()
	lva.Stop()
	assert.Contains(t, d.AwaitProblem("unreachable"), "start linux-voice-assistant")

	lva.Greet(testbed.LVASnapshot(true, true), "pipeline_error")
	lva.Resume()
	lva.Send("tts_speaking")
	watcher.Await(state.SpeakingStarted)
	assert.Equal(t, []state.EventType{state.Disconnected, state.Connected, state.Muted, state.SpeakingStarted}, watcher.Types())
	d.Stop()
}

func TestLVAIsOfflineOnlyWhenAFreshSnapshotAgrees(t *testing.T) {
	t.Parallel()
	lva := testbed.StartLVA(t)
	lva.Greet(testbed.LVASnapshot(true, false), "disconnected") // as v1.1.13 replays it
	d := testbed.StartDaemon(t, unheard+fmt.Sprintf("sources: {lva: {url: %q}}", lva.URL))
	status := d.AwaitStatus(func(status protocol.Status) bool { return len(status.Sources) > 0 && status.Sources[0].Messages >= 2 })
	assert.Equal(t, state.Idle, status.State.State)

	watcher := d.Watch()
	lva.Send("listening")
	watcher.Await(state.ListeningStarted)
	assert.True(t, afterMessages(d, 1, lva.DropOtherClient).Listening)
	lva.Send("tts_speaking", "tts_finished", "idle")
	watcher.Await(state.SpeakingEnded)
	assert.NotContains(t, watcher.Types(), state.Disconnected)

	lva.Send("disconnected")
	d.AwaitState(state.Offline)
}

func TestHomeAssistantStoppingIsNoMute(t *testing.T) {
	t.Parallel()
	d, satellite := startWithWyoming(t, unheard)
	status := afterMessages(d, 3, func() { satellite.Send("pause-satellite", "satellite-disconnected", "streaming-stopped") })
	assert.Equal(t, state.Offline, status.State.State)
	assert.False(t, status.Muted)
}

func TestSatellitesSpeakUntilPulseAudioHasPlayedTheReply(t *testing.T) {
	speech := testbed.Speech(t, soundReply)

	t.Run("an early tts_finished", func(t *testing.T) {
		server, lva := testbed.StartPulseAudio(t), testbed.StartLVA(t)
		watcher := soundDaemon(t, server, fmt.Sprintf("sources: {lva: {url: %q}}", lva.URL)).Watch()
		lva.Send("thinking", "tts_speaking")
		player := server.Play(speech.Path)
		time.Sleep(speech.Length - time.Second)
		lva.Send("tts_finished", "idle")
		soundAwaitEnd(t, watcher, player.Wait(), "stream", "silence")
	})

	t.Run("an announcement through snd-uri", func(t *testing.T) {
		server := testbed.StartPulseAudio(t)
		d := soundDaemon(t, server, wyomingOnASocket)
		watcher := d.Watch()
		dialAsSatellite(t, d).Send("audio-start", "audio-stop", "played")
		soundAwaitEnd(t, watcher, server.Play(speech.Path).Wait(), "stream", "silence")
	})
}

func TestDoctorLeavesWyomingConnected(t *testing.T) {
	t.Parallel()
	d, satellite := startWithWyoming(t, unheard)
	watcher := d.Watch()
	assert.Contains(t, d.Run("doctor").Stdout, "wyoming.sock has a listener")
	satellite.Send("detection")
	watcher.Await(state.ListeningStarted)
	assert.Len(t, watcher.Events(), 1)
}
