package e2e

import (
	"bufio"
	"io"
	"net"
	"strings"
	"testing"
	"time"

	"agentd/state"
	"agentd/test/testbed"
)

// BenchmarkBesideOwners times a client's line to its event, while 1,000 full owners of links keep the daemon busy.
// They keep the LEDs moving too, so no frame can be told from the others.
func BenchmarkBesideOwners(b *testing.B) {
	flags := strings.Repeat(testbed.Flag(state.Thinking, false)+"\n", 1000)
	for name, load := range map[string]func(d *testbed.Daemon, owners []*testbed.Conn){
		"flags": func(_ *testbed.Daemon, owners []*testbed.Conn) {
			for _, conn := range owners {
				floodFrom(conn, flags)
			}
		},
		"status": func(_ *testbed.Daemon, owners []*testbed.Conn) {
			for _, conn := range owners {
				go func() {
					_ = conn.SetReadDeadline(time.Time{})
					for answers := bufio.NewReader(conn); ask(conn, answers, statusRequest); {
						continue
					}
				}()
			}
		},
		"record": func(d *testbed.Daemon, _ []*testbed.Conn) {
			for range 15 {
				go func() {
					for conn, err := net.Dial("unix", d.Socket); err == nil; conn, err = net.Dial("unix", d.Socket) {
						ask(conn, bufio.NewReader(conn), recordRequest)
						conn.Close()
					}
				}()
			}
		},
	} {
		b.Run(name, func(b *testing.B) {
			d := testbed.StartDaemon(b, "playback: {monitor: none}")
			var c crowd
			c.addOwners(b, d.Socket, 1000)
			events, app := d.Watch(), d.Dial()
			load(d, c.conns)
			time.Sleep(time.Second)
			var delays []time.Duration
			for b.Loop() {
				pause()
				sent := time.Now()
				app.Post(`{"event_type":"volume_up.requested"}`)
				delays = append(delays, events.Await(state.AskVolumeUp.Event()).Received.Sub(sent))
			}
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(percentile(delays, 50)/1000, "p50-ms")
			b.ReportMetric(percentile(delays, 100)/1000, "max-ms")
			b.ReportMetric(peakMiB(b, d.PID()), "peak-MiB")
		})
	}
}

// ask sends a request and reads the first line of its answer. It reports whether the connection is still open.
func ask(conn io.Writer, answers *bufio.Reader, request string) bool {
	_, _ = io.WriteString(conn, request+"\n") // The read fails too.
	_, err := answers.ReadString('\n')
	return err == nil
}
