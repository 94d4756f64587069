// Speechbench measures how well agentd finds the end of a reply, in a family of modelled worlds.
package main

import (
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"regexp"
	"slices"
	"time"

	"agentd/cmd/speechbench/bench"
)

const usage = `Usage: speechbench [flags] [DIR]

DIR holds WAV clips, in a folder for each voice. Without it, flite and espeak-ng make some.
`

type command struct {
	bench.Options
	dir, worlds string
	list        bool
	late        time.Duration
}

func main() {
	var c command
	flag.IntVar(&c.Devices, "devices", 40, "devices in each world")
	flag.IntVar(&c.Replies, "replies", 25, "replies on each device")
	flag.Uint64Var(&c.Seed, "seed", 1, "the same seed gives the same devices and replies")
	flag.StringVar((*string)(&c.Monitor), "monitor", "", "give every device this monitor, where the world allows: pulse, tap or timed")
	flag.StringVar(&c.worlds, "worlds", "", "play only the worlds whose name matches this `regexp`")
	flag.BoolVar(&c.list, "list", false, "list each early or very late reply, with its device and timeline")
	flag.DurationVar(&c.late, "late", 1500*time.Millisecond, "the lateness above which --list shows a reply")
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

func (c command) run(out io.Writer) error {
	if c.Devices < 1 || c.Replies < 1 {
		return errors.New("--devices and --replies must be at least 1")
	}
	if !slices.Contains([]bench.MonitorKind{"", bench.Pulse, bench.Tap, bench.Timed}, c.Monitor) {
		return fmt.Errorf("--monitor: %q is not pulse, tap or timed", c.Monitor)
	}
	worlds, err := c.chosenWorlds()
	if err != nil {
		return err
	}
	if c.Voices, err = c.voices(); err != nil {
		return err
	}
	printHeader(out, c.Options)
	met := 0
	for _, world := range worlds {
		result, err := bench.Run(world, c.Options)
		if err != nil {
			return err
		}
		if printRow(out, world, result) {
			met++
		}
		if c.list {
			printReplies(out, result.Replies, c.late)
		}
	}
	fmt.Fprintf(out, "\n%d of %d targets met.\n", met, len(worlds))
	return nil
}

func (c command) chosenWorlds() ([]bench.World, error) {
	pattern, err := regexp.Compile(c.worlds)
	if err != nil {
		return nil, fmt.Errorf("--worlds: %w", err)
	}
	worlds := slices.DeleteFunc(bench.Worlds(), func(w bench.World) bool { return !pattern.MatchString(w.Name) })
	if len(worlds) == 0 {
		return nil, fmt.Errorf("--worlds: no world's name matches %q", c.worlds)
	}
	return worlds, nil
}

func (c command) voices() ([]bench.Voice, error) {
	if c.dir != "" {
		return bench.Load(c.dir)
	}
	return bench.Synthesize(bench.Speakers())
}
