package e2e

import (
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"

	"agentd/state"
	"agentd/test/testbed"
)

// turnEvents are events from..to of an endless conversation.
func turnEvents(from, to int) string {
	var lines strings.Builder
	for n := from; n < to; n++ {
		lines.WriteString(agoraEvent(n, []state.State{state.Listening, state.Thinking, state.Speaking}[n/2%3], n%2 == 0) + "\n")
	}
	return lines.String()
}

// BenchmarkMemory sends the soak's traffic to a full device, with no faults. It reads the memory a second after 10,000 events,
// and likewise after each quarter of a million.
func BenchmarkMemory(b *testing.B) {
	for b.Loop() {
		s := startSoak(b, 1)
		sent, peak := 0, 0.0
		for _, total := range []int{10_000, 250_000, 500_000, 750_000, 1_000_000} {
			for ; sent < total; sent += soakRound {
				s.round()
				peak = max(peak, testbed.UsageOf(b, s.PID()).OwnMiB)
			}
			time.Sleep(time.Second)
			b.ReportMetric(testbed.UsageOf(b, s.PID()).OwnMiB, fmt.Sprintf("%07d-MiB", total))
		}
		b.ReportMetric(peak, "peak-MiB")
		b.ReportMetric(testbed.UsageOf(b, s.PID()).ResidentMiB, "resident-MiB")
		b.ReportMetric(testbed.UsageOf(b, s.monitor.PID()).OwnMiB, "monitor-MiB")
		b.ReportMetric(testbed.UsageOf(b, s.login.PID).OwnMiB, "rtm-MiB")
	}
	b.ReportMetric(0, "ns/op")
}

// BenchmarkStart times the start of a full device's daemon to its READY=1.
func BenchmarkStart(b *testing.B) {
	d := startFullDevice(b)
	d.Stop()
	notify := filepath.Join(d.Dir, "notify")
	var delays []time.Duration
	for b.Loop() {
		manager, err := net.ListenPacket("unixgram", notify)
		require.NoError(b, err)
		cmd := d.Command("run")
		cmd.Env = append(cmd.Env, "NOTIFY_SOCKET="+notify)
		started := time.Now()
		require.NoError(b, cmd.Start())
		_, _, err = manager.ReadFrom(make([]byte, 64))
		require.NoError(b, err)
		delays = append(delays, time.Since(started))
		require.NoError(b, cmd.Process.Signal(syscall.SIGTERM))
		require.NoError(b, cmd.Wait())
		require.NoError(b, manager.Close())
		require.NoError(b, os.Remove(notify))
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(percentile(delays, 50)/1000, "p50-ms")
	b.ReportMetric(percentile(delays, 99)/1000, "p99-ms")
}

// BenchmarkFlood sends lines as fast as the daemon takes them, with a watcher and MQTT connected.
func BenchmarkFlood(b *testing.B) {
	const lines = 300_000
	d, broker := benchDaemon(b, "playback: {monitor: none}")
	watcher := d.Dial()
	watcher.Send(watchRequest)
	require.NoError(b, watcher.SetReadDeadline(time.Time{}))
	go func() { _, _ = io.Copy(io.Discard, watcher) }()
	sent, took := 0, time.Duration(0)
	for conn := d.Dial(); b.Loop(); sent += lines {
		text := turnEvents(sent, sent+lines)
		started := time.Now()
		conn.Send(text)
		took += time.Since(started)
	}
	d.AwaitState(state.Idle)
	mqttAwaitRetained(b, broker, d)
	status := d.Status()
	require.EqualValues(b, sent, status.Seq, "each line makes one event")
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(float64(sent)/took.Seconds(), "lines/s")
	b.ReportMetric(float64(testbed.UsageOf(b, d.PID()).CPU.Microseconds())/float64(sent), "cpu-µs/line")
	b.ReportMetric(float64(status.MQTT.Dropped), "mqtt-events-dropped")
	b.ReportMetric(float64(status.Socket.Dropped), "watcher-events-dropped")
}

// cost is what a process used in a second, on average. The bytes are a total.
type cost struct {
	percent, wakeups float64
	diskBytes        int64
}

// measureCosts gives each process's cost while the benchmark sleeps, a second to an iteration.
func measureCosts(b *testing.B, pids ...int) []cost {
	time.Sleep(time.Second)
	var before []testbed.Usage
	for _, pid := range pids {
		before = append(before, testbed.UsageOf(b, pid))
	}
	for b.Loop() {
		time.Sleep(time.Second)
	}
	costs, seconds := make([]cost, len(pids)), b.Elapsed().Seconds()
	for i, pid := range pids {
		after := testbed.UsageOf(b, pid)
		costs[i] = cost{
			percent: 100 * (after.CPU - before[i].CPU).Seconds() / seconds,
			wakeups: float64(after.Wakeups-before[i].Wakeups) / seconds, diskBytes: after.DiskBytes - before[i].DiskBytes,
		}
	}
	b.ReportMetric(0, "ns/op")
	return costs
}

func total(costs []cost) (sum cost) {
	for _, c := range costs {
		sum = cost{sum.percent + c.percent, sum.wakeups + c.wakeups, sum.diskBytes + c.diskBytes}
	}
	return sum
}

// reportCost reports what the processes use together.
func reportCost(b *testing.B, pids ...int) []cost {
	costs := measureCosts(b, pids...)
	sum := total(costs)
	b.ReportMetric(sum.percent, "%-of-a-core")
	b.ReportMetric(sum.wakeups, "wakeups/s")
	b.ReportMetric(float64(sum.diskBytes), "disk-bytes")
	return costs
}

// asUnit gives the processes that start starts the TimerSlackNSec of the shipped units.
func asUnit(b *testing.B, start func()) {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	require.NoError(b, unix.Prctl(unix.PR_SET_TIMERSLACK, uintptr(2*time.Millisecond), 0, 0, 0))
	defer func() { require.NoError(b, unix.Prctl(unix.PR_SET_TIMERSLACK, 0, 0, 0, 0)) }() // Zero is the default.
	start()
}

func unitDaemon(b *testing.B, config string, env ...string) (d *testbed.Daemon) {
	asUnit(b, func() { d, _ = benchDaemon(b, config, env...) })
	return d
}

// BenchmarkIdle has systemd's watchdog on, and a timer of five minutes on the LEDs.
func BenchmarkIdle(b *testing.B) {
	const watchdog, timer = "WATCHDOG_USEC=30000000", `{"event_type":"timer.set","payload":{"id":"tea","total_s":300}}`
	b.Run("full device", func(b *testing.B) {
		var f *fullDevice
		asUnit(b, func() { f = startFullDevice(b, watchdog) })
		// An app that holds the plugin open, and writes nothing, leaves only the plugin's threads to wake.
		app := f.alsa.StartApp(cardOpen + "silence=500 drain prepare mark=quiet wait")
		app.Mark("quiet")
		f.Send(timer)
		costs := reportCost(b, f.PID(), f.monitor.PID(), f.login.PID, app.PID())
		for i, name := range []string{"daemon", "monitor", "rtm", "plugin"} {
			b.ReportMetric(costs[i].wakeups, name+"-wakeups/s")
		}
		f.AwaitLit(true)
	})
	b.Run("no broker or sound server", func(b *testing.B) {
		var d *testbed.Daemon
		asUnit(b, func() {
			d = testbed.StartDaemon(b, fmt.Sprintf("%s\n%s\nmqtt: {broker: %q}", benchLEDs, relayedConfig, testbed.NewMosquitto(b).URL), watchdog)
		})
		time.Sleep(125 * time.Second) // The attempts to reach a broker slow down after two minutes.
		d.Send(timer)
		reportCost(b, d.PID())
	})
}

// BenchmarkReplayAnHour replays a turn every ten seconds against an hour of 48 kHz audio.
func BenchmarkReplayAnHour(b *testing.B) {
	speech := testbed.Speech(b, soundReply)
	turn, hour := speech.Padded(b, time.Second, 9*time.Second-speech.Length), filepath.Join(b.TempDir(), "hour.wav")
	require.NoError(b, exec.Command("sox", turn.Path, hour, "repeat", "359").Run())
	var recording strings.Builder
	for at := int64(500); at < 3_600_000; at += 10_000 {
		fmt.Fprintf(&recording, `{"at_ms":%d,"line":%s}`+"\n"+`{"at_ms":%d,"line":%s}`+"\n",
			at, testbed.Flag(state.Speaking, true), at+speech.Length.Milliseconds(), testbed.Flag(state.Speaking, false))
	}
	file := testbed.WriteFile(b, "hour.jsonl", recording.String())
	for b.Loop() {
		require.Equal(b, 360, strings.Count(testbed.Agentd(b, "replay", file, "--audio", hour).Stdout, "by silence"))
	}
}

// BenchmarkSend times the whole command, as a shell hook runs it for each event.
func BenchmarkSend(b *testing.B) {
	d, _ := benchDaemon(b, "")
	for b.Loop() {
		require.Zero(b, d.Run("send", mutedLine).Exit)
	}
}
