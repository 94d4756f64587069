package playback_test

import (
	"fmt"
	"testing"

	"agentd/playback"
	"agentd/state"
)

func TestPlayerReports(t *testing.T) {
	timelines(t, map[string]func(*scene){
		"end the reply at once": func(s *scene) {
			s.reply(2000, 5000)
			s.started(2500, "")
			s.finished(5800, "")
			s.expect(end{state.ByPlayer, 5800, 0})
		},
		"need no false": func(s *scene) {
			s.speaking(2000, true)
			s.started(2100, "a")
			s.finished(2400, "a")
			s.expect(end{state.ByPlayer, 2400, 0})
		},
		"outrank silence": func(s *scene) {
			s.reply(2000, 5000)
			s.started(2500, "")
			s.finished(6500, "")
			s.tap(speech(2500, 5500))
			s.expect(end{state.ByPlayer, 6500, 0})
		},
		"a finish with no start": func(s *scene) {
			s.reply(2000, 5000)
			s.finished(5400, "a")
			s.tap(speech(2500, 5500))
			s.expect(end{state.ByPlayer, 5400, 0})
		},
		"an app that reports only ends is waited for from then on": func(s *scene) {
			s.reply(2000, 5000)
			s.finished(5900, "")
			s.reply(12_000, 15_000)
			s.finished(16_600, "")
			s.expect(end{state.ByServer, 5700, 0}, end{state.ByPlayer, 16_600, 0})
		},
		"a start after the false": func(s *scene) {
			s.reply(2000, 5000)
			s.started(2500, "")
			s.finished(5500, "")
			s.reply(12_000, 12_400)
			s.started(13_000, "")
			s.finished(13_400, "")
			s.expect(end{state.ByPlayer, 5500, 0}, end{state.ByPlayer, 13_400, 0})
		},
		"a start just before the true": func(s *scene) {
			s.started(1800, "")
			s.reply(2000, 4000)
			s.finished(4800, "")
			s.expect(end{state.ByPlayer, 4800, 0})
		},
		"a chime just before the true": func(s *scene) {
			s.started(1800, "")
			s.reply(2000, 5000)
			s.finished(2200, "")
			s.started(2600, "")
			s.finished(5600, "")
			s.expect(end{state.ByPlayer, 5600, 0})
		},
		"an earlier sound's finish, by id": func(s *scene) {
			s.started(500, "music")
			s.reply(2000, 5000)
			s.started(2500, "reply")
			s.finished(5200, "music")
			s.finished(5300, "stranger")
			s.finished(5500, "reply")
			s.expect(end{state.ByPlayer, 5500, 0})
		},
		"an earlier sound's finish, without ids": func(s *scene) {
			s.started(1000, "")
			s.reply(2000, 5000)
			s.started(2300, "")
			s.finished(2500, "")
			s.finished(5300, "")
			s.expect(end{state.ByPlayer, 5300, 0})
		},
		"an earlier sound's finish, with no start at all": func(s *scene) {
			s.reply(2000, 5000)
			s.finished(2600, "")
			s.tap(speech(2800, 5800))
			s.expect(end{state.BySilence, 5800, 250})
		},
		"an earlier sound's lost finish": func(s *scene) {
			s.started(500, "")
			s.reply(2000, 5000)
			s.started(2300, "")
			s.finished(5300, "")
			s.expect(end{state.ByPlayer, 5300, 0})
		},
		"the last reply's finish, repeated": func(s *scene) {
			s.reply(2000, 3000)
			s.started(2300, "a")
			s.finished(3300, "a")
			s.reply(4000, 5000)
			s.finished(4600, "a")
			s.started(4700, "b")
			s.finished(5700, "b")
			s.expect(end{state.ByPlayer, 3300, 0}, end{state.ByPlayer, 5700, 0})
		},
		"the last reply's finish, in a continuation": func(s *scene) {
			s.reply(2000, 5000)
			s.started(2800, "")
			s.reply(5300, 7300)
			s.finished(5800, "")
			s.started(6100, "")
			s.finished(8100, "")
			s.expect(end{state.ByPlayer, 8100, 0})
		},
		"one sound for a reply and its continuation": func(s *scene) {
			s.reply(2000, 5000)
			s.started(2800, "")
			s.reply(5300, 7300)
			s.finished(7800, "")
			s.expect(end{state.ByPlayer, 7800, 0})
		},
		"a chime over the reply": func(s *scene) {
			s.reply(2000, 5000)
			s.started(2500, "reply")
			s.started(3000, "chime")
			s.finished(3400, "chime")
			s.finished(5500, "reply")
			s.expect(end{state.ByPlayer, 5500, 0})
		},
		"a finish that never comes": func(s *scene) {
			s.reply(2000, 5000)
			s.started(2500, "")
			s.tap(speech(2500, 5500))
			s.expect(end{state.BySilence, 7500, 10})
		},
		"a finish that never comes, and no monitor": func(s *scene) {
			s.reply(2000, 5000)
			s.started(2500, "")
			s.expect(end{state.ByTimeout, 5000 + maxTail, 0})
		},
		"a start with the true is the reply's, however short": func(s *scene) {
			s.started(1980, "")
			s.reply(2000, 5000)
			s.finished(2500, "")
			s.expect(end{state.ByPlayer, 2500, 0})
		},
		"one just before it is, once it has fitted the length": func(s *scene) {
			s.started(1800, "")
			s.reply(2000, 2500)
			s.finished(2700, "")
			s.expect(end{state.ByPlayer, 2700, 0})
		},
		"or outlasted any chime": func(s *scene) {
			s.started(1800, "")
			s.speaking(2000, true)
			s.finished(4000, "")
			s.expect(end{state.ByPlayer, 4000, 0})
		},
		"a start in the last reply's resume window": func(s *scene) {
			s.reply(2000, 3000)
			s.started(4980, "")
			s.reply(5000, 6000)
			s.finished(9000, "")
			s.tap(voiced(2200, 3200), voiced(5000, 6000), voiced(7500, 8900))
			s.expect(end{state.BySilence, 3200, 250}, end{state.ByPlayer, 9000, 0})
		},
		"a start with an id and a finish without": func(s *scene) {
			s.reply(2000, 5000)
			s.started(2500, "a")
			s.finished(5500, "")
			s.expect(end{state.ByPlayer, 5500, 0})
		},
		"and the other way round": func(s *scene) {
			s.reply(2000, 5000)
			s.started(2500, "")
			s.finished(5500, "a")
			s.expect(end{state.ByPlayer, 5500, 0})
		},
		"a repeated start needs one finish": func(s *scene) {
			s.speaking(2000, true)
			s.started(2500, "")
			s.started(2600, "")
			s.finished(5500, "")
			s.expect(end{state.ByPlayer, 5500, 0})
		},
		"the reply's finish, with a chime over it still playing": func(s *scene) {
			s.reply(2000, 5000)
			s.started(2500, "reply")
			s.started(5400, "chime")
			s.finished(5500, "reply")
			s.expect(end{state.ByPlayer, 5500, 0})
		},
		"a finish just after the true is an earlier sound's": func(s *scene) {
			s.reply(2000, 5000)
			s.finished(2100, "")
			s.expect(end{state.ByServer, 5700, 0})
		},
		"a lost finish does not swallow the next reply's": func(s *scene) {
			s.reply(2000, 3000)
			s.started(2200, "")
			s.speaking(50_000, true)
			s.started(50_200, "")
			s.finished(52_000, "")
			s.expect(end{state.ByTimeout, 33_000, 0}, end{state.ByPlayer, 52_000, 0})
		},
		"a barge-in with no finish and no monitor": func(s *scene) {
			s.speaking(2000, true)
			s.started(2300, "")
			s.interrupt(4000)
			s.expect(end{state.ByInterrupt, 5000, 0})
		},
		"nor with a monitor that hears nothing": func(s *scene) {
			s.speaking(2000, true)
			s.started(2300, "")
			s.interrupt(4000)
			s.tap()
			s.expect(end{state.ByInterrupt, 5000, 0})
		},
		"a monitor that hears only a chime does not overrule the player": func(s *scene) {
			s.reply(2000, 8000)
			s.started(2300, "")
			s.finished(9000, "")
			s.tap(chime(2000, 2200))
			s.expect(end{state.ByPlayer, 9000, 0})
		},
		"nor does one that hears only a programme": func(s *scene) {
			s.reply(10_000, 11_000)
			s.started(10_300, "")
			s.finished(19_000, "")
			s.stream(playback.Pulse, always, always, sentences(0, 12_000, 2500, 300))
			s.expect(end{state.ByPlayer, 19_000, 0})
		},
		"nor a device that stays open": func(s *scene) {
			s.reply(2000, 3000)
			s.started(2300, "")
			s.finished(9000, "")
			s.open(playback.ALSA, 2300, always)
			s.expect(end{state.ByPlayer, 9000, 0})
		},
		"nor an exact length with more to come": func(s *scene) {
			s.exact(2000, 2300, 3400)
			s.started(2300, "")
			s.finished(6000, "")
			s.tap(voiced(2500, 5500), voiced(5650, 5990))
			s.expect(end{state.ByPlayer, 6000, 0})
		},
		"nor a stream that closes a moment before the report": func(s *scene) {
			s.exact(2000, 2300, 3000)
			s.started(2300, "")
			s.finished(5520, "")
			s.stream(playback.Pulse, 2500, 5500, voiced(2500, 5500))
			s.expect(end{state.ByPlayer, 5520, 0})
		},
		"a player that fails after a good reply, twice": func(s *scene) {
			s.reply(2000, 3000)
			s.started(2200, "")
			s.finished(3300, "")
			s.stream(playback.Pulse, 2200, 3400, voiced(2200, 3200))
			s.speaking(10_000, true)
			s.speaking(40_000, true)
			s.started(40_200, "")
			s.expect(end{state.ByPlayer, 3300, 0}, end{state.ByNoAudio, 24_000, 0}, end{state.ByNoAudio, 54_000, 0})
		},
		"a finish in the resume window is no end, and does not count against the next": func(s *scene) {
			s.exact(2000, 2300, 3000)
			s.started(2300, "")
			s.finished(5800, "")
			s.finished(9000, "")
			s.tap(voiced(2500, 5500), voiced(6000, 8900))
			s.expect(end{state.BySilence, 5500, 150}, end{state.ByPlayer, 9000, 0})
		},
		"a sound that a deadline cut is not the next reply's": func(s *scene) {
			s.reply(2000, 6000)
			s.started(2200, "lost")
			s.reply(50_000, 51_000)
			s.expect(end{state.ByTimeout, 36_000, 0}, end{state.ByNoAudio, 54_000, 700})
		},
		"an id that is used again": func(s *scene) {
			s.started(500, "tts")
			s.speaking(2000, true)
			s.started(2200, "tts")
			s.finished(4000, "tts")
			s.expect(end{state.ByPlayer, 4000, 0})
		},
		"a sound that has finished before the true": func(s *scene) {
			s.started(1960, "chime")
			s.finished(1990, "chime")
			s.reply(2000, 3000)
			s.reply(12_000, 13_000)
			s.expect(end{state.ByServer, 3700, 0}, end{state.ByServer, 13_700, 0})
		},
		"lost finishes do not pile up": func(s *scene) {
			s.started(100, "")
			s.reply(2000, 3000)
			s.interrupt(2500)
			s.speaking(12_000, true)
			s.started(12_200, "")
			s.finished(12_400, "")
			s.expect(end{state.ByInterrupt, 2500, 250}, end{state.ByPlayer, 12_400, 0})
		},
		"only the latest sounds are remembered": func(s *scene) {
			s.speaking(2000, true)
			for i := range 17 {
				s.started(2200+i, fmt.Sprint(i))
				if i > 0 {
					s.finished(3000+i, fmt.Sprint(i))
				}
			}
			s.expect(end{state.ByPlayer, 3016, 0})
		},
		"a player that is unsure of one sound": func(s *scene) {
			s.reply(2000, 5000)
			s.started(2500, "a")
			s.input(2600, state.Input{Kind: state.PlayerUnsure, Sound: "a"})
			s.reply(12_000, 15_000)
			s.expect(end{state.ByServer, 5700, 0}, end{state.ByServer, 15_700, 0})
		},
		"or of all": func(s *scene) {
			s.reply(2000, 5000)
			s.started(2500, "a")
			s.input(2600, state.Input{Kind: state.PlayerUnsure})
			s.expect(end{state.ByServer, 5700, 0})
		},
		"a player that is unsure": func(s *scene) {
			s.reply(2000, 5000)
			s.started(2500, "")
			s.input(2600, state.Input{Kind: state.PlayerUnsure})
			s.tap(speech(2500, 5500))
			s.expect(end{state.BySilence, 5500, 250})
		},
	})
}

func TestChoiceOfMonitor(t *testing.T) {
	for choice, want := range map[playback.Monitor]end{
		playback.Auto:   {state.ByStream, 5500, 1},
		playback.Pulse:  {state.ByStream, 5500, 1},
		playback.Tap:    {state.BySilence, 5600, 250},
		playback.ALSA:   {state.ByStream, 6500, 1},
		playback.Player: {state.ByNoAudio, 8000, 0},
		playback.None:   {state.ByServer, 5000, 0},
	} {
		t.Run(string(choice), func(t *testing.T) {
			play := func() *scene {
				s := newScene(t, choice)
				s.reply(2000, 5000)
				s.stream(playback.Pulse, 2500, 5500, speech(2500, 5500))
				s.tap(speech(2600, 5600))
				s.open(playback.ALSA, 2500, 6500)
				return s
			}
			play().expect(want)

			reported := play()
			reported.started(2500, "")
			reported.finished(5300, "")
			if choice != playback.None {
				want = end{state.ByPlayer, 5300, 0}
			}
			reported.expect(want)
		})
	}
}
