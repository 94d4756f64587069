package state_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"agentd/state"
)

func app(n int) state.Source { return state.Source(fmt.Sprint("app-", n)) }

func TestEverySourceKnowsItsOwnRepeats(t *testing.T) {
	const sources = state.MaxIDHistories + 2
	machine := applied()
	fresh := func(n int, s step) bool {
		_, fresh := machine.Apply(0, s.from(app(n)).Input)
		return fresh
	}
	for n := range sources {
		require.True(t, fresh(n, mute(0).id("first")), "another source's id is no repeat")
	}
	for n := range sources {
		require.False(t, fresh(n, mute(0).id("first")), n)
	}

	fresh(sources-1, drop(0))
	fresh(sources-1, connect(0))
	assert.True(t, fresh(sources-1, mute(0).id("first")), "a link that is back begins anew")
	assert.False(t, fresh(sources-2, mute(0).id("first")), "and that changes nothing for another")

	for i := range 512 {
		fresh(sources-1, mute(0).id(fmt.Sprint(i)))
	}
	assert.False(t, fresh(sources-1, mute(0).id("0")))
	assert.False(t, fresh(state.MaxIDHistories-1, mute(0).id("first")), "this one has a history of its own")
	assert.True(t, fresh(sources-2, mute(0).id("first")), "this one shares its history")
}

func TestTheDeviceHoldsSoManyTimers(t *testing.T) {
	machine := applied()
	for n := range state.MaxDeviceTimers {
		machine.Apply(0, setTimer(0, "t", 600).from(app(n)).Input)
	}
	longest := setTimer(0, "t", 900).from(app(7)).Input
	require.NoError(t, machine.Check(longest), "a known timer may still change")
	machine.Apply(0, longest)
	require.ErrorIs(t, machine.Check(setTimer(0, "egg", 60).Input), state.ErrDeviceTimers)

	events, _ := machine.Apply(0, ring(0, "egg").Input)
	require.Len(t, events, 2)
	assert.Equal(t, state.Displaced, events[0].Reason)
	assert.Equal(t, longest.Timer.Left, events[0].Timer.Left, "the one that would be shown last gives way")
	assert.Equal(t, "egg", machine.Indicators(0).Timer.ID)
	assert.Len(t, machine.Timers(0), state.MaxDeviceTimers)
}

func TestTheOldestWordTimesGiveWay(t *testing.T) {
	for speaks, want := range map[int][]state.Word{0: nil, 1: {word(500)}, state.MaxWordSources: {word(500)}} {
		var steps []step
		for n := range state.MaxWordSources + 1 {
			steps = append(steps, words(int64(n), "1", true, 500).from(app(n)))
		}
		heard := new(speaker)
		play(state.New(heard, maxTail), append(steps, speak(100).from(app(speaks))))
		assert.Equal(t, want, heard.reply.Words.Last, speaks)
	}
}
