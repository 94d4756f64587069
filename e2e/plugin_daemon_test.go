package e2e

import (
	"bytes"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"agentd/internal/testbed"
	"agentd/playback"
	"agentd/state"
)

// pluginApp is one way of playing a reply through a 500 ms buffer.
type pluginApp struct {
	name string
	// before runs until the reply begins, and after follows the reply's last write.
	before, after string
	// drops means that the sound stops at the last write, and not when that has been played.
	drops bool
}

var pluginApps = []pluginApp{
	{name: "full", before: "hold", after: "hold"},
	{name: "80ms", before: "queue=80 hold", after: "hold"},
	{name: "stops", before: "wait", after: "wait"},
	{name: "drains", before: "wait", after: "drain wait"},
	{name: "drops", before: "hold", after: "drop wait", drops: true},
}

// turn plays a reply whose server says false 700 ms too soon. It returns when the sound stopped, by the app's own delay.
func (a pluginApp) turn(alsa *testbed.ALSA, reply string, length time.Duration, daemons ...*testbed.Daemon) (*testbed.App, time.Time) {
	app := alsa.StartApp(pluginOpen + "mark=open " + a.before + " mark=began play=" + reply + " mark=written " + a.after + " close")
	say := func(lines ...string) {
		for _, d := range daemons {
			d.Send(lines...)
		}
	}
	app.Mark("open")
	say(soundFlag(state.Thinking, true))
	time.Sleep(400 * time.Millisecond)
	app.Next()
	began, _ := app.Mark("began")
	say(soundFlag(state.Thinking, false), soundFlag(state.Speaking, true))
	time.Sleep(time.Until(began.Add(length - 700*time.Millisecond)))
	say(soundFlag(state.Speaking, false))
	written, queued := app.Mark("written")
	if a.drops {
		return app, written
	}
	return app, written.Add(queued)
}

func TestPluginEndsSpeakingWithTheSound(t *testing.T) {
	server, speech := testbed.StartPulseAudio(t), testbed.Speech(t, "It is twelve degrees and raining.")
	for _, kind := range pluginApps {
		t.Run(kind.name, func(t *testing.T) {
			d := testbed.NewDaemon(t, "playback: {monitor: tap}")
			_, monitors := d.StartActivated()
			events := d.Watch()
			_, ended := kind.turn(testbed.NewPulseALSA(t, monitors, server), speech.Raw(t), speech.Length, d)
			soundAwaitEnd(t, events, ended, "silence", "stream")
			status := d.Status()
			assert.Equal(t, playback.Tap, status.Playback.Monitor)
			assert.Zero(t, status.Socket.Rejected)
		})
	}
}

func TestPluginPlaysOnWhateverTheDaemonDoes(t *testing.T) {
	d := testbed.NewDaemon(t, "playback: {monitor: tap}")
	alsa := testbed.NewALSA(t, d.Socket, pluginRecorder)
	// Each play is half a minute of sound, and far more lines than a socket holds.
	noise, want := pluginNoise(t, 30*96000)
	play := " play=" + noise
	app := alsa.StartApp(pluginOpen + "queue=20" + play + " mark=missing wait" + play + " mark=frozen wait" + play + " mark=killed wait close")
	app.Mark("missing")

	d.Start()
	d.Send(soundFlag(state.Thinking, true))
	soundAwaitMonitor(d, playback.Tap, true, 1)
	d.Signal(syscall.SIGSTOP)
	app.Next()
	app.Mark("frozen")

	d.Kill()
	app.Next()
	app.Mark("killed")

	d.Start()
	soundAwaitMonitor(d, playback.Tap, true, 1)
	assert.Zero(t, d.Status().Socket.Rejected)
	d.Signal(syscall.SIGSTOP)
	app.Next()
	app.Wait()
	assert.True(t, bytes.Equal(bytes.Repeat(want, 3), alsa.Read("played.raw")))
}
