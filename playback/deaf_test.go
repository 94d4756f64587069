package playback_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"agentd/playback"
	"agentd/protocol/problem"
	"agentd/state"
)

func (s *scene) deafnessAt(at int, want error) {
	s.check(at, func() { assert.Equal(s.t, want, s.engine.Deafness(), "at %d ms", at) })
}

func TestAReplyThatNothingCanHear(t *testing.T) {
	timelines(t, map[string]func(*scene){
		"ends a blind tail after the false, and says so until a monitor comes": func(s *scene) {
			s.reply(2000, 5000)
			s.deafnessAt(5701, problem.ReplyUnheard)
			s.observe(9000, playback.Observation{Monitor: playback.Pulse, Sign: playback.Ready})
			s.deafnessAt(9001, nil)
			s.expect(end{state.ByServer, 5700, 0})
		},
		"the tail is a setting": func(s *scene) {
			s.settings.BlindTail = ms(1500)
			s.engine.Configure(s.settings)
			s.reply(2000, 5000)
			s.expect(end{state.ByServer, 6500, 0})
		},
		"a barge-in cuts the tail": func(s *scene) {
			s.reply(2000, 5000)
			s.interrupt(5100)
			s.expect(end{state.ByInterrupt, 5100, 250})
		},
		"a card that is held open is named, until a reply is heard": func(s *scene) {
			s.open(playback.ALSA, always, always)
			s.reply(2000, 5000)
			s.deafnessAt(5701, problem.CardHeld)
			s.reply(12_000, 15_000)
			s.started(12_300, "")
			s.finished(15_400, "")
			s.deafnessAt(15_401, nil)
			s.expect(end{state.ByServer, 5700, 0}, end{state.ByPlayer, 15_400, 0})
		},
		"a monitor that has never heard anything is not given three tries": func(s *scene) {
			s.ready(playback.ALSA)
			s.reply(2000, 5000)
			s.deafnessAt(8001, problem.ReplyUnheard)
			s.expect(end{state.ByNoAudio, 8000, 0})
		},
		"nor is one that has heard only setup's sentence": func(s *scene) {
			s.reply(2000, 5000)
			s.stream(playback.Tap, 2500, 5500, speech(2500, 5500))
			s.reply(12_000, 15_000)
			s.deafnessAt(18_001, problem.ReplyUnheard)
			s.expect(end{state.ByStream, 5500, 1}, end{state.ByNoAudio, 18_000, 0})
		},
		"one reply without sound is no deafness": func(s *scene) {
			for _, at := range []int{2000, 12_000} {
				s.reply(at, at+3000)
				s.stream(playback.Pulse, at+500, at+3500, speech(at+500, at+3500))
			}
			s.reply(22_000, 25_000)
			s.deafnessAt(28_001, nil)
			s.expect(end{state.ByStream, 5500, 1}, end{state.ByStream, 15_500, 1}, end{state.ByNoAudio, 28_000, 0})
		},
		"nor a sound that was playing just before it": func(s *scene) {
			s.tap(music(1500, 3500))
			s.reply(2000, 2500)
			s.expect(end{state.ByServer, 3200, 0})
		},
		"nor music that an earlier voice spoke over": func(s *scene) {
			s.tap(music(0, sceneEnd).times(0.1), voiced(4000, 5000))
			s.reply(9000, 11_000)
			s.expect(end{state.ByServer, 11_700, 0})
		},
		"nor is music over the reply": func(s *scene) {
			s.tap(music(0, sceneEnd))
			s.reply(5000, 7000)
			s.deafnessAt(7701, nil)
			s.expect(end{state.ByServer, 7700, 0})
		},
	})
	t.Run("a named monitor has no blind tail", func(t *testing.T) {
		s := newScene(t, playback.None)
		s.reply(2000, 5000)
		s.deafnessAt(5701, nil)
		s.expect(end{state.ByServer, 5000, 0})
	})
}

func TestAStreamWithoutLevelsThatStaysOpen(t *testing.T) {
	timelines(t, map[string]func(*scene){
		"opened at the greeting, it holds speaking for under 3 s past the voice": func(s *scene) {
			s.reply(2000, 4000)
			s.open(playback.ALSA, 2300, always)
			s.deafnessAt(7400, problem.CardHeld)
			s.expect(end{state.ByServer, 4300, 3000})
		},
		"a sound played while setting up earns it no trust": func(s *scene) {
			s.reply(2000, 4000)
			s.open(playback.ALSA, 2300, 4300)
			s.reply(12_000, 14_000)
			s.open(playback.ALSA, 12_300, always)
			s.expect(end{state.ByStream, 4300, 1}, end{state.ByServer, 14_300, 3000})
		},
		"a player that closes with each reply is waited for, until it does not": func(s *scene) {
			for _, at := range []int{2000, 12_000} {
				s.reply(at, at+2000)
				s.open(playback.ALSA, at+300, at+2300)
			}
			s.reply(22_000, 23_000)
			s.open(playback.ALSA, 22_300, 35_000)
			s.reply(40_000, 42_000)
			s.open(playback.ALSA, 40_300, 80_000)
			s.reply(90_000, 92_000)
			s.open(playback.ALSA, 90_300, always)
			s.expect(end{state.ByStream, 4300, 1}, end{state.ByStream, 14_300, 1}, end{state.ByStream, 35_000, 1},
				end{state.ByTimeout, 42_000 + maxTail, 0}, end{state.ByServer, 92_300, 3000})
		},
	})
}

func TestACardThatOpensAfterAReplyWithSilenceOnTheTap(t *testing.T) {
	trusted := func(s *scene) {
		for _, at := range []int{2000, 12_000, 22_000} {
			s.reply(at, at+2000)
			s.open(playback.ALSA, at+300, at+2300)
		}
		s.open(playback.ALSA, 25_500, always)
	}
	// The tap times its levels, and sends none for silence.
	openTap := func(s *scene, at int) {
		s.observe(at, playback.Observation{Monitor: playback.Tap, Sign: playback.Opened, Stream: 1, Timed: true})
	}
	ends := []end{{state.ByStream, 4300, 1}, {state.ByStream, 14_300, 1}, {state.ByStream, 24_300, 1}}
	timelines(t, map[string]func(*scene){
		"does not resume it": func(s *scene) {
			trusted(s)
			openTap(s, 25_450)
			s.expect(ends...)
		},
		"resumes it only until a late tap reports": func(s *scene) {
			trusted(s)
			openTap(s, 25_600)
			s.expect(append(ends, end{state.ByStream, 25_600, 50})...)
		},
		"resumes it once the tap hears the voice": func(s *scene) {
			trusted(s)
			openTap(s, 25_450)
			s.levels(playback.Tap, 1, 26_000, 28_000, speech(26_000, 28_000))
			s.run()
			s.shows(state.Listening, 24_500, 26_000)
			s.shows(state.Speaking, 26_600, 28_000)
		},
	})
}
