package e2e

import (
	"fmt"
	"slices"
	"testing"

	"agentd/playback"
	"agentd/protocol"
	"agentd/test/testbed"
)

// fullDevice is a daemon with every part on that needs no pin: LEDs, MQTT, three sources and every monitor.
type fullDevice struct {
	*testbed.Daemon
	t      testing.TB
	broker *testbed.Mosquitto
	// sound is the server that the daemon follows itself, and userSound the one that `agentd monitor` follows.
	sound, userSound *testbed.SoundServer
	monitor          *testbed.Monitor
	// alsa plays through the plugin to a stand-in card.
	alsa    *testbed.ALSA
	agora   *testbed.Agora
	login   *testbed.AgoraLogin
	lva     *testbed.LVA
	wyoming *testbed.Wyoming
}

// cardOpen opens the plugin with sizes that the stand-in card has.
const cardOpen = "open=agentd setup=S16_LE,48000,1,RW_INTERLEAVED,300,50 "

func startFullDevice(t testing.TB, env ...string) *fullDevice {
	f := &fullDevice{
		t: t, sound: testbed.StartPulseAudio(t), userSound: testbed.StartPulseAudio(t),
		agora: testbed.StartAgora(t, testbed.AgoraNative), lva: testbed.StartLVA(t),
	}
	cards := testbed.NewSoundCards(t)
	cards.Close("card0/pcm0p")
	config := fmt.Sprintf("playback: {alsa: {proc: %q}}\n%s  lva: {url: %q}\n  wyoming: {listen: \"unix://$DIR/wyoming.sock\"}",
		cards.Proc, f.agora.Config("channel: kitchen"), f.lva.URL)
	f.Daemon, f.broker = benchDaemon(t, config, append(env, "PULSE_SERVER="+f.sound.Address)...)
	f.alsa = testbed.NewALSA(t, f.Socket, "{ type card }")
	f.login = f.agora.AwaitLogin()
	f.startMonitor()
	f.dialWyoming()
	f.awaitConnected()
	return f
}

func (f *fullDevice) startMonitor() { f.monitor = testbed.StartMonitor(f.t, f.userSound, f.Socket) }

func (f *fullDevice) dialWyoming() {
	f.wyoming = testbed.DialWyoming(f.t, "unix://"+f.Dir+"/wyoming.sock")
	f.wyoming.Send("satellite-connected")
}

func (f *fullDevice) awaitConnected() {
	soundAwaitMonitor(f.Daemon, playback.Pulse, true, 0)
	f.AwaitStatus(func(status protocol.Status) bool {
		down := slices.ContainsFunc(status.Sources, func(s protocol.SourceStatus) bool { return !s.Connected })
		return len(status.Sources) == 3 && !down && status.MQTT.Connected
	})
}
