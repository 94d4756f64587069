package main

import (
	"fmt"
	"io"
	"time"

	"agentd/cmd/speechbench/bench"
)

// The columns have fixed widths, so that each row can be printed as soon as it is known.
const columns = "%-32s | %-14s | %-12s | %-27s | %s\n"

func printHeader(out io.Writer, options bench.Options) {
	fmt.Fprintf(out, "Voices: %q\n", options.Voices)
	fmt.Fprintf(out, "%d devices of %d replies in each world, seed %d. Times are in ms.\n", options.Devices, options.Replies, options.Seed)
	fmt.Fprint(out, "The timing is a model, not a capture of a live service.\n\n")
	fmt.Fprintf(out, columns, "", "server's false", "best timer", "agentd", "target")
	fmt.Fprintf(out, columns, "world", "  early median", " wait median", "  early  first median   p95", "early median")
}

func printRow(out io.Writer, world bench.World, r bench.Result) (met bool) {
	limits, missedBy := world.Target.Verdict(r)
	verdict := "met"
	if missedBy != "" {
		verdict = "MISSED by " + missedBy
	}
	fmt.Fprintf(out, columns, world.Name,
		fmt.Sprintf("%6.1f%% %6d", 100*r.Server.Early, r.Server.Median.Milliseconds()),
		fmt.Sprintf("%5d %6d", r.TimerWait.Milliseconds(), r.Timer.Median.Milliseconds()),
		fmt.Sprintf("%6.2f%% %5.1f%% %6d %5d", 100*r.Agentd.Early, 100*r.FirstEarly, r.Agentd.Median.Milliseconds(), r.Agentd.P95.Milliseconds()),
		limits+"  "+verdict)
	return missedBy == ""
}

// printReplies lists the replies that were early, or later than late, under their devices.
func printReplies(out io.Writer, replies []bench.Reply, late time.Duration) {
	device := 0
	for _, r := range replies {
		fault := "EARLY"
		if !r.Early {
			if r.Lateness() <= late {
				continue
			}
			fault = fmt.Sprintf("LATE %d", r.Lateness().Milliseconds())
		}
		if r.Device != device {
			device = r.Device
			fmt.Fprintf(out, "  device %d: %s\n", device, r.Parameters())
		}
		fmt.Fprintf(out, "    reply %d %s: %s\n", r.Number, fault, r.Timeline())
	}
}
