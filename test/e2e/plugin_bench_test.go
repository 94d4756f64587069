package e2e

import (
	"encoding/binary"
	"io"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"agentd/playback"
	"agentd/state"
	"agentd/test/testbed"
)

// pluginLastSound records the sink, and gives when it last played a sample above -50 dBFS.
func pluginLastSound(b *testing.B, server *testbed.SoundServer) func() time.Time {
	cmd := server.Command(b.Context(), "parec", "-d", testbed.SoundSink+".monitor", "--format=s16le", "--rate=48000", "--channels=1", "--latency-msec=10")
	out, err := cmd.StdoutPipe()
	require.NoError(b, err)
	testbed.StartSoundPlayer(b, cmd)
	var last atomic.Int64
	go func(pcm io.Reader) {
		for frame := make([]int16, 240); binary.Read(pcm, binary.LittleEndian, frame) == nil; {
			if slices.Max(frame) > 104 {
				last.Store(time.Now().UnixNano())
			}
		}
	}(out)
	return func() time.Time { return time.Unix(0, last.Load()) }
}

// BenchmarkPluginEnd has two daemons follow the same turns, one through the plugin and one through the pulse monitor.
// It reports how long after the sink's last sound speaking ends through the plugin, and how much later than the other.
func BenchmarkPluginEnd(b *testing.B) {
	speech := testbed.Speech(b, soundReply)
	for _, kind := range pluginApps {
		b.Run(kind.name, func(b *testing.B) {
			server := testbed.StartPulseAudio(b)
			lastSound := pluginLastSound(b, server)
			tap := testbed.StartDaemon(b, "playback: {monitor: tap}")
			pulse := testbed.StartDaemon(b, "playback: {monitor: pulse}", "PULSE_SERVER="+server.Address)
			soundAwaitMonitor(pulse, playback.Pulse, true, 0)
			tapEvents, pulseEvents := tap.Watch(), pulse.Watch()
			turn := kind.start(b, testbed.NewPulseALSA(b, tap.Socket, server), speech, tap, pulse)
			var late, behind []time.Duration
			for b.Loop() {
				turn()
				byTap, byPulse := tapEvents.Await("speaking_ended"), pulseEvents.Await("speaking_ended")
				time.Sleep(time.Second) // in case both were early
				late, behind = append(late, byTap.Received.Sub(lastSound())), append(behind, byTap.Received.Sub(byPulse.Received))
				b.Logf("%v by %s, and pulse %v by %s", byTap.Received.Sub(lastSound()).Round(time.Millisecond), byTap.EndedBy,
					byPulse.Received.Sub(lastSound()).Round(time.Millisecond), byPulse.EndedBy)
			}
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(percentile(late, 0)/1000, "min-ms")
			b.ReportMetric(percentile(late, 50)/1000, "p50-ms")
			b.ReportMetric(percentile(late, 100)/1000, "max-ms")
			b.ReportMetric(percentile(behind, 50)/1000, "p50-ms-after-pulse")
			b.ReportMetric(percentile(behind, 100)/1000, "max-ms-after-pulse")
		})
	}
}

// BenchmarkPluginCost runs an app with the plugin beside one without, for a second an iteration, during a turn.
// Each writes silence, as 48 kHz stereo in periods of 20 ms. BenchmarkSpeaking has the cost in sound.
func BenchmarkPluginCost(b *testing.B) {
	for _, c := range []struct{ name, script string }{
		{"silent/full", "hold"}, {"silent/80ms", "queue=80 hold"},
	} {
		b.Run(c.name, func(b *testing.B) {
			d := testbed.StartDaemon(b, "playback: {monitor: tap}")
			alsa := testbed.NewPulseALSA(b, d.Socket, testbed.StartPulseAudio(b))
			script := " setup=S16_LE,48000,2,RW_INTERLEAVED,500,20 " + c.script
			with, without := alsa.StartApp("open=agentd"+script), alsa.StartApp("open=default"+script)
			extra := func() time.Duration {
				return testbed.UsageOf(b, with.PID()).CPU - testbed.UsageOf(b, without.PID()).CPU
			}
			d.Send(soundFlag(state.Thinking, true))
			time.Sleep(4 * time.Second) // past the silence that is sent
			before := extra()
			linesBefore := d.Status().Socket.Accepted
			for b.Loop() {
				time.Sleep(time.Second)
			}
			seconds := b.Elapsed().Seconds()
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(100*(extra()-before).Seconds()/seconds, "extra-%-of-a-core")
			b.ReportMetric(float64(d.Status().Socket.Accepted-linesBefore-1)/seconds, "lines/s")
		})
	}
}
