package e2e

import (
	"fmt"
	"io"
	"net"
	"os"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"agentd/daemon/socket"
	"agentd/protocol"
	"agentd/state"
	"agentd/test/testbed"
)

const (
	statusRequest = `{"request":"status"}`
	recordRequest = `{"request":"record"}`
	toggleLines   = mutedLine + "\n" + unmutedLine + "\n"
	maxMiB        = 40
)

// peakMiB is the most that the process has ever had resident.
func peakMiB(t testing.TB, pid int) float64 {
	text, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	require.NoError(t, err)
	_, rest, _ := strings.Cut(string(text), "VmHWM:")
	var kib float64
	_, err = fmt.Sscan(rest, &kib)
	require.NoError(t, err)
	return kib / 1024
}

// crowd is clients that write, and never read.
type crowd struct {
	conns   []*testbed.Conn
	writing sync.WaitGroup
}

func (c *crowd) add(t testing.TB, path string, count int, text string) {
	first := len(c.conns)
	for range count {
		c.conns = append(c.conns, testbed.Dial(t, path))
	}
	c.write(text, c.conns[first:]...)
}

func (c *crowd) write(text string, conns ...*testbed.Conn) {
	// A copy for each writer would keep the first ones waiting in mid-line, for long enough to count as stalled.
	shared := []byte(text)
	for _, conn := range conns {
		c.writing.Go(func() { _, _ = conn.Write(shared) }) // Leaving may cut it short.
	}
}

func (c *crowd) leave() {
	for _, conn := range c.conns {
		conn.Close()
	}
	c.writing.Wait()
}

// filled repeats an item in a line until the line is nearly as long as any may be.
func filled(format, item string) string {
	return fmt.Sprintf(format, strings.Repeat(item+",", 250_000/(len(item)+1))+item) + "\n"
}

func costlyLines() string {
	return filled(`{%s}`, `"":0`) + filled(`{"event_type":"speech.words","payload":{"words_ms":[%s]}}`, `[0,0]`) +
		filled(`{"eventType":"SNAPSHOT","snapshot":[%s]}`, `{}`) + filled(`{"object":"assistant.transcription","words":[%s]}`, `{"start_ms":1}`) +
		`{"a":` + strings.Repeat("[", 1990) + strings.Repeat("]", 1990) + "}\n" + `{"a":` + strings.Repeat("[", 250_000) + "\n"
}

// addOwners begins a crowd with clients that each own a link and fill all that a source may. It waits until the daemon has taken their lines.
func (c *crowd) addOwners(t testing.TB, path string, count int) {
	text := strings.Join(append(testbed.FullOwnerLines(), statusRequest), "\n")
	for range count {
		conn := testbed.Dial(t, path)
		c.conns = append(c.conns, conn)
		conn.Post(text)
		for answer := conn.ReadLine(); !strings.Contains(answer, `"uptime_s"`); answer = conn.ReadLine() {
			require.NotContains(t, answer, `"line":1}`, "its link was refused")
		}
	}
}

// levelLines queue five minutes of sound on a stream of each monitor.
func levelLines() string {
	var text strings.Builder
	text.WriteString(`{"request":"monitor"}` + "\n")
	for _, monitor := range []string{"pulse", "alsa", "tap"} {
		for ahead := 10_000; ahead <= 300_000; ahead += 10_000 {
			fmt.Fprintf(&text, `{"event_type":"playback.monitor","payload":{"monitor":%q,"sign":"levels","stream":1,"ahead_ms":%d,"db":[%s-9]}}`+"\n",
				monitor, ahead, strings.Repeat("-9,", 999))
		}
	}
	return text.String()
}

func TestNothingOnTheSocketsTakesTheDaemonPastItsBudget(t *testing.T) {
	const most = socket.MaxClients - 4
	follow, unread := watchRequest+"\n"+recordRequest+"\n", strings.Repeat(statusRequest+"\n", 40)
	halfLine := strings.Repeat("x", 150_000)
	longChunk := fmt.Sprintf(`{"event_type":"rtc.stream_message","payload":{"value":"m|1|2|%0250000d"}}`+"\n", 0)
	allAtOnce := func(t *testing.T, c *crowd, apps, monitors string, owners int) {
		c.addOwners(t, apps, owners)
		c.add(t, apps, most-owners, "")
		clients := c.conns
		c.write(longChunk+unread, clients[:32]...)
		c.add(t, monitors, socket.MaxMonitors, levelLines()+strings.Repeat("bad\n", 500)+halfLine[:16_000])
		c.write(costlyLines(), clients[32:40]...)
		c.writing.Wait()
		c.write(follow+statusRequest+"\n"+halfLine, clients[40:90]...)
		c.write(watchRequest+"\n"+halfLine, clients[90:]...)
	}
	const allOwners = "all at once, each an owner"
	for name, gather := range map[string]func(t *testing.T, c *crowd, apps, monitors string){
		"unread answers": func(t *testing.T, c *crowd, apps, _ string) { c.add(t, apps, 300, strings.Repeat(unread, 8)) },
		"half lines":     func(t *testing.T, c *crowd, apps, _ string) { c.add(t, apps, most, halfLine) },
		"costly lines":   func(t *testing.T, c *crowd, apps, _ string) { c.add(t, apps, 20, costlyLines()) },
		"chunks":         func(t *testing.T, c *crowd, apps, _ string) { c.add(t, apps, 150, linkUpLine+"\n"+longChunk) },
		"levels":         func(t *testing.T, c *crowd, _, monitors string) { c.add(t, monitors, socket.MaxMonitors, levelLines()) },
		"all at once":    func(t *testing.T, c *crowd, apps, monitors string) { allAtOnce(t, c, apps, monitors, 32) },
		allOwners:        func(t *testing.T, c *crowd, apps, monitors string) { allAtOnce(t, c, apps, monitors, most) },
	} {
		t.Run(name, func(t *testing.T) {
			d := testbed.NewDaemon(t, fmt.Sprintf("playback: {monitor: tap, pulse: {server: unix:$DIR/pulse}}\nmqtt: {broker: %q, transcripts: true}", testbed.StartMosquitto(t).URL))
			apps, monitors := d.StartActivated()
			before := testbed.UsageOf(t, d.PID())
			events, app := d.Watch(), d.Dial()
			var c crowd
			gather(t, &c, apps, monitors)
			c.writing.Wait()

			app.Send(padLine(testbed.Flag(state.Thinking, false), protocol.MaxLine), strings.Repeat(toggleLines, 300))
			app.Send(`{"event_type":"button.pressed"}`)
			last := events.Await(state.ButtonPressed)
			assert.Equal(t, last, events.Events()[last.Seq-1], "a watcher that reads has lost events")

			c.leave()
			assert.False(t, awaitClients(d, 2).Muted, "a mute has outlived its owner")
			t.Logf("peak: %.1f MiB", peakMiB(t, d.PID()))
			assert.Less(t, peakMiB(t, d.PID()), float64(maxMiB))
			keptMiB := 5.0
			if name == allOwners {
				keptMiB = 7 // Go's runtime keeps its tables for the largest heap that it has had.
			}
			var after testbed.Usage
			testbed.Until(t, func() bool {
				after = testbed.UsageOf(t, d.PID())
				return after.OwnMiB < before.OwnMiB+keptMiB
			}, func() string { return fmt.Sprintf("for memory to go back to %+v from %+v", before, after) })
		})
	}
}

func TestManyLongLinesAtOnceAreAllTaken(t *testing.T) {
	d := testbed.StartDaemon(t, "")
	var c crowd
	c.add(t, d.Socket, 100, strings.Repeat(padLine(mutedLine, protocol.MaxLine)+"\r\n", 2))
	c.writing.Wait()
	for _, conn := range c.conns {
		assert.True(t, conn.Status().Muted)
	}
}

func TestAHalfSentLineGivesWayOnlyWhenItsMemoryIsWanted(t *testing.T) {
	d := testbed.StartDaemon(t, "")
	line := padLine(mutedLine, protocol.MaxLine)
	var c crowd
	c.add(t, d.Socket, 9, line[:protocol.MaxLine-10]) // This is more than the kernel holds, so each write ends only once it has a place.
	c.writing.Wait()
	var causes []string
	for _, conn := range c.conns {
		conn.Post(line[protocol.MaxLine-10:], statusRequest)
		if answer := conn.ReadLine(); strings.HasPrefix(answer, `{"error"`) {
			causes = append(causes, answer)
			assert.Contains(t, conn.ReadLine(), `"uptime_s"`, "the connection goes on")
		}
	}
	require.Len(t, causes, 1)
	assert.Regexp(t, `stayed unfinished.*"line":1`, causes[0])
}

func TestAClientThatReadsLateIsToldHowManyLinesItLost(t *testing.T) {
	const events = 30_000
	d := testbed.StartDaemon(t, "")
	late := d.Dial()
	late.Send(watchRequest)
	d.Send(strings.Repeat(toggleLines, events/2))
	var seq, lost uint64
	for seq < events {
		line, err := protocol.Parse(late.ReadLine())
		require.NoError(t, err)
		if dropped := uint64(line.Int("dropped")); dropped > 0 {
			seq, lost = seq+dropped, lost+dropped
			continue
		}
		seq++
		require.EqualValues(t, seq, line.Int("seq"))
	}
	assert.Positive(t, lost)
	assert.Equal(t, lost, d.Status().Socket.Dropped)
}

// flood has clients send a text over and over, until the test ends.
func flood(d *testbed.Daemon, clients int, text string) {
	for range clients {
		floodFrom(d.Dial(), text)
	}
}

func floodFrom(conn net.Conn, text string) {
	go func() { _, _ = io.Copy(io.Discard, conn) }()
	go func() {
		for _, err := io.WriteString(conn, text); err == nil; {
			_, err = io.WriteString(conn, text)
		}
	}()
}

// BenchmarkLightInAFlood times a client's line to its frame while others flood. Their lines make events, and change no picture.
func BenchmarkLightInAFlood(b *testing.B) {
	events := strings.Repeat(`{"event_type":"interrupt.requested"}`+"\n", 1000)
	for _, test := range []struct {
		name, text string
		clients    int
		slowBroker bool
	}{
		{"events/1", events, 1, false},
		{"events/300", events, 300, false},
		{"events/1000", events, 1000, false},
		{"flags/1000", strings.Repeat(testbed.Flag(state.Thinking, false)+"\n", 1000), 1000, false},
		{"status/300", strings.Repeat(statusRequest+"\n", 1000), 300, false},
		{"costly/1", costlyLines(), 1, false},
		{"costly/100", costlyLines(), 100, false},
		{"slow-broker/1", events, 1, true},
		{"slow-broker/300", events, 300, true},
	} {
		b.Run(test.name, func(b *testing.B) {
			url := testbed.StartMosquitto(b).URL
			if test.slowBroker {
				url = slowed(b, url)
			}
			d := testbed.StartDaemon(b, fmt.Sprintf("playback: {monitor: none}\nmqtt: {broker: %q}", url))
			d.AwaitStatus(func(s protocol.Status) bool { return s.MQTT.Connected })
			conn := d.Dial()
			flood(d, test.clients, test.text)
			time.Sleep(time.Second)
			var delays []time.Duration
			for b.Loop() {
				pause()
				sent := time.Now()
				conn.Post(`{"event_type":"notice.show","payload":{"id":"n","pattern":"solid","color":"white"}}`)
				d.AwaitLit(true)
				delays = append(delays, untilFrames(b, []time.Time{sent}, d.Frames())...)
				conn.Post(`{"event_type":"notice.clear","payload":{"id":"n"}}`)
				d.AwaitLit(false)
			}
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(percentile(delays, 50)/1000, "p50-ms")
			b.ReportMetric(percentile(delays, 100)/1000, "max-ms")
			b.ReportMetric(peakMiB(b, d.PID()), "peak-MiB")
		})
	}
}

// slowed puts a link of 200 KB a second in front of a broker.
func slowed(t testing.TB, url string) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	t.Cleanup(func() { listener.Close() })
	scheme, address, _ := strings.Cut(url, "://")
	broker, err := net.Dial("tcp", address)
	require.NoError(t, err)
	go func() {
		defer broker.Close()
		daemon, err := listener.Accept()
		if err != nil {
			return
		}
		defer daemon.Close()
		go func() { _, _ = io.Copy(daemon, broker) }()
		for buffer := make([]byte, 1000); ; time.Sleep(5 * time.Millisecond) {
			n, err := daemon.Read(buffer)
			if err != nil {
				return
			}
			_, _ = broker.Write(buffer[:n])
		}
	}()
	return scheme + "://" + listener.Addr().String()
}
