package e2e

import (
	"strings"
	"testing"
	"time"

	"agentd/test/testbed"
)

// BenchmarkBesideASatellitesFlood times an app's event to its frame, while wyoming-satellite sends as fast as the daemon reads.
func BenchmarkBesideASatellitesFlood(b *testing.B) {
	d, _ := benchDaemon(b, wyomingOnASocket)
	satellite := testbed.DialWyoming(b, "unix://"+d.Dir+"/wyoming.sock")
	satellite.Send("satellite-connected")
	go func() {
		flood := []byte(strings.Repeat(testbed.WyomingFrame("satellite-connected"), 1000))
		for err := error(nil); err == nil; {
			_, err = satellite.Write(flood)
		}
	}()
	app := d.Dial()
	var sent []time.Time
	for n := 0; b.Loop(); n++ {
		time.Sleep(200 * time.Millisecond) // The last change has faded, so the next frame is this one's.
		sent = append(sent, time.Now())
		app.Send([]string{mutedLine, unmutedLine}[n%2])
	}
	time.Sleep(time.Second)
	delays := untilFrames(b, sent, d.Frames())
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(percentile(delays, 50)/1000, "p50-ms")
	b.ReportMetric(percentile(delays, 100)/1000, "max-ms")
}
