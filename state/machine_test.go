package state_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"agentd/state"
)

const wild = 9_000_000_000_000_000_000

func TestConversations(t *testing.T) {
	for _, c := range []struct {
		name       string
		soundUntil int64
		steps      []step
		want       string
	}{
		{"speaking outranks thinking, which outranks listening", 0,
			[]step{listen(0), think(100), speak(200), unspeak(300), unthink(400)},
			"0 listening, 100 thinking, 200 speaking, 300 (server+0) thinking, 650 listening"},
		{"the gap between flags never shows as idle", 0,
			[]step{listen(0), unlisten(1000), think(1200), unthink(2000), speak(2200), unspeak(3000), listen(3200)},
			"0 listening, 1200 thinking, 2200 speaking, 3200 (server+0) listening"},
		{"nor as listening that was on all along", 0,
			[]step{listen(0), think(1000), unthink(2000), speak(2100), unspeak(3000)},
			"0 listening, 1000 thinking, 2100 speaking, 3000 (server+0) listening"},
		{"listening that rose during thinking shows at once", 0,
			[]step{think(0), listen(990), unthink(1000)},
			"0 thinking, 1000 listening"},
		{"repeating a false does not stretch the gap", 0,
			[]step{listen(0), unlisten(1000), unlisten(1200), unthink(1240)},
			"0 listening, 1250 idle"},
		{"a false by itself starts nothing", 0, []step{unspeak(0), unthink(1), unlisten(2)}, ""},

		{"a repeated id is dropped", 0,
			[]step{listen(0).id("a"), unlisten(100).id("b"), listen(1000).id("a")},
			"0 listening, 350 idle"},
		{"an older stamp is dropped", 0,
			[]step{unlisten(0).stamped(2000), listen(50).stamped(1000)}, ""},
		{"an equal stamp is not", 0,
			[]step{listen(0).stamped(1000), unlisten(50).stamped(1000)},
			"0 listening, 300 idle"},
		{"each flag has its own order", 0,
			[]step{unthink(0).stamped(2000), listen(50).stamped(1000)},
			"50 listening"},
		{"an old turn's end does not end the new turn", 0,
			[]step{speak(0).stamped(1000), speak(5000).stamped(6000), unspeak(5100).stamped(3000), unspeak(7000).stamped(8000)},
			"0 speaking, 7250 (server+0) idle"},
		{"a first stamp far in the future wedges nothing", 0,
			[]step{listen(0).stamped(wild), unlisten(1000).stamped(2000)},
			"0 listening, 1250 idle"},
		{"nor one a minute ahead of the others", 0,
			[]step{unlisten(0).stamped(1000), listen(100).stamped(61000), unlisten(1000).stamped(2000)},
			"100 listening, 1250 idle"},
		{"nor a first one that is two minutes ahead", 0,
			[]step{unlisten(0).stamped(120_000), listen(1000).stamped(1000)},
			"1000 listening"},
		{"a backlog that arrives at once is still put in order", 0,
			[]step{unlisten(0).stamped(1000), unlisten(10).stamped(90_000), listen(20).stamped(30_000)}, ""},
		{"a repeated true does not reopen a reply that has ended", 0,
			[]step{speak(0).stamped(1000), interrupt(500), speak(2000).stamped(1000)},
			"0 speaking, 500 !interrupted, 750 (interrupt+0) idle"},
		{"nor does a true that its own barge-in overtook", 0,
			[]step{interrupt(0).stamped(1900), speak(50).stamped(1000), speak(3000).stamped(4000), unspeak(4000).stamped(5000)},
			"0 !interrupted, 3000 speaking, 4250 (server+0) idle"},
		{"a barge-in just after the false still names the end", 0,
			[]step{speak(0), unspeak(1000), interrupt(1010), listen(1020)},
			"0 speaking, 1010 !interrupted, 1020 (interrupt+0) listening"},
		{"the gap holds when the sound stops inside it", 1010,
			[]step{speak(0), unspeak(1000), listen(1050)},
			"0 speaking, 1050 (silence+10) listening"},
		{"listening that rose in the same millisecond, but after thinking, is not kept waiting", 0,
			[]step{think(0), listen(0), unthink(500)}, "0 thinking, 500 listening"},
		{"a mute is ordered too", 0, []step{unmute(0).stamped(2000), mute(10).stamped(1000)}, ""},
		{"an unmute counts even if a clock step stamps it before its mute", 0,
			[]step{mute(0).stamped(2000), unmute(10).stamped(1000), mute(20).stamped(1010)}, "0 !muted, 10 !unmuted, 20 !muted"},
		{"a late event does not undo a lost link", 0,
			[]step{unlisten(0).stamped(500), drop(100), listen(200).stamped(100)}, "100 !disconnected"},
		{"a new link may use old ids again", 0,
			[]step{connect(0).id("1"), unlisten(10).id("2"), drop(100), connect(200).id("1"), listen(300).id("2")},
			"0 !connected, 100 !disconnected, 200 !connected, 300 listening"},
		{"a stamp far in the past wedges nothing", 0,
			[]step{listen(0).stamped(1_700_000_000_000), unlisten(1000).stamped(1_700_000_001)},
			"0 listening, 1250 idle"},
		{"nor stamps at both ends of the range", 0,
			[]step{listen(0).stamped(wild), unlisten(1000).stamped(-wild), listen(2000).stamped(5)},
			"0 listening, 1250 idle, 2000 listening"},
		{"order still holds after a wild stamp", 0,
			[]step{unlisten(0).stamped(5000), unlisten(100).stamped(wild), listen(200).stamped(4000)}, ""},
		{"order still holds after the source's clock is set", 0,
			[]step{unlisten(0).stamped(1000), unlisten(100).stamped(9_000_000), listen(200).stamped(8_999_000)}, ""},
		{"a reply whose false overtakes its true lasts as long as its audio", 2000,
			[]step{unspeak(100).stamped(1500), speak(150).stamped(1000)},
			"150 speaking, 2000 (silence+1850) idle"},
		{"and never shows if nothing can hear it", 0,
			[]step{unspeak(100).stamped(1500), speak(150).stamped(1000)}, ""},
		{"a repeat of a finished reply's true is not such a reply", 2000,
			[]step{speak(0).stamped(1000), unspeak(500).stamped(1500), speak(2500).stamped(1000)},
			"0 speaking, 2000 (silence+1500) idle"},

		{"neither false nor listening cuts the tail", 2000,
			[]step{speak(0), unspeak(1000), listen(1010)},
			"0 speaking, 2000 (silence+1000) listening"},
		{"a new reply in the tail continues it", 4000,
			[]step{speak(0), unspeak(1000), speak(1500), unspeak(3000)},
			"0 speaking, 4000 (silence+1000) idle"},
		{"a false after the sound stopped ends the wait for more", 1000,
			[]step{speak(0), unspeak(5000)},
			"0 speaking, 1000 (silence+0) thinking, 5250 idle"},
		{"sound that goes on ends at the longest tail", 100_000,
			[]step{speak(0), unspeak(1000)},
			"0 speaking, 31000 (timeout+30000) idle"},
		{"a false can be postponed by the audio that remains", 0,
			[]step{speak(0), {10, state.Input{Kind: state.SetSpeaking, Remaining: 3 * time.Second}}},
			"0 speaking, 3010 (server+0) idle"},
		{"or by the audio's exact length, however early it is known", 0,
			[]step{speak(100), {200, state.Input{Kind: state.SetSpeaking, Audio: 3 * time.Second}}},
			"100 speaking, 3100 (server+0) idle"},
		{"silence in mid-turn is thinking, for 30 s at most", 1000, []step{speak(0)}, "0 speaking, 1000 (silence+0) thinking, 31000 idle"},
		{"no tail outlasts the next question", 100_000,
			[]step{speak(0), unspeak(1000), listen(1000), unlisten(5000), think(5000), unthink(6000)},
			"0 speaking, 5000 (timeout+4000) thinking, 6250 idle"},
		{"but thinking alone, as after a filler, does not cut it", 4000,
			[]step{speak(0), unspeak(1000), think(2500), unthink(6000)},
			"0 speaking, 4000 (silence+3000) thinking, 6250 idle"},
		{"a barge-in that nothing can hear ends on the source's word", 0,
			[]step{speak(0), interrupt(1000), unspeak(1020), listen(1040)},
			"0 speaking, 1000 !interrupted, 1040 (interrupt+0) listening"},
		{"the last reply's barge-in does not cut this one", 0,
			[]step{speak(0).stamped(5000), interrupt(100).stamped(4000), unspeak(2000).stamped(7000)},
			"0 speaking, 100 !interrupted, 2250 (server+0) idle"},

		{"thinking has a deadline", 0, []step{think(0)}, "0 thinking, 90000 idle"},
		{"so has speaking that nothing hears", 0, []step{speak(0)}, "0 speaking, 180000 (timeout+0) idle"},
		{"and speaking under endless sound", 9_000_000, []step{speak(0)}, "0 speaking, 3600000 (timeout+0) idle"},
		{"listening has none", 0, []step{listen(0)}, "0 listening"},
		{"a lost link clears the flags", 0,
			[]step{connect(0), listen(100), think(200), drop(300), connect(400)},
			"0 !connected, 100 listening, 200 thinking, 300 !disconnected, 300 offline, 400 !connected"},
		{"and lets audible speech finish", 2000,
			[]step{speak(0), drop(500)},
			"0 speaking, 500 !disconnected, 2000 (silence+1500) offline"},
		{"and forgets the order, for a server with another clock", 0,
			[]step{unlisten(0).stamped(9000), drop(100), connect(200), listen(300).stamped(1000)},
			"100 !disconnected, 200 !connected, 300 listening"},
		{"a flag shows that the link is back", 0,
			[]step{drop(0), unlisten(50), listen(100)},
			"0 !disconnected, 100 !connected, 100 listening"},
		{"the end of a conversation is idle at once", 0,
			[]step{listen(0), {100, state.Input{Kind: state.Clear}}},
			"0 listening, 100 idle"},
		{"muted and errors change no state", 0,
			[]step{listen(0), mute(10), mute(20), {30, state.Input{Kind: state.Error}}, unmute(40)},
			"0 listening, 10 !muted, 30 !error, 40 !unmuted"},
	} {
		t.Run(c.name, func(t *testing.T) {
			machine := state.New(&speaker{until: time.Duration(c.soundUntil) * ms}, maxTail)
			assert.Equal(t, c.want, story(play(machine, c.steps)))
		})
	}
}

func TestPausedReplyResumesUnlessTheAgentListensAgain(t *testing.T) {
	for _, listens := range []bool{false, true} {
		ear := &speaker{until: time.Second}
		machine := state.New(ear, maxTail)
		machine.Apply(0, speak(0).Input)
		if listens {
			machine.Apply(900*ms, listen(0).Input)
		}
		machine.Advance(time.Second)
		require.NotEqual(t, state.Speaking, machine.State())

		ear.until = time.Minute
		machine.Advance(5 * time.Second)
		assert.Equal(t, !listens, machine.State() == state.Speaking)
	}
}

func TestTheSpeakerIsToldTheServersLength(t *testing.T) {
	for want, end := range map[time.Duration]state.Input{
		1900 * ms: {Stamp: 2900},
		2000 * ms: {Stamp: 1001},
		2500 * ms: {Remaining: 500 * ms},
		0:         {Unmeasured: true},
	} {
		ear := new(speaker)
		end.Kind = state.SetSpeaking
		play(state.New(ear, maxTail), []step{speak(0).stamped(1000), {2000, end}})
		assert.Equal(t, want, ear.reply.Length)
	}
}

func TestStopEndsWhatIsUnderWay(t *testing.T) {
	machine := state.New(&speaker{until: time.Minute}, maxTail)
	machine.Apply(0, speak(0).Input)
	assert.Equal(t, "500 (timeout+0) offline", story(machine.Stop(500*ms)))
}

func TestPresentBringsANewMachineUpToDate(t *testing.T) {
	old, fresh := state.New(&speaker{}, maxTail), state.New(&speaker{}, maxTail)
	for _, s := range []step{connect(0), mute(0), listen(0), speak(0)} {
		old.Apply(0, s.Input)
	}
	old.Present(0, func(input state.Input) { fresh.Apply(0, input) })
	assert.True(t, fresh.Muted())
	assert.Equal(t, "100 (server+0) listening", story(play(fresh, []step{unspeak(100)})))
}

func BenchmarkApply(b *testing.B) {
	machine := state.New(&speaker{}, maxTail)
	steps := []step{listen(0), unlisten(0), think(0), unthink(0), speak(0), unspeak(0)}
	for i := 0; b.Loop(); i++ {
		machine.Apply(time.Duration(i)*ms, steps[i%len(steps)].stamped(int64(i)).Input)
	}
}
