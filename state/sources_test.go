package state_test

import (
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"agentd/playback"
	"agentd/state"
)

var leave, release = flag(state.Gone, false), flag(state.ReleaseLink, false)

func (s step) from(source state.Source) step { s.Source = source; return s }

func a(s step) step { return s.from("a") }
func b(s step) step { return s.from("b") }

func TestTwoSourcesWithLinks(t *testing.T) {
	started, finished := flag(state.PlayerStarted, false), flag(state.PlayerFinished, false)
	for name, test := range map[string]struct {
		steps []step
		want  string
	}{
		"A listens, and B thinks and hangs up": {
			[]step{a(listen(100)), b(think(200)), b(leave(300))}, "100 listening, 200 thinking, 300 listening"},
		"A listens, B has a turn, and A hangs up": {
			[]step{a(listen(100)), b(listen(200)), b(unlisten(300)), b(speak(300)), b(unspeak(900)), a(leave(2000))},
			"100 listening, 300 speaking, 900 (server+0) listening, 2000 idle"},
		"both count their ids from 1": {
			[]step{a(listen(100).id("1")), b(think(200).id("1")), b(unthink(300).id("2")), a(unlisten(900).id("2"))},
			"100 listening, 200 thinking, 550 listening, 1150 idle"},
		"B's clock is behind": {
			[]step{a(listen(100).stamped(90_000)), a(unlisten(200).stamped(90_100)), b(listen(1000).stamped(80_000))},
			"100 listening, 450 idle, 1000 listening"},
		"B says idle, or reconnects, while A listens and is muted": {
			[]step{a(listen(100)), a(mute(100)), b(unlisten(200)), b(drop(300)), b(connect(400)), b(unmute(400))},
			"100 listening, 100 !muted"},
		"an app mutes, dies, restarts and listens": {
			[]step{a(mute(100)), a(leave(200)), connect(300).from("c"), listen(400).from("c")},
			"100 !muted, 200 !unmuted, 400 listening"},
		"losing the link to the agent does not unmute": {[]step{a(mute(100)), a(drop(200))}, "100 !muted"},
		"the device is offline once both links are lost": {
			[]step{a(drop(100)), b(leave(200)), a(connect(300))}, "200 !disconnected, 300 !connected"},
		"a source that is still down has lost nothing": {
			[]step{a(drop(100)), b(drop(200)), listen(300), b(drop(400))}, "200 !disconnected, 300 !connected, 300 listening"},
		"a script's event does not keep the device online": {
			[]step{a(drop(100)), b(drop(200)), listen(300), unlisten(310), b(connect(1000)), b(drop(2000))},
			"200 !disconnected, 300 !connected, 300 listening, 560 idle, 2000 !disconnected"},
		"a link that is no longer wanted is not missed": {
			[]step{a(release(100)), b(drop(200)), b(release(300))}, "200 !disconnected, 300 !connected"},
		"nor does it count as one": {[]step{b(drop(100)), a(release(200))}, "200 !disconnected"},

		"B's false, barge-in and leaving do not end A's reply": {
			[]step{a(speak(100)), b(unspeak(200)), b(interrupt(300)), b(leave(400)), a(unspeak(5000))},
			"100 speaking, 300 !interrupted, 5250 (server+0) idle"},
		"two replies at once last until both are done": {
			[]step{a(speak(100)), b(speak(200)), b(interrupt(300)), b(unspeak(300)), a(unspeak(5000))},
			"100 speaking, 300 !interrupted, 5250 (server+0) idle"},
		"whichever began first": {
			[]step{a(speak(100)), b(speak(200)), a(unspeak(300)), b(unspeak(5000))}, "100 speaking, 5250 (server+0) idle"},
		"B's player does not end A's reply": {
			[]step{b(speak(100)), b(unspeak(200)), a(speak(5000)), b(started(5500)), b(finished(6000)), a(unspeak(9000))},
			"100 speaking, 450 (server+0) idle, 5000 speaking, 9250 (server+0) idle"},
		"A's own finish counts after B has joined in": {
			[]step{a(speak(100)), a(started(200)), a(unspeak(300)), b(speak(1000)), b(unspeak(1500)), a(finished(4000))},
			"100 speaking, 4000 (player+2500) idle"},
		"B's finish does not end what A still says": {
			[]step{a(speak(100)), b(speak(1000)), b(started(1100)), b(unspeak(1500)), b(finished(3000)), a(unspeak(9000))},
			"100 speaking, 9250 (server+0) idle"},
		"B withdraws only its own sounds": {
			[]step{a(speak(100)), a(started(200)), a(unspeak(300)), b(leave(1000)), b(flag(state.PlayerUnsure, false)(1000)), a(finished(6000))},
			"100 speaking, 6000 (player+5700) idle"},
		"an app that dies goes offline even if a script has spoken since it lost its link": {
			[]step{a(drop(100)), b(drop(100)), listen(200), unlisten(300), a(leave(2000))},
			"100 !disconnected, 200 !connected, 200 listening, 550 idle, 2000 !disconnected"},
		"unless B only reports the player": {
			[]step{a(speak(5000)), b(started(5500)), a(unspeak(6000)), b(finished(7000))}, "5000 speaking, 7000 (player+1000) idle"},
	} {
		t.Run(name, func(t *testing.T) {
			detector := playback.NewDetector(playback.Auto)
			detector.SetBlindTail(0)
			machine := state.New(detector, maxTail)
			play(machine, []step{a(connect(0)), b(connect(0))})
			assert.Equal(t, test.want, story(play(machine, test.steps)))
		})
	}
}

func TestALostFalseDoesNotHoldAnotherSourcesReply(t *testing.T) {
	ear := &speaker{until: time.Second}
	machine := state.New(ear, maxTail)
	machine.Apply(0, a(speak(0)).Input)
	machine.Advance(time.Second)
	ear.until = 12 * time.Second
	assert.Equal(t, "10000 speaking, 12000 (silence+1000) idle", story(play(machine, []step{b(speak(10_000)), b(unspeak(11_000))})))
	assert.True(t, ear.reply.Done)
}

func TestListeningAndTheMuteAreTheHighestOverAllSources(t *testing.T) {
	kinds := rapid.SampledFrom([]state.Kind{
		state.SetListening, state.SetThinking, state.SetSpeaking, state.SetMuted, state.SetLink, state.Clear, state.Gone, state.ReleaseLink, state.Interrupt,
	})
	sources := []state.Source{state.Shared, "a", "b"}
	rapid.Check(t, func(t *rapid.T) {
		machine := state.New(&speaker{}, maxTail)
		listens, muted := make([]bool, len(sources)), make([]bool, len(sources))
		for at := range rapid.IntRange(1, 40).Draw(t, "steps") {
			now, i := time.Duration(at)*time.Second, rapid.IntRange(0, len(sources)-1).Draw(t, "source")
			in := state.Input{Source: sources[i], Kind: kinds.Draw(t, "kind"), On: rapid.Bool().Draw(t, "on")}
			machine.Apply(now, in)
			machine.Advance(now + state.Gap)
			switch {
			case in.Kind == state.SetListening:
				listens[i] = in.On
			case in.Kind == state.SetMuted:
				muted[i] = in.On
			case in.Kind == state.Gone:
				listens[i], muted[i] = false, false
			case in.Kind == state.Clear, in.Kind == state.ReleaseLink, in.Kind == state.SetLink && !in.On:
				listens[i] = false
			}
			require.Equal(t, slices.Contains(listens, true), machine.Listening())
			require.Equal(t, slices.Contains(muted, true), machine.Muted())

			copied := state.New(&speaker{}, maxTail)
			machine.Present(now, func(in state.Input) { copied.Apply(now, in) })
			copied.Advance(now + state.Gap)
			require.Equal(t, machine.State(), copied.State(), "a recording would start from another state")
		}
	})
}
