package playback_test

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"

	"agentd/playback"
	"agentd/state"
)

// words gives the times of words of 300 ms that fill each stretch, on a clock of their own.
func (s *scene) words(at int, final bool, stretches ...[2]int) {
	in := state.Input{Kind: state.WordTimes, Sound: "turn", On: final}
	for _, stretch := range stretches {
		for from := stretch[0]; from < stretch[1]; from += 300 {
			in.Words = append(in.Words, state.Word{Start: ms(700_000 + from), End: ms(700_000 + min(from+300, stretch[1]))})
		}
	}
	s.input(at, in)
}

func (s *scene) exact(trueAt, falseAt, audio int) {
	s.speaking(trueAt, true)
	s.input(falseAt, state.Input{Kind: state.SetSpeaking, Audio: ms(audio)})
}

func TestExactEvidence(t *testing.T) {
	timelines(t, map[string]func(*scene){
		"the exact length bridges a long pause, and ends the last at once": func(s *scene) {
			s.exact(2000, 2300, 6000)
			s.tap(voiced(2500, 5000), voiced(6800, 8500))
			s.expect(end{state.BySilence, 8500, 150})
			s.because(state.ExactLength)
		},
		"it may end before its time, where the audio ends in silence": func(s *scene) {
			s.exact(2000, 2300, 3400)
			s.exact(12_000, 12_300, 3400)
			s.tap(voiced(2100, 5100), voiced(12_100, 15_100))
			s.expect(end{state.BySilence, 5100, 450}, end{state.BySilence, 15_100, 200})
		},
		"it does not wait for a player, or for a stream to close": func(s *scene) {
			s.exact(2000, 2300, 3000)
			s.started(2300, "")
			s.finished(6000, "")
			s.stream(playback.Pulse, 2400, 6000, voiced(2500, 5500))
			s.expect(end{state.BySilence, 5500, 150})
		},
		"a stall is added to it": func(s *scene) {
			s.exact(2000, 2300, 4000)
			s.tap(between(0, 3450, voiced(2500, 9000)), speech(4450, 6500), voiced(7000, 7500))
			s.expect(end{state.BySilence, 7500, 150})
		},
		"and so is a tool call": func(s *scene) {
			s.exact(2000, 9200, 4000)
			s.tap(voiced(2500, 4500), voiced(9000, 11_000))
			s.expect(end{state.BySilence, 6500, 10}, end{state.BySilence, 11_000, 700})
			s.because(state.ExactLength)
		},
		"an exact length is believed from the first reply, with long trailing silence": func(s *scene) {
			s.exact(2000, 2300, 3700)
			s.tap(voiced(2500, 5500))
			s.expect(end{state.BySilence, 5500, 950})
		},
		"a stream that closes short of it has more to come": func(s *scene) {
			s.exact(2000, 2300, 5000)
			s.stream(playback.Pulse, 2500, 5000, voiced(2500, 5000))
			s.stream(playback.Pulse, 5800, 8300, voiced(5800, 8300))
			s.expect(end{state.ByStream, 8300, 1500})
		},
		"after such an end, only plain speech resumes": func(s *scene) {
			s.exact(2000, 2300, 3000)
			s.tap(voiced(2500, 5500), voiced(6000, 6300), voiced(7000, 9000))
			s.expect(end{state.BySilence, 5500, 150}, end{state.BySilence, 9000, 2000})
			assert.InDelta(s.t, ms(7410), s.spans[1].from, float64(ms(20)))
		},
		"word times need no stream to close, and one word resumes nothing": func(s *scene) {
			s.reply(2000, 3000)
			s.words(2100, true, [2]int{0, 2500})
			s.stream(playback.Pulse, 2400, 9000, voiced(2500, 5000), voiced(6000, 6300))
			s.expect(end{state.BySilence, 5000, 80})
		},
		"a queue that ran dry in mid-word is the end after all, if nothing more comes": func(s *scene) {
			s.reply(2000, 2600)
			s.report(0, playback.Opened, 0)
			s.writes(2500, 5150, 20, 500, speech(2500, 9000))
			s.expect(end{state.BySilence, 5750, 50})
			s.because(state.QueuePlayed)
		},
		"word times": func(s *scene) {
			s.reply(2000, 3000)
			s.words(2100, false, [2]int{0, 2500}, [2]int{4000, 5000})
			s.tap(voiced(2500, 5000), voiced(6500, 7500))
			s.expect(end{state.BySilence, 7500, 80})
			s.because(state.WordsEnded)
		},
		"they outrank the exact length": func(s *scene) {
			s.exact(2000, 2300, 3300)
			s.words(2100, true, [2]int{0, 2500})
			s.tap(voiced(2500, 5000))
			s.expect(end{state.BySilence, 5000, 80})
			s.because(state.WordsEnded)
		},
		"a restart early in a reply counts to its end": func(s *scene) {
			s.reply(2000, 7800)
			s.stream(playback.Pulse, 2500, 4000, voiced(2500, 4000))
			s.stream(playback.Pulse, 4300, 8000, voiced(4300, 6000), voiced(6300, 8000))
			s.stream(playback.Pulse, 8050, 8700, voiced(8050, 8700))
			s.expect(end{state.ByStream, 8700, 600})
		},
		"a tap's levels that stopped were silence, also before the reply": func(s *scene) {
			s.reply(5000, 5300)
			s.levels(playback.Tap, 1, 0, 3000, voiced(1000, 3000))
			s.levels(playback.Tap, 1, 4900, 20_000, voiced(4900, 12_000))
			s.expect(end{state.BySilence, 12_000, 2000})
		},
		"a sound server's levels that stop between sentences teach that pause": func(s *scene) {
			s.reply(2000, 2300)
			s.levels(playback.Pulse, 1, 0, 4000, voiced(2500, 4000))
			s.levels(playback.Pulse, 1, 5900, 20_000, voiced(5900, 7000))
			s.expect(end{state.BySilence, 7000, 2500})
			assert.Greater(s.t, s.engine.Playback().Learned.PauseMS, int64(2000))
		},
		"final ones need no false": func(s *scene) {
			s.reply(2000, 6000)
			s.words(2100, true, [2]int{0, 2500})
			s.tap(voiced(2500, 5000))
			s.expect(end{state.BySilence, 5000, 80})
		},
		"others do": func(s *scene) {
			s.reply(2000, 7000)
			s.words(2100, false, [2]int{0, 2500})
			s.words(5500, false, [2]int{3500, 5000})
			s.tap(voiced(2500, 5000), voiced(6000, 7500))
			s.expect(end{state.BySilence, 7500, 80})
		},
		"a sentence that comes late puts off the words after it": func(s *scene) {
			s.reply(2000, 3000)
			s.words(2100, true, [2]int{0, 2000}, [2]int{2300, 4000}, [2]int{4300, 4800})
			s.tap(voiced(2500, 4500), voiced(5600, 7300), voiced(7600, 8100))
			s.expect(end{state.BySilence, 8100, 80})
		},
		"a faint lead-in is not the first word": func(s *scene) {
			s.reply(2000, 3000)
			s.words(2100, true, [2]int{0, 2500})
			s.tap(noise(2300, 2500).times(0.2), voiced(2500, 5000))
			s.expect(end{state.BySilence, 5000, 80})
		},
		"the last sound is queued, and the source is done": func(s *scene) {
			s.reply(2000, 2600)
			s.report(0, playback.Opened, 0)
			s.writes(2500, 8400, 20, 1000, voiced(2500, 5000), voiced(6500, 8000))
			s.expect(end{state.BySilence, 8000, 80})
			s.because(state.QueuePlayed)
		},
		"but a player that has run dry between sentences may do so again": func(s *scene) {
			s.report(0, playback.Opened, 0)
			for _, at := range []int{2000, 22_000} {
				s.reply(at, at+600)
				s.writes(at+500, at+3000, 20, 500, voiced(at+500, at+3000))
				s.writes(at+3500, at+6000, 20, 500, voiced(at+3500, at+6000))
			}
			s.expect(end{state.BySilence, 5000, 80}, end{state.BySilence, 8000, 2000}, end{state.BySilence, 28_000, 2000})
		},
		"as may one that has closed its stream between them": func(s *scene) {
			for _, at := range []int{2000, 22_000} {
				s.reply(at, at+600)
				s.stream(playback.Pulse, at+500, at+3000, voiced(at+500, at+3000))
				s.stream(playback.Pulse, at+3300, at+6000, voiced(at+3300, at+6000))
			}
			s.expect(end{state.ByStream, 5000, 1}, end{state.ByStream, 8000, 600}, end{state.ByStream, 28_000, 600})
		},
	})
}

// turn is a reply of a test's source: when its false comes and what it sounds like, both counted from its true.
type turn struct {
	falseAt, lastSound int
	sounds             []sound
}

// talk plays the turns 20 s apart, and returns how late each one ended.
func (s *scene) talk(from state.Source, start, turns int, each func(i int) turn) (lateness []int) {
	var ends []int
	for i := range turns {
		at, turn := start+20_000*i, each(i)
		s.input(at, state.Input{Source: from, Kind: state.SetSpeaking, On: true})
		s.input(at+turn.falseAt, state.Input{Source: from, Kind: state.SetSpeaking})
		for _, sound := range turn.sounds {
			turn.sounds = append(turn.sounds[1:], between(at, at+20_000, sound))
		}
		s.levels(playback.Tap, 1, at, at+20_000, turn.sounds...)
		ends = append(ends, at+turn.lastSound)
	}
	before := len(s.spans)
	s.run()
	if assert.Len(s.t, s.spans[before:], turns) {
		for i, span := range s.spans[before:] {
			lateness = append(lateness, int(span.to.Milliseconds())-ends[i])
		}
	}
	return lateness
}

// varied is a reply of two sentences whose delay, length and gap differ from one turn to the next.
func varied(i int, falseAt func(delay, length, gap int) int) turn {
	delay, length, gap := 200+i*370%1000, 4000+i*1730%5000, 300+i*290%600
	return turn{falseAt(delay, length, gap), delay + length, []sound{voiced(delay, delay+1500), voiced(delay+1500+gap, delay+length)}}
}

func TestEachKindOfFalseIsLearned(t *testing.T) {
	for name, c := range map[string]struct {
		falseAt func(delay, length, gap int) int
		reason  state.Reason
	}{
		"short by a second":             {func(_, length, _ int) int { return length - 1000 }, state.ServerLength},
		"a fixed lead":                  {func(delay, length, _ int) int { return delay + length - 1500 }, state.FalseTime},
		"the end of playback":           {func(delay, length, _ int) int { return delay + length + 20 }, state.FalseTime},
		"made at twice the speed":       {func(_, length, _ int) int { return length / 2 }, state.SpeechRate},
		"a length that leaves out gaps": {func(_, length, gap int) int { return length - gap }, state.SpeechRate},
	} {
		t.Run(name, func(t *testing.T) {
			s := newScene(t, playback.Auto)
			lateness := s.talk("app", 2000, 12, func(i int) turn { return varied(i, c.falseAt) })
			for _, late := range lateness[8:] {
				assert.InDelta(t, 125, late, 75)
			}
			s.because(c.reason)
			assert.Equal(t, c.reason, s.engine.Playback().Learned.Estimate)
		})
	}
}

func TestTrust(t *testing.T) {
	measured := func(i int) turn { return varied(i, func(_, length, _ int) int { return length }) }
	wild := func(i int) turn { return varied(i, func(int, int, int) int { return 200 + i*130%500 }) }
	timelines(t, map[string]func(*scene){
		"is each source's own": func(s *scene) {
			s.talk("wild", 2000, 6, wild)
			assert.Less(s.t, s.talk("measured", 200_000, 1, measured)[0], 250)
		},
		"a length that includes a slow start costs a second at most": func(s *scene) {
			lateness := s.talk("app", 2000, 4, func(i int) turn { return turn{5000 + 700*i, 5000 + 700*i, []sound{voiced(2000+700*i, 5000+700*i)}} })
			assert.LessOrEqual(s.t, slices.Max(lateness), 1000)
			assert.Less(s.t, lateness[3], 400)
		},
		"so does a first estimate that is a little short": func(s *scene) {
			assert.LessOrEqual(s.t, s.talk("app", 2000, 1, func(int) turn { return turn{2500, 3600, []sound{voiced(600, 3600)}} })[0], 1000)
		},
		"a source that is no guide gets a wait just over the voice's longest pause": func(s *scene) {
			lateness := s.talk("app", 2000, 16, wild)
			assert.Greater(s.t, lateness[0], 1900)
			assert.InDelta(s.t, 1050, lateness[15], 150)
			s.because(state.VoicePauses)
		},
		"a pause longer than any so far is bridged if the source says that more is due": func(s *scene) {
			s.talk("app", 2000, 16, measured)
			s.talk("app", 400_000, 1, func(int) turn { return turn{1000, 0, nil} })
			assert.Less(s.t, s.talk("app", 500_000, 1, func(int) turn {
				return turn{4000, 7000, []sound{voiced(3000, 4200), voiced(5900, 7000)}}
			})[0], 200)
		},
		"a click after the last word is waited for, once the voice has made one": func(s *scene) {
			lateness := s.talk("app", 2000, 8, func(i int) turn {
				if i < 7 {
					return turn{3000, 3300, []sound{voiced(300, 1000), tone(1250, 1260).times(0.02), voiced(1800, 3300)}}
				}
				return turn{3000, 3550, []sound{voiced(300, 3300), tone(3540, 3550).times(0.02)}}
			})
			assert.GreaterOrEqual(s.t, lateness[7], 0)
		},
		"a voice that always stops dead is not taken to be stalling": func(s *scene) {
			lateness := s.talk("app", 2000, 3, func(int) turn {
				return turn{3000, 3200, []sound{between(300, 1490, clipped), between(1800, 3200, clipped)}}
			})
			assert.Less(s.t, lateness[2], 400)
		},
		"a source that has stalled for long is waited for as long": func(s *scene) {
			lateness := s.talk("app", 2000, 2, func(i int) turn {
				cut := 1450 + 1700*i
				return turn{3000, 4400, []sound{between(0, cut, voiced(300, 9000)), speech(cut+1100, 4400)}}
			})
			assert.Positive(s.t, lateness[1])
		},
		"a source that has closed its stream in time is believed at once, whatever its length": func(s *scene) {
			for i, length := range []int{3000, 3000, 1500} {
				at := 2000 + 10_000*i
				s.reply(at, at+3000)
				s.stream(playback.Pulse, at+2000, at+2000+length, voiced(at+2000, at+2000+length))
			}
			s.expect(end{state.ByStream, 7000, 1}, end{state.ByStream, 17_000, 1}, end{state.ByStream, 25_500, 1})
		},
		"a player that has once restarted may again, some replies later": func(s *scene) {
			for i := range 3 {
				at := 2000 + 20_000*i
				s.reply(at, at+600)
				s.stream(playback.Pulse, at+500, at+3000, voiced(at+500, at+3000))
				if i != 1 {
					s.stream(playback.Pulse, at+3300, at+6000, voiced(at+3300, at+6000))
				}
			}
			s.run()
			s.shows(state.Speaking, 42_000, 48_000)
		},
		"gaps between sentences teach a voice's pauses within one reply": func(s *scene) {
			lateness := s.talk("app", 2000, 1, func(int) turn { return turn{300, 8300, []sound{sentences(200, 8300, 1500, 700)}} })
			assert.Less(s.t, lateness[0], 1700)
		},
		"what sounds after the end without resuming it is not learned": func(s *scene) {
			s.talk("app", 2000, 2, func(int) turn { return turn{3000, 3300, []sound{voiced(300, 3300), music(4500, 4800)}} })
			assert.Zero(s.t, s.engine.Playback().Learned.BiasMS)
		},
		"a silence shorter than any pause ends nothing but word times": func(s *scene) {
			s.talk("app", 2000, 12, func(int) turn { return turn{3000, 3300, []sound{voiced(300, 3300)}} })
			s.talk("app", 400_000, 1, func(int) turn { return turn{3000, 4000, []sound{voiced(300, 3300), voiced(3390, 4000)}} })
		},
	})
}

func TestSegments(t *testing.T) {
	timelines(t, map[string]func(*scene){
		"a quiet voice in noise gets time to fade": func(s *scene) {
			lateness := s.talk("app", 2000, 8, func(int) turn { return turn{3000, 3800, []sound{noise(0, 20_000), voiced(800, 3800).times(0.03)}} })
			assert.InDelta(s.t, 280, lateness[7], 80)
		},
		"the voice is heard over music that was playing when the levels began": func(s *scene) {
			s.reply(2000, 5000)
			s.levels(playback.Pulse, s.open(playback.Pulse, always, always), 1500, 9000, music(0, sceneEnd).times(0.04), voiced(2500, 5500))
			s.expect(end{state.BySilence, 5500, 400})
		},
		"music that slowly swells stays in the background": func(s *scene) {
			s.reply(12_000, 15_000)
			s.tap(func(at int) float64 { return music(0, sceneEnd)(at) * (0.02 + float64(min(at, 10_000))/200_000) }, voiced(12_500, 15_500))
			s.expect(end{state.BySilence, 15_500, 400})
		},
		"a quiet reply after a loud one": func(s *scene) {
			s.reply(2000, 5000)
			s.reply(12_000, 15_000)
			s.tap(voiced(2500, 5500), voiced(12_500, 15_500).times(0.004))
			s.expect(end{state.BySilence, 5500, 250}, end{state.BySilence, 15_500, 300})
		},
		"a chime just after the voice does not move its end": func(s *scene) {
			s.reply(2000, 5000)
			s.tap(voiced(2500, 5500), chime(5600, 5900))
			s.expect(end{state.BySilence, 5900, 50})
			s.because(state.ServerLength)
		},
		"an abrupt first word is the reply's start": func(s *scene) {
			s.reply(2000, 5000)
			s.tap(music(2500, 2900), voiced(3100, 5500))
			s.expect(end{state.BySilence, 5500, 250})
		},
		"a rattle before the reply is not its start": func(s *scene) {
			s.reply(2000, 5000)
			s.tap(music(2100, 2400), voiced(3200, 5100), voiced(5600, 6200))
			s.expect(end{state.BySilence, 6200, 250})
		},
	})
}
