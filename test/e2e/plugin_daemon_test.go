package e2e

import (
	"bytes"
	"fmt"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"agentd/playback"
	"agentd/state"
	"agentd/test/testbed"
)

// pluginApp is one way of playing replies through a 500 ms buffer, on a device that stays open.
type pluginApp struct {
	name string
	// before runs until a reply begins, and after follows the reply's last write.
	before, after string
	// drops means that the sound stops at the last write, and not when that has been played.
	drops bool
	// waits means that too little is queued to show where a first reply ends.
	waits bool
}

var pluginApps = []pluginApp{
	{name: "full", before: "hold"},
	{name: "80ms", before: "queue=80 hold", waits: true},
	{name: "stops", before: "wait"},
	{name: "drains", before: "wait", after: "drain prepare"},
	{name: "drops", before: "hold", after: "drop prepare", drops: true},
}

// start runs the app, and returns a function that takes it and the daemons through one more turn, of up to 100.
// The server says false 700 ms too soon. The function returns when the sound stops, by the app's own delay.
func (a pluginApp) start(t testing.TB, alsa *testbed.ALSA, reply testbed.SoundClip, daemons ...*testbed.Daemon) (turn func() time.Time) {
	script, raw := pluginOpen+"mark=open", reply.Raw(t)
	for n := range 100 {
		script += fmt.Sprintf(" %s mark=began%d play=%s mark=written%[2]d %[4]s", a.before, n, raw, a.after)
	}
	app, n := alsa.StartApp(script), -1
	app.Mark("open")
	say := func(lines ...string) {
		for _, d := range daemons {
			d.Send(lines...)
		}
	}
	return func() time.Time {
		n++
		say(soundFlag(state.Thinking, true))
		time.Sleep(400 * time.Millisecond)
		app.Next()
		began, queued := app.Mark(fmt.Sprint("began", n))
		say(soundFlag(state.Thinking, false), soundFlag(state.Speaking, true))
		time.Sleep(time.Until(began.Add(queued + reply.Length - 700*time.Millisecond)))
		say(soundFlag(state.Speaking, false))
		written, queued := app.Mark(fmt.Sprint("written", n))
		if a.drops {
			return written
		}
		return written.Add(queued)
	}
}

func TestPluginEndsSpeakingWithTheSound(t *testing.T) {
	server, speech := testbed.StartPulseAudio(t), testbed.Speech(t, "It is twelve degrees and raining.")
	for _, kind := range pluginApps {
		t.Run(kind.name, func(t *testing.T) {
			d := testbed.NewDaemon(t, "playback: {monitor: tap}")
			_, monitors := d.StartActivated()
			events := d.Watch()
			turn := kind.start(t, testbed.NewPulseALSA(t, monitors, server), speech, d)
			if kind.waits {
				soundAwaitFirstEnd(t, events, turn())
			}
			soundAwaitEnd(t, events, turn(), "silence", "stream")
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
