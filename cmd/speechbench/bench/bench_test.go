package bench

import (
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"agentd/engine"
	"agentd/playback"
	"agentd/protocol"
	"agentd/state"
)

const milli = time.Millisecond

func sound(d time.Duration, db float64) clip { return slices.Repeat(clip{amplitude(db)}, frames(d)) }

// sentence has speech from 100 to 1,600 ms, with a pause of 300 ms at 700 ms. It is 2 s long.
func sentence() clip {
	return slices.Concat(silence(100*milli), sound(600*milli, -10), silence(300*milli), sound(500*milli, -10), sound(100*milli, -49), sound(400*milli, -51))
}

func testOptions() Options {
	return Options{Voices: []Voice{{clips: []clip{sentence()}}}, Devices: 3, Replies: 2, Seed: 1}
}

// plainSession is one sentence that starts 500 ms after the true, with no jitter or error but what change adds.
func plainSession(change func(*device)) (*session, turn) {
	d := device{
		Voice: testOptions().Voices[0], Sentences: 1, Wait: ms(500, 500), Gap: ms(200, 200), Player: staysOpen,
		Server: server{False: estimate, Ratio: 1, Speed: 4}, Monitor: levelMonitor{Kind: Tap, Batch: 1},
	}
	change(&d)
	s := drawSession(random{rand.New(rand.NewPCG(1, 1))}, d, 1)
	return s, s.turns[0]
}

func TestTheTrueEndIsFoundBeforeGainAndNoise(t *testing.T) {
	s, turn := plainSession(func(d *device) { d.GainDB, d.Background, d.BackgroundDB = -30, whiteNoise, -60 })
	assert.Equal(t, length(turn.audio.start)+1600*milli, turn.trueEnd())
	assert.InDelta(t, amplitude(-40), s.speaker[turn.audio.start+20], 0.001, "the voice is 30 dB down")
	assert.InDelta(t, 0.0028, slices.Sorted(slices.Values(s.speaker[:101]))[50], 0.0002, "the peak of 160 samples is about 2.8 times their RMS")
	assert.Greater(t, s.threshold, slices.Max(s.speaker[:turn.audio.start]), "the timer does not hear the noise")
}

func TestWhatTheFalseMeans(t *testing.T) {
	// The audio is two sentences and a gap, 4,200 ms in all.
	for _, c := range []struct {
		server server
		want   span
	}{
		{server{False: estimate, Ratio: 0.5, Offset: 100 * milli}, ms(2200, 2200)},
		{server{False: includesWait, Ratio: 1}, ms(4690, 4700)},
		{server{False: omitsGaps, Ratio: 1}, ms(4000, 4000)},
		{server{False: playbackEnd, Offset: -time.Second}, ms(3690, 3700)},
		{server{False: generationEnd, Speed: 10, WaitShare: 1}, ms(910, 1090)},
	} {
		_, turn := plainSession(func(d *device) { d.Server, d.MinLength = c.server, ms(3000, 3000) })
		assert.GreaterOrEqual(t, turn.falseAt-turn.trueAt, c.want.low, c.server.False)
		assert.LessOrEqual(t, turn.falseAt-turn.trueAt, c.want.high, c.server.False)
	}
}

func TestTheExactLengthAndWordTimesLeaveOutAStall(t *testing.T) {
	s, turn := plainSession(func(d *device) {
		d.Stalls, d.Stall, d.Server.ExactLength, d.Server.WordLead = 1, ms(700, 700), true, time.Second
	})
	assert.Equal(t, 2700*milli, length(turn.audio.end-turn.audio.start))

	e := engine.New(engine.Settings{Monitor: playback.Auto, MaxTail: time.Minute})
	var exact time.Duration
	var words []state.Word
	for _, l := range s.lines {
		object, err := protocol.Parse(l.text)
		require.NoError(t, err)
		result, err := e.Handle(l.at, engine.Origin{Client: 1}, engine.Message{Line: &object})
		require.NoError(t, err)
		for _, in := range result.Inputs {
			exact = max(exact, in.Audio)
			if in.Kind == state.WordTimes && in.On {
				words = in.Words
				assert.Less(t, l.at, length(turn.audio.start), "words come ahead of the sound")
			}
		}
	}
	assert.Equal(t, 2*time.Second, exact)
	require.Len(t, words, 2)
	assert.Equal(t, 900*milli, words[1].Start-words[0].Start)
	assert.Equal(t, 500*milli, words[1].End-words[1].Start)
}

func TestMonitorsReportEachLevelAtItsPlayTime(t *testing.T) {
	for _, m := range []levelMonitor{{Kind: Pulse, Batch: 3}, {Kind: Tap, Batch: 2}, {Kind: Timed, Batch: 5, Buffer: 300 * milli}} {
		s, turn := plainSession(func(d *device) { d.Monitor = m })
		heard, lead := make(clip, len(s.speaker)), time.Duration(0)
		for f := s.feeds()[0]; f.at != state.Never; {
			at := f.at
			expected := at >= turn.trueAt
			if o, ok := f.next(expected); ok && o.Sign == playback.Levels {
				assert.True(t, expected || m.Kind == Tap, "only the tap sends levels unasked")
				copy(heard[frames(at+o.Ahead)-len(o.Peaks):], o.Peaks)
				lead = max(lead, o.Ahead)
			}
		}
		assert.True(t, slices.Equal(s.speaker, heard), m.Kind)
		assert.Equal(t, m.Buffer, lead)
	}
}

func TestTheTimer(t *testing.T) {
	s, turn := plainSession(func(d *device) { d.Server.Ratio = 0 })
	early := Reply{turn: turn, timers: s.timerEnds(turn)}
	assert.Equal(t, length(turn.audio.start)+1000*milli, early.timers[30], "it waits for the reply to begin, and then ends in the pause")

	s, turn = plainSession(func(d *device) { d.Server.Ratio = 1.5 })
	late := Reply{turn: turn, timers: s.timerEnds(turn)}
	assert.Equal(t, turn.falseAt, late.timers[30], "it waits for the false")

	wait, score := bestTimer([]Reply{early})
	assert.Equal(t, 310*milli, wait)
	assert.Equal(t, Score{Median: wait, P95: wait}, score)

	wait, score = bestTimer(append(slices.Repeat([]Reply{late}, 99), early))
	assert.Zero(t, wait, "one reply in a hundred may be early")
	assert.Equal(t, 0.01, score.Early)

	s, turn = plainSession(func(d *device) { d.Server.Ratio, d.Monitor.Batch = 0, 7 })
	assert.Zero(t, s.timerEnds(turn)[40]%length(7), "it hears a batch at a time")
}

func TestWhatCountsAsEarly(t *testing.T) {
	// The tool call is silent from 2 to 6 s, and the true end is at 8 s.
	turn := turn{trueAt: time.Second, phrases: []interval{{150, 200}, {600, 800}}, toolCall: ms(2000, 6000), due: 8 * time.Second, over: 13 * time.Second}
	starts := func(at time.Duration) state.Event {
		return state.Event{Type: state.SpeakingStarted, State: state.Speaking, At: at * milli}
	}
	ends := func(at time.Duration, to state.State) state.Event {
		return state.Event{Type: state.SpeakingEnded, State: to, At: at * milli}
	}
	thinkingEnds := state.Event{Type: state.ThinkingEnded, State: state.Idle, At: 5 * time.Second}
	for name, c := range map[string]struct {
		events   []state.Event
		early    bool
		lateness time.Duration
	}{
		"50 ms before":           {[]state.Event{ends(7950, state.Idle)}, false, -50},
		"51 ms before":           {[]state.Event{ends(7949, state.Idle)}, true, -51},
		"resumed":                {[]state.Event{ends(3000, state.Listening), starts(6000), ends(8200, state.Idle)}, true, 200},
		"thinking in the call":   {[]state.Event{ends(4000, state.Thinking), starts(6000), ends(8200, state.Idle)}, false, 200},
		"thinking in the speech": {[]state.Event{ends(7000, state.Thinking), starts(7100), ends(8200, state.Idle)}, true, 200},
		"thinking, then idle":    {[]state.Event{ends(4000, state.Thinking), thinkingEnds, starts(6000), ends(8200, state.Idle)}, true, 200},
		"thinking for good":      {[]state.Event{ends(4000, state.Thinking)}, true, -4000},
		"ended in the next turn": {[]state.Event{ends(8100, state.Idle), starts(9000), ends(14000, state.Idle)}, false, 5000},
	} {
		r := judge(turn, append([]state.Event{starts(100), ends(500, state.Idle), starts(1000)}, c.events...))
		assert.Equal(t, c.early, r.Early, name)
		assert.Equal(t, c.lateness*milli, r.Lateness(), name)
	}
	assert.True(t, judge(turn, nil).Early, "it never spoke")
}

func TestVerdict(t *testing.T) {
	result := Result{Agentd: Score{Early: 0.015, Median: 700 * milli}, Timer: Score{Median: 500 * milli}}
	for target, want := range map[Target]string{
		{Early: 0.015, Median: 700 * milli}:                 "",
		{Early: 0.01, Median: 150 * milli, OverTimer: true}: "0.50% and 50 ms",
		{AnyLateness: true}:                                 "1.50%",
	} {
		_, missedBy := target.Verdict(result)
		assert.Equal(t, want, missedBy)
	}
}

func TestASeedGivesOneResultInEveryWorld(t *testing.T) {
	run := func(world World, seed uint64) (story []string) {
		options := testOptions()
		options.Seed = seed
		result, err := Run(world, options)
		require.NoError(t, err)
		require.Len(t, result.Replies, 6)
		assert.NotEqual(t, result.Replies[0].Parameters(), result.Replies[5].Parameters(), "each device is drawn afresh")
		for _, r := range result.Replies {
			story = append(story, r.Parameters(), r.Timeline())
		}
		return story
	}
	for _, world := range Worlds() {
		first := run(world, 1)
		assert.Equal(t, first, run(world, 1), world.Name)
		assert.NotEqual(t, first, run(world, 2), world.Name)
	}
}
