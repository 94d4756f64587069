package e2e

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"agentd/playback"
	"agentd/state"
	"agentd/test/testbed"
)

// BenchmarkMonitor is what `agentd monitor` itself costs between turns. Each case ends with its own memory.
func BenchmarkMonitor(b *testing.B) {
	run := func(name string, start func(*testing.B) *testbed.Monitor) {
		b.Run(name, func(b *testing.B) {
			var monitor *testbed.Monitor
			asUnit(b, func() { monitor = start(b) })
			reportCost(b, monitor.PID())
			b.ReportMetric(testbed.UsageOf(b, monitor.PID()).OwnMiB, "anonymous-MiB")
		})
	}
	// By then, retries have slowed down as far as they will.
	const daemonRetries, serverRetries = 30 * time.Second, 55 * time.Second
	run("idle", func(b *testing.B) *testbed.Monitor { return startRelayed(b, testbed.StartPipeWire(b)).monitor })
	run("no daemon", func(b *testing.B) *testbed.Monitor {
		defer time.Sleep(daemonRetries)
		return testbed.StartMonitor(b, testbed.NewSoundServer(b, true), filepath.Join(testbed.ShortDir(b), "none"))
	})
	run("no sound server", func(b *testing.B) *testbed.Monitor {
		defer time.Sleep(serverRetries)
		return testbed.StartMonitor(b, testbed.NewSoundServer(b, true), testbed.StartDaemon(b, relayedConfig).Socket)
	})
	run("both gone", func(b *testing.B) *testbed.Monitor {
		defer time.Sleep(serverRetries)
		r := startRelayed(b, testbed.StartPipeWire(b))
		r.Kill()
		r.server.Kill()
		return r.monitor
	})
	run("idle after 1000 turns", func(b *testing.B) *testbed.Monitor {
		r := startRelayed(b, testbed.StartPipeWire(b))
		music := r.server.Play(testbed.Tone(b, 2*time.Minute).Path)
		defer music.Stop()
		for i := range 2000 {
			r.Send(testbed.Flag(state.Thinking, i%2 == 0))
			time.Sleep(20 * time.Millisecond)
		}
		return r.monitor
	})
}

// BenchmarkMonitorReconnect is the time from starting a daemon that was down for 8 s until it has its monitor again.
func BenchmarkMonitorReconnect(b *testing.B) {
	r := startRelayed(b, testbed.StartPulseAudio(b))
	var delays []time.Duration
	for b.Loop() {
		r.Stop()
		time.Sleep(8 * time.Second)
		started := time.Now()
		r.Start()
		soundAwaitMonitor(r.Daemon, playback.Pulse, true, 0)
		delays = append(delays, time.Since(started))
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(percentile(delays, 50)/1000, "p50-ms")
}

// BenchmarkTap is what `agentd tap` itself costs, on 48 kHz stereo that comes a period at a time.
func BenchmarkTap(b *testing.B) {
	for name, sample := range map[string][]byte{"silence": {0, 0}, "sound": {0, 0x20}} {
		for _, period := range []time.Duration{10 * time.Millisecond, 125 * time.Millisecond} {
			b.Run(fmt.Sprintf("%s in periods of %v", name, period), func(b *testing.B) {
				in, out, err := os.Pipe()
				require.NoError(b, err)
				defer in.Close()
				defer out.Close()
				tap := testbed.StartDaemon(b, "playback: {monitor: tap}").Command("tap")
				tap.Stdin = in
				testbed.StartSoundPlayer(b, tap)
				go func() {
					pcm := bytes.Repeat(sample, 2*48*int(period.Milliseconds()))
					for range time.Tick(period) {
						if _, err := out.Write(pcm); err != nil {
							return
						}
					}
				}()
				time.Sleep(6 * time.Second) // silence counts as steady after 5 s
				reportCost(b, tap.Process.Pid)
			})
		}
	}
}
