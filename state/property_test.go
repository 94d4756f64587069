package state_test

import (
	"cmp"
	goflag "flag"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"agentd/playback"
	"agentd/state"
)

func TestMain(m *testing.M) {
	// The command line can still choose others.
	for _, setting := range [][2]string{{"rapid.seed", "1"}, {"rapid.checks", "400"}, {"rapid.nofailfile", "true"}} {
		if err := goflag.Set(setting[0], setting[1]); err != nil {
			panic(err)
		}
	}
	os.Exit(m.Run())
}

// conversation draws what a server sends, in order, with ids and stamps.
func conversation(t *rapid.T) []step {
	var steps []step
	at := int64(0)
	add := func(event func(int64) step, longest int64) {
		// A true and a false with one stamp have no order to restore.
		at += rapid.Int64Range(1, longest).Draw(t, "wait")
		steps = append(steps, event(at).stamped(1_700_000_000_000+at).id(fmt.Sprint(len(steps))))
	}
	for range rapid.IntRange(1, 5).Draw(t, "turns") {
		if rapid.Bool().Draw(t, "asked") {
			add(listen, 2000)
			add(unlisten, 3000)
			add(think, 50)
			add(unthink, 3000)
		}
		add(speak, 50)
		add(flag(state.PlayerStarted, false), 500)
		if rapid.Bool().Draw(t, "interrupted") {
			add(interrupt, 2000)
		}
		add(unspeak, 4000)
		add(flag(state.PlayerFinished, false), 1000)
		if rapid.IntRange(0, 5).Draw(t, "link") == 0 {
			add(drop, 1000)
			add(connect, 1000)
		}
	}
	return steps
}

// deliver delays each event, and gives it from the fewest copies up to three.
func deliver(t *rapid.T, sent []step, fewestCopies int) []step {
	var arrived []step
	for _, s := range sent {
		for range rapid.IntRange(fewestCopies, 3).Draw(t, "copies") {
			copied := s
			copied.at += rapid.Int64Range(0, 8000).Draw(t, "delay")
			arrived = append(arrived, copied)
		}
	}
	slices.SortStableFunc(arrived, func(a, b step) int { return cmp.Compare(a.at, b.at) })
	return arrived
}

func anySpeaker(t *rapid.T) state.Speaker {
	if rapid.Bool().Draw(t, "real detector") {
		return playback.NewDetector(playback.Auto)
	}
	return &speaker{until: time.Duration(rapid.Int64Range(0, 60_000).Draw(t, "sound until")) * ms}
}

func TestStartsAndEndsPairUpWhateverIsLostRepeatedOrReordered(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		steps := deliver(t, conversation(t), 0)
		if len(steps) > 0 && rapid.Bool().Draw(t, "one wild stamp") {
			steps[rapid.IntRange(0, len(steps)-1).Draw(t, "which")].Stamp = rapid.Int64().Draw(t, "stamp")
		}
		machine := state.New(anySpeaker(t), maxTail)

		open, last := "", time.Duration(0)
		for i, event := range play(machine, steps) {
			require.Equal(t, uint64(i+1), event.Seq)
			require.GreaterOrEqual(t, event.At, last)
			last = event.At
			if name, started := strings.CutSuffix(string(event.Type), "_started"); started {
				require.Empty(t, open, "%s started inside another state", name)
				require.EqualValues(t, name, event.State)
				open = name
			}
			if name, ended := strings.CutSuffix(string(event.Type), "_ended"); ended {
				require.Equal(t, open, name)
				require.Equal(t, name == "speaking", slices.Contains(state.Endings(), event.EndedBy))
				open = ""
			}
		}
		require.Contains(t, []string{"", "listening"}, open, "thinking and speaking must end")
		require.Equal(t, open == "listening", machine.State().Busy())
	})
}

func TestWithNothingLostEveryOrderEndsIdleWithoutATimeout(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		flags := slices.DeleteFunc(conversation(t), func(s step) bool { return !s.Kind.SetsFlag() })
		steps := deliver(t, flags, 1)
		machine := state.New(&speaker{}, maxTail)
		events := play(machine, steps)
		require.Equal(t, state.Idle, machine.State())
		if len(events) > 0 {
			require.LessOrEqual(t, events[len(events)-1].At, time.Duration(steps[len(steps)-1].at)*ms+state.Gap)
		}
	})
}
