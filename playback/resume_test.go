package playback_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"agentd/playback"
	"agentd/state"
)

func (s *scene) flag(at int, kind state.Kind, on bool) { s.input(at, state.Input{Kind: kind, On: on}) }

func TestNeverDarkWhileItTalks(t *testing.T) {
	timelines(t, map[string]func(*scene){
		"an early false that falls at a pause: the voice resumes speaking": func(s *scene) {
			s.reply(2000, 5250)
			s.tap(sentences(2300, 13_250, 3250, 600))
			s.expect(end{state.BySilence, 5550, 400}, end{state.BySilence, 13_250, 2000})
			s.shows(state.Speaking, 6260, 13_250)
			assert.Equal(s.t, 1, s.engine.Playback().Resumed)
		},
		"and the same source is not believed in the next reply": func(s *scene) {
			s.reply(2000, 5250)
			s.reply(22_000, 25_250)
			s.tap(sentences(2300, 13_250, 3250, 600), sentences(22_300, 33_250, 3250, 600))
			s.expect(end{state.BySilence, 5550, 400}, end{state.BySilence, 13_250, 2000}, end{state.BySilence, 33_250, 2000})
		},
		"the monitors go on recording while it could resume, and no longer": func(s *scene) {
			s.reply(2000, 5000)
			s.tap(voiced(2300, 5300))
			s.check(8200, func() { assert.True(s.t, s.engine.Snapshot().ExpectsSound) })
			s.check(8700, func() { assert.False(s.t, s.engine.Snapshot().ExpectsSound) })
			s.run()
		},
		"also with no listening, or with no false": func(s *scene) {
			s.speaking(2000, true)
			s.speaking(5000, false)
			s.speaking(12_000, true)
			s.flag(15_000, state.SetListening, true)
			s.tap(voiced(2300, 5300), voiced(12_300, 15_300))
			for _, at := range []int{8700, 20_500} {
				s.check(at, func() { assert.False(s.t, s.engine.Snapshot().ExpectsSound) })
			}
			s.run()
		},
		"a voice more than 3 s later is something else": func(s *scene) {
			s.reply(2000, 5000)
			s.tap(voiced(2300, 5300), voiced(8800, 10_000))
			s.expect(end{state.BySilence, 5300, 250})
		},
		"so is one after the next turn has begun": func(s *scene) {
			s.reply(2000, 5000)
			s.flag(6500, state.SetListening, true)
			s.tap(voiced(2300, 5300), voiced(7000, 9000))
			s.expect(end{state.BySilence, 5300, 250})
		},
		"a chime, a click, a murmur or music does not resume it": func(s *scene) {
			s.reply(2000, 5000)
			s.tap(voiced(2300, 5300), chime(5800, 6100), voiced(6300, 6380), voiced(6600, 7200).times(0.02), music(7500, sceneEnd))
			s.expect(end{state.BySilence, 5300, 250})
		},
		"nor does a beep that swells, however briefly it is heard": func(s *scene) {
			s.reply(2000, 5000)
			s.tap(voiced(2300, 5300), tone(6000, 6020).times(0.1), tone(6020, 6060), tone(7000, 7020).times(0.1), tone(7020, 9000))
			s.expect(end{state.BySilence, 5300, 250})
		},
		"a voice that starts abruptly resumes it at its first syllable": func(s *scene) {
			s.reply(2000, 5000)
			s.tap(voiced(2300, 5300), speech(6000, 8000))
			s.expect(end{state.BySilence, 5300, 250}, end{state.BySilence, 8000, 2000})
			assert.Equal(s.t, ms(6210), s.spans[1].from)
		},
		"a queued voice resumes it as it begins to play": func(s *scene) {
			s.reply(2000, 5000)
			s.report(0, playback.Opened, 0)
			s.writes(2300, 5300, 20, 500, voiced(2300, 5300))
			s.report(6000, playback.Levels, 3000, mix(6000, 9000, []sound{voiced(7000, 9000)})...)
			s.expect(end{state.BySilence, 5300, 80}, end{state.BySilence, 9000, 2500})
			assert.InDelta(s.t, ms(7000), s.spans[1].from, float64(ms(20)))
		},
		"a device that is opened again resumes it": func(s *scene) {
			s.reply(2000, 2600)
			s.open(playback.ALSA, 2500, 4500)
			s.open(playback.ALSA, 4800, 5400)
			s.expect(end{state.ByStream, 4500, 1}, end{state.ByStream, 5400, 600})
		},
		"a filler just before the true is not a programme": func(s *scene) {
			s.reply(5000, 7000)
			s.tap(voiced(3000, 4500), voiced(5300, 20_000))
			s.expect(end{state.BySilence, 20_000, 2000})
		},
		"nor is a long one that ended a while before": func(s *scene) {
			s.reply(9000, 9500)
			s.tap(voiced(1000, 7500), voiced(8200, 8500), voiced(8700, 20_000))
			s.expect(end{state.BySilence, 20_000, 2000})
		},
		"nor the reply before": func(s *scene) {
			s.reply(2000, 6000)
			s.reply(6600, 7000)
			s.tap(voiced(2300, 6300), voiced(6700, 20_000))
			s.expect(end{state.BySilence, 6300, 250}, end{state.BySilence, 20_000, 2000})
		},
		"another source's listening changes nothing": func(s *scene) {
			s.speaking(2000, true)
			s.speaking(2300, false)
			s.input(3400, state.Input{Source: "other", Kind: state.SetListening, On: true})
			s.tap(voiced(3600, 9000))
			s.expect(end{state.BySilence, 9000, 2000})
		},
		"a monitor that is lost late in a reply is waited for": func(s *scene) {
			s.reply(2000, 30_000)
			s.ready(playback.ALSA)
			s.levels(playback.Pulse, 1, 2000, 20_000, voiced(2200, 30_200))
			s.observe(20_000, playback.Observation{Monitor: playback.Pulse, Sign: playback.Lost})
			s.expect(end{state.ByNoAudio, 30_200, 3000})
		},
		"a player that plays on after a barge-in": func(s *scene) {
			s.speaking(2000, true)
			s.interrupt(4100)
			s.tap(voiced(2300, 4000), voiced(4500, 6000))
			s.expect(end{state.ByInterrupt, 4100, 120}, end{state.ByInterrupt, 6000, 120})
		},
		"a first sound that comes after it was given up": func(s *scene) {
			s.reply(2000, 2500)
			s.tap(voiced(11_000, 12_000))
			s.expect(end{state.ByNoAudio, 6600, 100}, end{state.BySilence, 12_000, 2000})
			assert.NoError(s.t, s.engine.Deafness())
		},
		"a device that has been slow is waited for": func(s *scene) {
			s.reply(2000, 3000)
			s.reply(22_000, 23_000)
			s.tap(voiced(6000, 7000), voiced(29_000, 30_000))
			s.expect(end{state.BySilence, 7000, 250}, end{state.BySilence, 30_000, 250})
		},
		"a long reply after an early false is not cut": func(s *scene) {
			s.defaultTail()
			s.reply(0, 8300)
			s.tap(sentences(500, 90_000, 2500, 500))
			s.expect(end{state.BySilence, 90_000, 800})
			s.because(state.VoicePauses)
		},
		"nor is one that only its player can vouch for": func(s *scene) {
			s.defaultTail()
			s.reply(0, 8300)
			s.started(500, "")
			s.finished(60_000, "")
			s.expect(end{state.ByPlayer, 60_000, 0})
		},
		"a long pause after three minutes is no end": func(s *scene) {
			s.reply(0, 200_000)
			s.levels(playback.Tap, 1, 0, 210_000, sentences(500, 189_000, 2500, 500), voiced(191_500, 200_500))
			s.expect(end{state.BySilence, 191_000, 20}, end{state.BySilence, 200_500, 250})
			s.shows(state.Thinking, 191_020, 191_500)
		},
		"a true after a lost false is a new reply": func(s *scene) {
			s.flag(0, state.SetSpeaking, true)
			s.flag(6000, state.SetThinking, true)
			s.flag(8000, state.SetThinking, false)
			s.flag(8000, state.SetSpeaking, true)
			s.flag(11_000, state.SetSpeaking, false)
			s.tap(voiced(500, 3000), voiced(9400, 12_400))
			s.expect(end{state.BySilence, 5000, 10}, end{state.BySilence, 12_400, 250})
			s.shows(state.Speaking, 8000, 12_400)
		},
		"four late falses do not make the next pause an end": func(s *scene) {
			var sounds []sound
			for at := 2000; at < 40_000; at += 10_000 {
				s.reply(at, at+3500)
				sounds = append(sounds, voiced(at+200, at+3300))
			}
			s.reply(42_000, 45_500)
			s.tap(append(sounds, voiced(43_200, 45_300), voiced(45_800, 46_300))...)
			s.run()
			s.shows(state.Speaking, 42_000, 46_300)
		},
	})
}

// While agentd is stopped, the sound server keeps its levels, and the timer fires before they are read.
func TestAStoppedDaemonHearsNoSilence(t *testing.T) {
	s := newScene(t, playback.Auto)
	voice := []sound{speech(2500, 5500)}
	s.batch = 3
	s.reply(2000, 2500)
	s.levels(playback.Pulse, s.open(playback.Pulse, always, always), 2000, 3500, voice...)
	s.runUntil(ms(3500))

	s.tick(ms(6400))
	assert.Equal(t, state.Speaking, s.state())
	s.observe(6401, playback.Observation{Monitor: playback.Pulse, Sign: playback.Levels, Stream: 1, Peaks: mix(3500, 6400, []sound{speech(2500, 9000)})})
	s.levels(playback.Pulse, 1, 6400, 12_000, speech(2500, 9000))
	s.expect(end{state.BySilence, 9000, 2050})
}

func TestADaemonThatIsAlwaysHeldUpStillEndsTheReply(t *testing.T) {
	s := newScene(t, playback.Auto)
	s.reply(2000, 5000)
	s.levels(playback.Pulse, 1, 2000, 5300, speech(2300, 5300))
	s.runUntil(ms(5300))
	for at := 6000; at <= 8000; at += 1000 {
		s.tick(ms(at))
	}
	assert.Equal(t, state.Listening, s.state())
}

func TestNeverIdleInMidTurn(t *testing.T) {
	timelines(t, map[string]func(*scene){
		"a tool call is thinking until the voice returns": func(s *scene) {
			s.speaking(200, true)
			s.input(10_500, state.Input{Kind: state.SetSpeaking, Unmeasured: true})
			s.stream(playback.Pulse, 0, always, voiced(700, 2700), voiced(8000, 11_000))
			s.expect(end{state.BySilence, 4700, 10}, end{state.BySilence, 11_000, 700})
			s.shows(state.Thinking, 4710, 8000)
			assert.Equal(s.t, state.MidTurn, s.spans[0].reason)
			assert.Zero(s.t, s.engine.Playback().Resumed)
		},
		"also after one word, with the silence queued ahead": func(s *scene) {
			s.reply(2000, 12_000)
			s.writes(0, 15_000, 20, 500, voiced(2500, 2900), voiced(9000, 12_500))
			s.run()
			s.shows(state.Thinking, 4950, 9000)
		},
		"the exact length comes as the voice returns": func(s *scene) {
			s.speaking(2000, true)
			s.started(9560, "")
			s.input(9560, state.Input{Kind: state.SetSpeaking, Audio: ms(5550)})
			s.finished(12_760, "")
			s.tap(voiced(2100, 4300), voiced(9600, 12_600))
			s.run()
			s.shows(state.Thinking, 6310, 9600)
			s.shows(state.Speaking, 9700, 12_600)
			s.shows(state.Idle, 12_760, sceneEnd)
		},
		"a false that comes just ahead of the rest of the audio": func(s *scene) {
			s.speaking(2000, true)
			s.speaking(9000, false)
			s.tap(voiced(2500, 4000), voiced(9500, 11_000))
			s.run()
			s.shows(state.Thinking, 6010, 9500)
			s.shows(state.Speaking, 9600, 11_000)
		},
		"a false and listening that come with the voice": func(s *scene) {
			s.reply(2000, 9030)
			s.tap(speech(2500, 4000), speech(9000, 11_000))
			s.run()
			s.shows(state.Thinking, 6010, 9210)
			s.shows(state.Speaking, 9210, 11_000)
		},
		"a false with no more audio ends the thinking": func(s *scene) {
			s.speaking(2000, true)
			s.speaking(9000, false)
			s.tap(voiced(2500, 4000))
			s.run()
			s.shows(state.Idle, 10_000, sceneEnd)
		},
		"so does listening, at once": func(s *scene) {
			s.speaking(2000, true)
			s.flag(9000, state.SetListening, true)
			s.tap(voiced(2500, 4000))
			s.run()
			s.shows(state.Listening, 9000, sceneEnd)
		},
		"and a barge-in": func(s *scene) {
			s.speaking(2000, true)
			s.interrupt(9000)
			s.tap(voiced(2500, 4000))
			s.run()
			s.shows(state.Idle, 9250, sceneEnd)
		},
		"a reply of tones goes on after its pause": func(s *scene) {
			s.reply(2000, 9500)
			s.tap(tone(2500, 4000), tone(8000, 10_000))
			s.expect(end{state.BySilence, 6000, 10}, end{state.BySilence, 10_000, 700})
		},
		"a slow word is enough to end the thinking": func(s *scene) {
			s.reply(2000, 12_000)
			s.tap(voiced(2500, 4000), music(8000, 8800), speech(8800, 12_000))
			s.run()
			s.shows(state.Speaking, 9050, 12_000)
		},
		"rattles in the tool call do not hold speaking": func(s *scene) {
			s.reply(2000, 20_000)
			s.tap(voiced(2500, 4000), between(4500, 19_000, func(at int) float64 { return music(0, 300)(at % 1000) }))
			s.run()
			s.shows(state.Thinking, 7000, 20_000)
		},
		"and a lost link": func(s *scene) {
			s.speaking(2000, true)
			s.flag(9000, state.SetLink, false)
			s.tap(voiced(2500, 4000))
			s.run()
			s.shows(state.Offline, 9000, sceneEnd)
		},
		"after 30 s it is idle, but the voice still lights it": func(s *scene) {
			s.reply(2000, 52_000)
			s.tap(voiced(2500, 4000), voiced(50_000, 52_500))
			s.run()
			s.shows(state.Thinking, 6010, 36_000)
			s.shows(state.Idle, 36_010, 50_000)
			s.shows(state.Speaking, 50_100, 52_500)
		},
		"a thinking sound in the tool call is not the voice": func(s *scene) {
			s.reply(2000, 12_000)
			s.tap(voiced(2500, 4000), chime(7000, 7500), voiced(10_000, 12_500))
			s.run()
			s.shows(state.Thinking, 6010, 10_000)
		},
		"a voice that is known to pause for nearly 2 s gets longer": func(s *scene) {
			s.reply(2000, 12_000)
			s.tap(voiced(2500, 4000), voiced(5900, 7000), voiced(9100, 12_500))
			s.expect(end{state.BySilence, 12_500, 250})
		},
	})
}

func TestNeverHeldByWhatIsNotTheReply(t *testing.T) {
	// beat is music whose dips pass for those of speech.
	beat := func(from, to int) sound {
		return between(from, to, func(at int) float64 { return (0.01 + 0.5*float64(at/200%2)) * (0.7 + 0.3*uneven(at)) })
	}
	timelines(t, map[string]func(*scene){
		"a thinking sound that runs into the true": func(s *scene) {
			s.speaking(2600, true)
			s.input(5400, state.Input{Kind: state.SetSpeaking, Unmeasured: true})
			s.levels(playback.Pulse, s.open(playback.Pulse, 0, always), 2000, 9000, tone(2050, 2650), voiced(4200, 6100))
			s.expect(end{state.BySilence, 6100, 700})
		},
		"music whose stream opens just before the confirmation's": func(s *scene) {
			s.reply(2000, 3200)
			s.stream(playback.Pulse, 2100, always, beat(2100, sceneEnd))
			s.stream(playback.Pulse, 2200, 3900, voiced(2200, 3800))
			s.expect(end{state.ByStream, 3900, 1})
		},
		"also if the confirmation's stream stays open": func(s *scene) {
			s.reply(2000, 3600)
			s.stream(playback.Pulse, 2100, always, beat(2100, sceneEnd))
			s.stream(playback.Pulse, always, always, voiced(2200, 3800))
			s.expect(end{state.BySilence, 3800, 250})
		},
		"but a short voice beside the reply does not end it": func(s *scene) {
			s.reply(2000, 4000)
			s.stream(playback.Pulse, 2100, 2700, voiced(2100, 2700))
			s.stream(playback.Pulse, 2200, 9000, voiced(2200, 9000))
			s.stream(playback.Pulse, 3000, 3600, voiced(3000, 3600))
			s.expect(end{state.ByStream, 9000, 1})
		},
		"a programme that starts on a new stream after the confirmation": func(s *scene) {
			s.reply(2000, 3600)
			s.stream(playback.Pulse, 2200, 3800, voiced(2200, 3800))
			s.stream(playback.Pulse, 4500, always, sentences(4500, sceneEnd, 2500, 500))
			s.expect(end{state.ByStream, 3800, 1})
		},
		"a programme that was playing before": func(s *scene) {
			s.defaultTail()
			s.reply(10_000, 12_000)
			s.tap(sentences(0, sceneEnd, 2500, 300))
			s.expect(end{state.ByServer, 12_000, 3000})
			s.because(state.OtherSound)
		},
		"one that never pauses": func(s *scene) {
			s.reply(10_000, 12_000)
			s.tap(voiced(1000, sceneEnd))
			s.expect(end{state.ByServer, 12_000, 3000})
		},
		"a long rattle after the voice is not its last word": func(s *scene) {
			s.reply(2000, 2500)
			s.tap(voiced(2200, 3800), music(4200, 6200))
			s.expect(end{state.BySilence, 3800, 3000})
		},
		"music that follows the voice on its stream": func(s *scene) {
			s.reply(2000, 2500)
			s.tap(voiced(2200, 3800), music(4200, sceneEnd))
			s.expect(end{state.BySilence, 3800, 3000})
		},
		"a tone that follows it, at the next turn": func(s *scene) {
			s.reply(2000, 2500)
			s.flag(4300, state.SetListening, true)
			s.tap(voiced(2200, 3800), tone(4000, 5000))
			s.expect(end{state.BySilence, 4300, 0})
		},
		"a programme that resumed it, at the next turn": func(s *scene) {
			s.reply(2000, 3600)
			s.flag(20_000, state.SetListening, true)
			s.tap(voiced(2200, 3800), sentences(5500, sceneEnd, 2500, 300))
			s.expect(end{state.BySilence, 3800, 250}, end{state.BySilence, 20_000, 0})
		},
		"a programme that opens with the confirmation, and talks faster": func(s *scene) {
			s.reply(2000, 3500)
			s.stream(playback.Pulse, 2100, always, voiced(2100, sceneEnd))
			s.stream(playback.Pulse, 2200, 3900, voiced(2200, 2900), voiced(3100, 3800))
			s.expect(end{state.ByStream, 3900, 1})
		},
		"music after a lost false, once the source listens again": func(s *scene) {
			s.speaking(2000, true)
			s.flag(6000, state.SetListening, true)
			s.tap(music(2200, sceneEnd))
			s.expect(end{state.ByServer, 6000, 3000})
		},
		"a chime long after a reply that never sounded": func(s *scene) {
			s.speaking(2000, true)
			s.reply(40_000, 41_000)
			s.tap(chime(16_500, 16_900), chime(46_000, 46_400))
			s.expect(end{state.ByNoAudio, 16_000, 0}, end{state.ByNoAudio, 44_600, 100})
		},
		"beeps that follow it": func(s *scene) {
			s.reply(2000, 2500)
			s.tap(voiced(2200, 3800), between(4200, sceneEnd, func(at int) float64 { return tone(0, 800)(at % 1000) }))
			s.expect(end{state.BySilence, 3800, 3000})
		},
		"music and no voice at all": func(s *scene) {
			s.defaultTail()
			s.reply(2000, 3000)
			s.tap(music(2200, sceneEnd))
			s.expect(end{state.ByServer, 3200, 3000})
		},
		"never past the start of the next turn": func(s *scene) {
			s.speaking(2000, true)
			s.speaking(3000, false)
			s.flag(4500, state.SetListening, true)
			s.tap(music(2200, sceneEnd))
			s.expect(end{state.BySilence, 4500, 0})
			s.because(state.NextTurn)
		},
		"nor a device that stays open": func(s *scene) {
			s.speaking(2000, true)
			s.speaking(3000, false)
			s.flag(4500, state.SetListening, true)
			s.open(playback.ALSA, 2200, always)
			s.expect(end{state.ByServer, 4500, 0})
			s.because(state.HeldOpen)
		},
		"nor the wait for a sound": func(s *scene) {
			s.speaking(2000, true)
			s.speaking(3000, false)
			s.flag(4500, state.SetListening, true)
			s.tap()
			s.expect(end{state.ByNoAudio, 4500, 0})
		},
		"but listening does not cut a voice": func(s *scene) {
			s.speaking(2000, true)
			s.speaking(3000, false)
			s.flag(4500, state.SetListening, true)
			s.tap(voiced(2200, 9000))
			s.expect(end{state.BySilence, 9000, 2000})
		},
		"a player that fails without a word": func(s *scene) {
			s.speaking(1000, true)
			s.tap()
			s.expect(end{state.ByNoAudio, 1000, 15_000})
			s.because(state.NoSound)
		},
		"or after saying that it started": func(s *scene) {
			s.speaking(1000, true)
			s.started(1200, "")
			s.tap()
			s.expect(end{state.ByNoAudio, 1000, 15_000})
		},
		"but a monitor that the app bypasses does not overrule the player": func(s *scene) {
			s.reply(1000, 20_000)
			s.started(1200, "")
			s.finished(21_000, "")
			s.ready(playback.Pulse)
			s.expect(end{state.ByPlayer, 21_000, 0})
		},
		"a finish that never comes is given up under the default max_tail": func(s *scene) {
			s.defaultTail()
			s.reply(2000, 4000)
			s.started(2500, "")
			s.expect(end{state.ByTimeout, 34_000, 0})
			s.because(state.NoFinish)
		},
	})
}
