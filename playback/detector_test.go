package playback_test

import (
	"encoding/json"
	"math"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"agentd/engine"
	"agentd/playback"
	"agentd/protocol"
	"agentd/protocol/problem"
	"agentd/state"
)

func TestTheNextBestEvidenceTakesOver(t *testing.T) {
	lost := playback.Observation{Monitor: playback.Pulse, Sign: playback.Lost}
	timelines(t, map[string]func(*scene){
		"from a monitor lost in mid-reply": func(s *scene) {
			s.reply(2000, 5000)
			s.levels(playback.Pulse, 1, 0, 4000, speech(2500, 5500))
			s.observe(4000, lost)
			s.tap(speech(2500, 5500))
			s.expect(end{state.BySilence, 5500, 250})
			assert.Equal(s.t, playback.Tap, s.engine.Snapshot().InUse)
		},
		"even if that is the server": func(s *scene) {
			s.reply(2000, 5000)
			s.levels(playback.Pulse, 1, 0, 4000, speech(2500, 5500))
			s.observe(4000, lost)
			s.expect(end{state.ByServer, 5700, 0})
			assert.Equal(s.t, playback.None, s.engine.Snapshot().InUse)
		},
		"from a sound server that the app bypasses, until it hears again": func(s *scene) {
			s.ready(playback.Pulse)
			for at := 10_000; at <= 50_000; at += 10_000 {
				s.reply(at, at+2000)
			}
			s.stream(playback.Pulse, 50_500, 52_500, speech(50_500, 52_500))
			s.deafnessAt(29_000, problem.ReplyUnheard)
			s.check(39_000, func() { assert.Equal(s.t, problem.HearsNothing.With("pulse"), s.engine.Deafness()) })
			s.expect(end{state.ByNoAudio, 15_000, 0}, end{state.ByNoAudio, 25_000, 0}, end{state.ByNoAudio, 35_000, 0},
				end{state.ByServer, 42_700, 0}, end{state.ByStream, 52_500, 1})
			assert.NoError(s.t, s.engine.Deafness())
		},
		"and a monitor that is not needed is no problem": func(s *scene) {
			s.ready(playback.Pulse)
			for at := 10_000; at <= 40_000; at += 10_000 {
				s.reply(at, at+2000)
				s.open(playback.ALSA, at+500, at+2500)
			}
			s.run()
			assert.NoError(s.t, s.engine.Deafness())
			assert.Contains(s.t, s.engine.Playback().Monitors,
				protocol.MonitorStatus{Monitor: playback.Pulse, Ready: true, Missed: 4, Deaf: true})
		},
	})

	t.Run("from a chosen tap that has never run", func(t *testing.T) {
		s := newScene(t, playback.Tap)
		for at := 10_000; at <= 40_000; at += 10_000 {
			s.reply(at, at+2000)
		}
		s.expect(end{state.ByNoAudio, 15_000, 0}, end{state.ByNoAudio, 25_000, 0}, end{state.ByNoAudio, 35_000, 0}, end{state.ByServer, 42_000, 0})
		assert.Equal(t, problem.HearsNothing.With("tap"), s.engine.Deafness())
	})

	t.Run("from a chosen player that never reports", func(t *testing.T) {
		s := newScene(t, playback.Player)
		for at := 10_000; at <= 40_000; at += 10_000 {
			s.reply(at, at+2000)
		}
		s.run()
		assert.Equal(t, state.ByServer, s.spans[3].by)
		assert.Equal(t, problem.HearsNothing.With("player"), s.engine.Deafness())

		s.settings.Monitor = playback.Auto
		s.engine.Configure(s.settings)
		assert.NoError(t, s.engine.Deafness())
	})
}

func TestAChosenTapMayFirstStartAfterTheFalse(t *testing.T) {
	s := newScene(t, playback.Tap)
	s.reply(2000, 2400)
	s.observe(3200, playback.Observation{Monitor: playback.Tap, Sign: playback.Opened})
	s.levels(playback.Tap, 0, 3200, 3600, speech(3200, 3600))
	s.observe(3601, playback.Observation{Monitor: playback.Tap, Sign: playback.Closed})
	s.expect(end{state.ByStream, 3600, 1})
}

// converse plays eight replies of three seconds, ten seconds apart, and returns how late each one ended.
func converse(s *scene, delay func(turn int) int, falseAfter func(delay int) int, extra ...sound) (lateness []int) {
	for turn := range 8 {
		at := 2000 + 10_000*turn
		s.reply(at, at+falseAfter(delay(turn)))
		extra = append(extra, speech(at+delay(turn), at+delay(turn)+3000))
	}
	s.tap(extra...)
	s.run()
	require.Len(s.t, s.spans, 8)
	for turn, span := range s.spans {
		lateness = append(lateness, int((span.to-span.from).Milliseconds())-delay(turn)-3000)
	}
	return lateness
}

func TestLearning(t *testing.T) {
	timelines(t, map[string]func(*scene){
		"a server that is always short": func(s *scene) {
			lateness := converse(s, func(int) int { return 700 }, func(int) int { return 2600 }, noise(0, sceneEnd))
			assert.Greater(s.t, lateness[0], 500)
			assert.InDelta(s.t, 150, lateness[7], 100)

			status, err := json.Marshal(s.engine.Playback())
			require.NoError(s.t, err)
			assert.JSONEq(s.t, `{"monitor":"tap","why":"it hears the reply's sound","ended_by":"silence","reason":"server_length","resumed":0,
				"learned":{"replies":8,"delay_ms":700,"bias_ms":390,"estimate":"server_length","pause_ms":1370,"floor_dbfs":-46,"loudness_dbfs":-4},
				"monitors":[
					{"monitor":"player","ready":false,"streams":0,"heard":0,"missed":0,"deaf":false},
					{"monitor":"pulse","ready":false,"streams":0,"heard":0,"missed":0,"deaf":false},
					{"monitor":"tap","ready":true,"streams":1,"heard":8,"missed":0,"deaf":false},
					{"monitor":"alsa","ready":false,"streams":0,"heard":0,"missed":0,"deaf":false}]}`, string(status))
		},
		"a source whose false follows the sound": func(s *scene) {
			lateness := converse(s, func(turn int) int { return 1200 - turn*370%1000 }, func(delay int) int { return delay + 3020 })
			for _, late := range lateness[4:] {
				assert.InDelta(s.t, 150, late, 100)
			}
		},
		"a player that leaves each reply's stream open for a while": func(s *scene) {
			for _, at := range []int{2000, 12_000} {
				s.reply(at, at+3000)
				s.stream(playback.Pulse, at+500, at+8000, speech(at+500, at+3500))
			}
			s.expect(end{state.BySilence, 6100, 50}, end{state.BySilence, 15_500, 250})
		},
		"a player that closes it after some silence": func(s *scene) {
			for _, at := range []int{2000, 12_000} {
				s.reply(at, at+3800)
				s.stream(playback.Pulse, at+500, at+4300, speech(at+500, at+3500))
			}
			s.run()
			assert.Equal(s.t, state.ByStream, s.spans[1].by)
		},
		"a slow speaker": func(s *scene) {
			s.reply(2000, 3000)
			s.reply(12_000, 12_500)
			s.tap(speech(5000, 6000), speech(16_000, 16_500))
			s.expect(end{state.BySilence, 6000, 250}, end{state.BySilence, 16_500, 250})
		},
	})
}

func TestLevelsOutrankADeviceThatIsMerelyOpen(t *testing.T) {
	s := newScene(t, playback.Auto)
	s.reply(2000, 5000)
	s.open(playback.ALSA, 2500, always)
	s.tap(tone(2500, 5500))
	s.expect(end{state.BySilence, 5500, 250})
}

func TestASoundServerIsWaitedForBesideMusic(t *testing.T) {
	s := newScene(t, playback.Auto)
	s.reply(10_000, 10_500)
	s.stream(playback.Pulse, always, always, music(0, sceneEnd))
	s.stream(playback.Pulse, 12_000, 12_500, voiced(12_000, 12_500))
	s.expect(end{state.ByStream, 12_500, 1})
}

func TestADeadlineNamesItsReasonInStatus(t *testing.T) {
	s := newScene(t, playback.Auto)
	s.reply(2000, 3000)
	s.tap(speech(2300, sceneEnd))
	s.run()
	s.because(state.MaxTail)
}

func TestStatusNamesABargeInThatFollowsItsFalse(t *testing.T) {
	s := newScene(t, playback.None)
	s.speaking(2000, true)
	s.speaking(3000, false)
	s.interrupt(3010)
	s.run()
	s.because(state.BargeIn)
}

func TestNoTimerIsNeededWhileLevelsCome(t *testing.T) {
	s := newScene(t, playback.Auto)
	s.batch = 3
	s.reply(2000, 5000)
	s.tap(speech(2300, 5300))
	s.check(4000, func() { assert.Greater(t, s.engine.Snapshot().Deadline, ms(4100)) })
	s.run()
}

func TestStreamsThatCloseBetweenRepliesAreForgotten(t *testing.T) {
	s := newScene(t, playback.Auto)
	s.open(playback.Pulse, always, always)
	for at := 100; at < 5000; at += 100 {
		s.open(playback.Pulse, at, at+50)
	}
	s.run()
	assert.Equal(t, 1, s.engine.Playback().Of(playback.Pulse).Streams)
}

func TestAStreamsNumberMayBeUsedAgain(t *testing.T) {
	s := newScene(t, playback.Auto)
	s.reply(2000, 4000)
	s.observe(2300, playback.Observation{Monitor: playback.ALSA, Sign: playback.Opened, Stream: s.open(playback.ALSA, always, 6000)})
	s.expect(end{state.ByStream, 6000, 1})
}

func TestLevelsOfTheDistantPastDoNotCrashIt(t *testing.T) {
	s := newScene(t, playback.Auto)
	for i, gain := range []float64{0.02, 1, 0.02} {
		s.observe(5000+i, playback.Observation{Monitor: playback.Pulse, Sign: playback.Levels, Timed: true, Ahead: ms(-3500), Peaks: mix(0, 500, []sound{music(0, 500).times(gain)})})
	}
	s.expect()
}

func TestPresentBringsANewDetectorUpToDate(t *testing.T) {
	d := playback.NewDetector(playback.Auto)
	d.Observe(0, playback.Observation{Monitor: playback.Tap, Sign: playback.Levels, Stream: 7, Peaks: []float32{0}})
	d.Observe(ms(1000), playback.Observation{Monitor: playback.ALSA, Sign: playback.Opened, Stream: 1, Age: ms(200)})
	d.Observe(ms(1000), playback.Observation{Monitor: playback.Pulse, Sign: playback.Opened})
	d.Observe(ms(1000), playback.Observation{Monitor: playback.Pulse, Sign: playback.Lost})
	assert.Equal(t, []playback.Observation{
		{Monitor: playback.Tap, Sign: playback.Ready},
		{Monitor: playback.Tap, Sign: playback.Opened, Stream: 7, Age: playback.UnknownAge},
		{Monitor: playback.ALSA, Sign: playback.Ready},
		{Monitor: playback.ALSA, Sign: playback.Opened, Stream: 1, Age: ms(700)},
	}, d.Present(ms(1500)))
}

func TestAFloodOfStreamsIsBoundedAndSparesTheReply(t *testing.T) {
	s := newScene(t, playback.Pulse)
	s.reply(2000, 5000)
	s.stream(playback.Pulse, 2500, 5500, speech(2500, 5500))
	for range 100 {
		s.open(playback.Pulse, 4005, always)
	}
	s.check(5000, func() {
		observations := 0
		s.engine.Present(ms(5000), func(result engine.Result) { observations += len(result.Observations) })
		assert.Equal(t, 1+playback.MaxStreams, observations)
	})
	s.expect(end{state.ByStream, 5500, 1})
}

// Whatever the monitors, the player and the server say, deadlines move on, speaking ends and status can be sent.
func TestSpeakingAlwaysEnds(t *testing.T) {
	monitors := rapid.SampledFrom([]playback.Monitor{playback.Pulse, playback.Tap, playback.ALSA})
	signs := rapid.SampledFrom([]playback.Sign{playback.Ready, playback.Lost, playback.Opened, playback.Rewound, playback.Closed})
	levels := rapid.SampledFrom([]float32{0, 0.001, 0.02, 0.5, -1, 7, float32(math.NaN()), float32(math.Inf(1))})
	kinds := rapid.SampledFrom([]state.Kind{
		state.SetSpeaking, state.SetSpeaking, state.SetSpeaking, state.SetListening, state.SetLink, state.Interrupt,
		state.PlayerStarted, state.PlayerFinished, state.PlayerUnsure,
	})
	rapid.Check(t, func(r *rapid.T) {
		s, at := newScene(t, playback.Auto), 0
		for range rapid.IntRange(0, 100).Draw(r, "steps") {
			at += rapid.IntRange(0, 1500).Draw(r, "wait")
			o := playback.Observation{Monitor: monitors.Draw(r, "monitor"), Stream: rapid.Uint32Max(2).Draw(r, "stream")}
			if o.Timed = rapid.Bool().Draw(r, "timed"); o.Timed {
				o.Ahead = ms(rapid.IntRange(-3000, 3000).Draw(r, "ahead"))
			}
			switch rapid.IntRange(0, 3).Draw(r, "what") {
			case 0:
				in := state.Input{Kind: kinds.Draw(r, "kind"), On: rapid.Bool().Draw(r, "on"), Stamp: int64(at)}
				if in.Kind >= state.PlayerStarted {
					in.Sound = rapid.SampledFrom([]string{"", "a", "b"}).Draw(r, "id")
				}
				s.input(at, in)
			case 1:
				o.Sign, o.Age = signs.Draw(r, "sign"), ms(rapid.IntRange(-10, 2000).Draw(r, "age"))
				s.observe(at, o)
			default:
				o.Sign, o.Peaks = playback.Levels, rapid.SliceOfN(levels, 0, 200).Draw(r, "peaks")
				s.observe(at, o)
			}
		}
		s.run()
		assert.NotEqual(r, state.Speaking, s.state())
		_, err := json.Marshal(s.engine.Playback())
		assert.NoError(r, err)
	})
}

// BenchmarkSpeaking is the cost of one 10 ms frame while a reply plays.
func BenchmarkSpeaking(b *testing.B) {
	e := engine.New(engine.Settings{Monitor: playback.Auto, MaxTail: time.Hour})
	o := playback.Observation{Monitor: playback.Tap, Sign: playback.Levels, Peaks: make([]float32, 1)}
	for at := 0; b.Loop(); at += 10 {
		if at%10_000 == 0 {
			_, _ = e.Handle(ms(at), engine.Origin{}, engine.Message{Decoded: protocol.Message{Inputs: []state.Input{{Kind: state.SetSpeaking, On: true, Stamp: int64(at + 1)}}}})
		}
		o.Peaks[0] = float32(max(0, at%1000-300)%130) / 200
		_, _ = e.Handle(ms(at), engine.Origin{}, engine.Message{Observation: &o})
	}
}

func TestLevelIsTheReplysOwn(t *testing.T) {
	s := newScene(t, playback.Auto)
	s.reply(2000, 5000)
	s.stream(playback.Pulse, always, always, music(0, sceneEnd))
	s.stream(playback.Pulse, 2500, 5500, speech(2500, 5500).times(0.1))
	s.check(3005, func() { s.readLevel() })
	s.check(4005, func() { assert.InDelta(t, 0.06, s.readLevel(), 0.005, "the music is louder") })
	s.check(4006, func() {
		s.tick(ms(4006))
		assert.Zero(t, s.readLevel(), "nothing more has played")
	})
	s.run()
}
