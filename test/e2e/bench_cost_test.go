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

	"agentd/playback"
	"agentd/protocol"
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

// BenchmarkMemory reads the resident size a second after 10,000 events, and after 1,000,000.
func BenchmarkMemory(b *testing.B) {
	for b.Loop() {
		d, _ := benchDaemon(b, "playback: {monitor: none}")
		conn, sent := d.Dial(), 0
		for _, total := range []int{10_000, 1_000_000} {
			peak := 0.0
			for ; sent < total; sent += 1000 {
				conn.Send(turnEvents(sent, sent+1000))
				peak = max(peak, testbed.UsageOf(b, d.PID()).ResidentMiB)
			}
			time.Sleep(time.Second)
			usage := testbed.UsageOf(b, d.PID())
			b.ReportMetric(usage.ResidentMiB, fmt.Sprintf("%d-MiB", total))
			b.ReportMetric(usage.OwnMiB, fmt.Sprintf("%d-anonymous-MiB", total))
			b.ReportMetric(peak, fmt.Sprintf("%d-peak-MiB", total))
		}
	}
	b.ReportMetric(0, "ns/op")
}

// BenchmarkStart times the start of the process to its READY=1.
func BenchmarkStart(b *testing.B) {
	d, _ := benchDaemon(b, "playback: {alsa: {proc: $DIR}}")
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

// reportCost reports what a process uses while the benchmark sleeps, a second to an iteration.
func reportCost(b *testing.B, pid int) {
	time.Sleep(time.Second)
	before, started := testbed.UsageOf(b, pid), time.Now()
	for b.Loop() {
		time.Sleep(time.Second)
	}
	after, seconds := testbed.UsageOf(b, pid), time.Since(started).Seconds()
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(100*(after.CPU-before.CPU).Seconds()/seconds, "%-of-a-core")
	b.ReportMetric(float64(after.Wakeups-before.Wakeups)/seconds, "wakeups/s")
	b.ReportMetric(float64(after.DiskBytes-before.DiskBytes), "disk-bytes")
}

// useUnitsTimerSlack gives the processes that the benchmark goes on to start the TimerSlackNSec of the shipped units.
func useUnitsTimerSlack(b *testing.B) {
	runtime.LockOSThread() // for good, so that the thread ends with the benchmark
	require.NoError(b, unix.Prctl(unix.PR_SET_TIMERSLACK, uintptr(2*time.Millisecond), 0, 0, 0))
}

// BenchmarkIdle has the default monitors and systemd's watchdog.
func BenchmarkIdle(b *testing.B) {
	const monitors, watchdog = "playback: {alsa: {proc: $DIR}}", "WATCHDOG_USEC=30000000"
	connected := func(b *testing.B) {
		d, _ := benchDaemon(b, monitors, watchdog, "PULSE_SERVER="+testbed.StartPulseAudio(b).Address)
		soundAwaitMonitor(d, playback.Pulse, true, 0)
		reportCost(b, d.PID())
	}
	b.Run("connected, run by hand", connected)
	b.Run("connected", func(b *testing.B) {
		useUnitsTimerSlack(b)
		connected(b)
	})
	b.Run("no broker or sound server", func(b *testing.B) {
		useUnitsTimerSlack(b)
		d := testbed.StartDaemon(b, fmt.Sprintf("%s\nmqtt: {broker: %q}", monitors, testbed.NewMosquitto(b).URL), watchdog)
		time.Sleep(125 * time.Second) // The attempts to reach a broker slow down after two minutes.
		reportCost(b, d.PID())
	})
}

// BenchmarkSpeaking plays a reply of about a minute through each monitor.
func BenchmarkSpeaking(b *testing.B) {
	speech := testbed.Speech(b, strings.Repeat(soundReply+" ", 18))
	speak := func(b *testing.B, d *testbed.Daemon, monitor playback.Monitor, play func()) {
		d.Send(testbed.Flag(state.Speaking, true))
		play()
		heard := func(s protocol.Status) bool { return s.State.State == state.Speaking && s.Playback.Monitor == monitor }
		d.AwaitStatus(heard)
		reportCost(b, d.PID())
		require.True(b, heard(d.Status()))
	}
	for name, pipewire := range map[string]bool{"pulseaudio": false, "pipewire": true} {
		b.Run(name, func(b *testing.B) {
			server := testbed.NewSoundServer(b, pipewire)
			server.Restart()
			d, _ := benchDaemon(b, "playback: {monitor: pulse}", "PULSE_SERVER="+server.Address)
			soundAwaitMonitor(d, playback.Pulse, true, 0)
			speak(b, d, playback.Pulse, func() { server.Play(speech.Path) })
		})
	}
	b.Run("alsa", func(b *testing.B) {
		cards := testbed.NewSoundCards(b)
		cards.Close("card0/pcm0p")
		d, _ := benchDaemon(b, fmt.Sprintf("playback: {monitor: alsa, alsa: {proc: %q}}", cards.Proc))
		speak(b, d, playback.ALSA, func() { cards.Set("card0/pcm0p", "RUNNING", 0) })
	})
	b.Run("tap", func(b *testing.B) {
		d, _ := benchDaemon(b, "playback: {monitor: tap}")
		pcm, err := os.Open(speech.Path)
		require.NoError(b, err)
		defer pcm.Close()
		tap := d.Command("tap", "--channels", "1")
		tap.Stdin = pacedPCM{pcm}
		speak(b, d, playback.Tap, func() { testbed.StartSoundPlayer(b, tap) })
	})
}

// pacedPCM gives 48 kHz mono a period at a time, as a sound card takes it.
type pacedPCM struct{ io.Reader }

func (p pacedPCM) Read(buffer []byte) (int, error) {
	time.Sleep(20 * time.Millisecond)
	return p.Reader.Read(buffer[:2*48*20])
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
