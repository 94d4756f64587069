package e2e

import (
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"agentd/playback"
	"agentd/state"
	"agentd/test/testbed"
)

// speaker is a daemon, and a reply that it is about to hear.
type speaker struct {
	d *testbed.Daemon
	// play starts the reply, and returns the other processes that count as agentd's.
	// A plugin is part of its app, so the same app without it is given as well, to be taken off.
	play func() (with, without []int)
}

// BenchmarkSpeaking plays a reply of about a minute through each monitor. Beside it runs testdata/ticker.c, as the floor.
func BenchmarkSpeaking(b *testing.B) {
	speech, ticker := testbed.Speech(b, strings.Repeat(soundReply+" ", 18)), testbed.CompileC(b, "cc", "testdata/ticker.c")
	run := func(name string, monitor playback.Monitor, start func(*testing.B) speaker) {
		b.Run(name, func(b *testing.B) {
			s := start(b)
			floor := exec.Command(ticker, filepath.Join(b.TempDir(), "frames"))
			asUnit(b, func() { testbed.StartSoundPlayer(b, floor) })
			s.d.Send(testbed.Flag(state.Speaking, true))
			with, without := s.play()
			time.Sleep(2 * time.Second)

			began, frames := time.Now(), len(s.d.Frames())
			costs := measureCosts(b, append(append([]int{floor.Process.Pid, s.d.PID()}, with...), without...)...)
			counted, uncounted := total(costs[1:2+len(with)]), total(costs[2+len(with):])
			b.ReportMetric(counted.percent-uncounted.percent, "%-of-a-core")
			b.ReportMetric(counted.wakeups-uncounted.wakeups, "wakeups/s")
			b.ReportMetric(costs[1].percent, "%-daemon")
			b.ReportMetric(costs[0].percent, "%-floor")
			b.ReportMetric(float64(len(s.d.Frames())-frames)/time.Since(began).Seconds(), "frames/s")
			status := s.d.Status()
			require.Equal(b, state.Speaking, status.State.State)
			require.Equal(b, monitor, status.Playback.Monitor)
		})
	}

	run("none", playback.None, func(b *testing.B) speaker {
		d := unitDaemon(b, "playback: {monitor: none}")
		return speaker{d, func() (_, _ []int) { return nil, nil }}
	})
	run("player", playback.Player, func(b *testing.B) speaker {
		d := unitDaemon(b, "playback: {monitor: player}")
		return speaker{d, func() (_, _ []int) { d.Send(`{"event_type":"playback.started"}`); return nil, nil }}
	})
	run("alsa", playback.ALSA, func(b *testing.B) speaker {
		cards := testbed.NewSoundCards(b)
		cards.Close("card0/pcm0p")
		d := unitDaemon(b, fmt.Sprintf("playback: {monitor: alsa, alsa: {proc: %q}}", cards.Proc))
		return speaker{d, func() (_, _ []int) { cards.Set("card0/pcm0p", "RUNNING", 0); return nil, nil }}
	})
	for _, kind := range []struct {
		name  string
		start func(testing.TB) *testbed.SoundServer
	}{{"pulseaudio", testbed.StartPulseAudio}, {"pipewire", testbed.StartPipeWire}} {
		run(kind.name, playback.Pulse, func(b *testing.B) speaker {
			server := kind.start(b)
			d := unitDaemon(b, "playback: {monitor: pulse}", "PULSE_SERVER="+server.Address)
			soundAwaitMonitor(d, playback.Pulse, true, 0)
			return speaker{d, func() (_, _ []int) { server.Play(speech.Path); return nil, nil }}
		})
		run("monitor on "+kind.name, playback.Pulse, func(b *testing.B) speaker {
			server := kind.start(b)
			d := unitDaemon(b, relayedConfig)
			var monitor *testbed.Monitor
			asUnit(b, func() { monitor = testbed.StartMonitor(b, server, d.Socket) })
			soundAwaitMonitor(d, playback.Pulse, true, 0)
			return speaker{d, func() (_, _ []int) { server.Play(speech.Path); return []int{monitor.PID()}, nil }}
		})
	}
	for _, app := range []struct{ name, queue string }{{"full buffer", ""}, {"80ms queued", "queue=80"}} {
		run("plugin with "+app.name, playback.Tap, func(b *testing.B) speaker {
			d := unitDaemon(b, "playback: {monitor: tap}")
			alsa := testbed.NewPulseALSA(b, d.Socket, testbed.StartPulseAudio(b))
			script := " setup=S16_LE,48000,2,RW_INTERLEAVED,500,20 " + app.queue + " loop=" + speech.Raw(b, "-c", "2")
			return speaker{d, func() (with, without []int) {
				return []int{alsa.StartApp("open=agentd" + script).PID()}, []int{alsa.StartApp("open=default" + script).PID()}
			}}
		})
	}
	run("tap", playback.Tap, func(b *testing.B) speaker {
		d := unitDaemon(b, "playback: {monitor: tap}")
		pcm, err := os.Open(speech.Raw(b))
		require.NoError(b, err)
		b.Cleanup(func() { pcm.Close() })
		tap := d.Command("tap", "--channels", "1")
		return speaker{d, func() (_, _ []int) {
			tap.Stdin = pacedPCM{pcm, time.Tick(20 * time.Millisecond)}
			testbed.StartSoundPlayer(b, tap)
			return []int{tap.Process.Pid}, nil
		}}
	})
}

// pacedPCM gives 48 kHz mono a period of 20 ms at a time, as a sound card takes it.
type pacedPCM struct {
	io.Reader
	period <-chan time.Time
}

func (p pacedPCM) Read(buffer []byte) (int, error) {
	<-p.period
	return p.Reader.Read(buffer[:2*48*20])
}
