// Speechbench measures how well agentd finds the end of a reply, beside the server's flag and fixed timers.
package main

import (
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"text/tabwriter"

	"agentd/cmd/speechbench/bench"
)

const usage = `Usage: speechbench [flags] [DIR]

DIR holds WAV clips, in a folder for each voice. Without it, flite and espeak-ng make some.
`

type command struct {
	dir    string
	turns  int
	seed   uint64
	tuning bool
}

func main() {
	var c command
	flag.IntVar(&c.turns, "turns", 1500, "turns in each row")
	flag.Uint64Var(&c.seed, "seed", 1, "the same seed gives the same turns")
	flag.BoolVar(&c.tuning, "tuning", false, "make the voices that the detector was tuned on, instead of unseen ones")
	flag.Usage = func() {
		fmt.Fprint(os.Stderr, usage, "\n")
		flag.PrintDefaults()
	}
	flag.Parse()
	if flag.NArg() > 1 {
		flag.Usage()
		os.Exit(2)
	}
	c.dir = flag.Arg(0)
	if err := c.run(os.Stdout); err != nil {
		fmt.Fprintln(os.Stderr, "speechbench:", err)
		os.Exit(1)
	}
}

func (c command) voices() ([]bench.Voice, error) {
	switch {
	case c.dir != "":
		return bench.Load(c.dir)
	case c.tuning:
		return bench.Synthesize(bench.TuningSpeakers())
	}
	return bench.Synthesize(bench.UnseenSpeakers())
}

func (c command) run(out io.Writer) error {
	if c.turns < 1 {
		return errors.New("--turns must be at least 1")
	}
	voices, err := c.voices()
	if err != nil {
		return err
	}
	for _, voice := range voices {
		fmt.Fprintf(out, "Voice: %q\n", voice.Name)
	}
	fmt.Fprintf(out, "%d turns a row, seed %d. The timing is a model, not a capture of a live service.\n", c.turns, c.seed)
	fmt.Fprint(out, "Each cell: early ends, then median and 95th percentile lateness in ms.\n\n")

	table := tabwriter.NewWriter(out, 0, 0, 3, ' ', 0)
	fmt.Fprintln(table, "\tagentd\tlatest\ttarget\tserver's flag\t300 ms timer\t500 ms timer")
	for _, scenario := range bench.Scenarios() {
		result, err := bench.Run(scenario, voices, c.turns, c.seed)
		if err != nil {
			return err
		}
		fmt.Fprintf(table, "%s\t%s\t%5d\t%s\t%s\t%s\t%s\n", scenario.Name, cell(result.Agentd), result.Agentd.Max.Milliseconds(),
			verdict(scenario.Target, result.Agentd), cell(result.Server), cell(result.Timer300), cell(result.Timer500))
	}
	return table.Flush()
}

func cell(score bench.Score) string {
	return fmt.Sprintf("%5.1f%% %5d %5d", 100*score.Early, score.Median.Milliseconds(), score.P95.Milliseconds())
}

func verdict(target bench.Target, score bench.Score) string {
	switch {
	case target == bench.Target{}:
		return "-"
	case target.MetBy(score):
		return "met"
	}
	return "MISSED"
}
