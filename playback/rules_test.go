package playback_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"agentd/playback"
	"agentd/state"
)

func TestTheSpeakerEndsSpeaking(t *testing.T) {
	timelines(t, map[string]func(*scene){
		"silence after the false": func(s *scene) {
			s.reply(2000, 5000)
			s.tap(speech(2800, 5800))
			s.expect(end{state.BySilence, 5800, 250})
			assert.Equal(s.t, ms(800), s.spans[0].tail)
		},
		"levels in bursts": func(s *scene) {
			s.batch = 25
			s.reply(2000, 5000)
			s.tap(speech(2800, 5800))
			s.expect(end{state.BySilence, 5800, 500})
		},
		"a quiet reply": func(s *scene) {
			s.reply(2000, 5000)
			s.tap(speech(2800, 5800).times(0.01))
			s.expect(end{state.BySilence, 5800, 300})
		},
		"a steady sound that stops dead": func(s *scene) {
			s.reply(2000, 5000)
			s.tap(music(2800, 5800))
			s.expect(end{state.BySilence, 5800, 250})
		},
		"a voice with trailing silence": func(s *scene) {
			s.reply(2000, 5450)
			s.tap(speech(2800, 5800), noise(5800, 6250).times(0.1))
			s.expect(end{state.BySilence, 5800, 450})
		},
		"a reply from the first frame of a recording": func(s *scene) {
			s.reply(0, 2000)
			s.tap(tone(0, 3000))
			s.expect(end{state.BySilence, 3000, 700})
		},
		"a greeting with no history": func(s *scene) {
			s.reply(2000, 5000)
			s.levels(playback.Pulse, s.open(playback.Pulse, always, always), 2050, 8000, noise(0, 8000), speech(2400, 5400))
			s.expect(end{state.BySilence, 5400, 300})
		},
		"a greeting that is under way when the levels begin": func(s *scene) {
			s.reply(2000, 4500)
			s.levels(playback.Pulse, s.open(playback.Pulse, always, always), 2100, 8000, speech(2020, 5020))
			s.expect(end{state.BySilence, 5020, 700})
		},
		"audio ahead of the true": func(s *scene) {
			s.reply(2000, 5000)
			s.tap(speech(1850, 4850))
			s.expect(end{state.BySilence, 5000, 200})
		},
		"audio well ahead of a late true": func(s *scene) {
			s.reply(2000, 3500)
			s.tap(speech(1200, 4000))
			s.expect(end{state.BySilence, 4000, 1000})
		},
		"a false that overtakes its true": func(s *scene) {
			s.input(4000, state.Input{Kind: state.SetSpeaking, Stamp: 13_000})
			s.input(4050, state.Input{Kind: state.SetSpeaking, On: true, Stamp: 10_000})
			s.tap(tone(2200, 5200))
			s.expect(end{state.BySilence, 5200, 250})
		},
		"a stream that closes": func(s *scene) {
			s.reply(2000, 5000)
			s.stream(playback.Pulse, 2800, 5800, speech(2800, 5800))
			s.expect(end{state.ByStream, 5800, 1})
		},
		"a stream whose levels never come": func(s *scene) {
			s.reply(2000, 3500)
			s.open(playback.Pulse, 2300, 3800)
			s.expect(end{state.ByStream, 3800, 1})
		},
		"a device that drains": func(s *scene) {
			s.reply(2000, 4000)
			s.open(playback.ALSA, 2200, 6000)
			s.expect(end{state.ByStream, 6000, 1})
			assert.InDelta(s.t, ms(2000), s.spans[0].tail, float64(ms(1)))
		},
		"a tap that gets nothing while its player drains": func(s *scene) {
			s.reply(2000, 5000)
			id := s.open(playback.Tap, 2500, 5500)
			s.levels(playback.Tap, id, 2500, 4600, speech(2500, 5500))
			s.batch = 90
			s.levels(playback.Tap, id, 4600, 5500, speech(2500, 5500))
			s.expect(end{state.ByStream, 5500, 1})
		},
		"a stream that closes before the false": func(s *scene) {
			s.reply(2000, 5600)
			s.stream(playback.Pulse, 2100, 5000, speech(2100, 5000))
			s.expect(end{state.ByStream, 5600, 120})
		},
		"a false long after the sound": func(s *scene) {
			s.reply(2000, 6500)
			s.tap(speech(2200, 5000))
			s.expect(end{state.BySilence, 6500, 120})
		},
		"a lost false": func(s *scene) {
			s.speaking(2000, true)
			s.tap(speech(2300, 5000))
			s.expect(end{state.BySilence, 7000, 10})
		},
		"a reply that resumes without its false": func(s *scene) {
			s.reply(2000, 9700)
			s.tap(speech(2300, 4000), speech(8000, 10_000))
			s.expect(end{state.BySilence, 6000, 10}, end{state.BySilence, 10_000, 700})
			assert.Equal(s.t, ms(8210), s.spans[1].from)
		},
		"no audio": func(s *scene) {
			s.reply(2000, 3000)
			s.tap(noise(0, sceneEnd))
			s.expect(end{state.ByNoAudio, 6600, 100})
		},
		"no monitor": func(s *scene) {
			s.reply(2000, 3000)
			s.expect(end{state.ByServer, 3700, 0})
		},
		"sound without end": func(s *scene) {
			s.reply(2000, 3000)
			s.tap(speech(2300, sceneEnd))
			s.expect(end{state.ByTimeout, 3000 + maxTail, 0})
		},
	})
}

func TestBargeIn(t *testing.T) {
	timelines(t, map[string]func(*scene){
		"waits for the sound to stop": func(s *scene) {
			s.speaking(2000, true)
			s.interrupt(4000)
			s.tap(between(0, 4350, speech(2300, 9000)))
			s.expect(end{state.ByInterrupt, 4350, 120})
		},
		"in the tail": func(s *scene) {
			s.reply(2000, 5000)
			s.interrupt(5200)
			s.tap(between(0, 5250, speech(3000, 6000)))
			s.expect(end{state.ByInterrupt, 5250, 120})
		},
		"does not wait out a pause": func(s *scene) {
			s.speaking(2000, true)
			s.interrupt(4200)
			s.tap(speech(2300, 4000))
			s.expect(end{state.ByInterrupt, 4200, 120})
		},
		"before any audio": func(s *scene) {
			s.speaking(2000, true)
			s.interrupt(2100)
			s.input(2100, state.Input{Kind: state.SetListening, On: true})
			s.tap()
			s.expect(end{state.ByInterrupt, 2100, 0})
		},
		"when the levels stop with the sound": func(s *scene) {
			s.speaking(2000, true)
			s.interrupt(4000)
			s.levels(playback.Tap, 1, 0, 4050, speech(2300, 9000))
			s.expect(end{state.ByInterrupt, 4050, 120})
		},
		"when the player is killed": func(s *scene) {
			s.speaking(2000, true)
			s.interrupt(4000)
			s.open(playback.ALSA, 2300, 4200)
			s.expect(end{state.ByInterrupt, 4200, 1})
		},
		"when a device without levels stays open": func(s *scene) {
			s.speaking(2000, true)
			s.interrupt(4000)
			s.open(playback.ALSA, 2300, always)
			s.expect(end{state.ByInterrupt, 5000, 0})
		},
		"when the player reports it": func(s *scene) {
			s.speaking(2000, true)
			s.started(2300, "")
			s.interrupt(4000)
			s.finished(4200, "")
			s.expect(end{state.ByInterrupt, 4200, 0})
		},
		"when the player does not": func(s *scene) {
			s.speaking(2000, true)
			s.started(2300, "")
			s.interrupt(4000)
			s.tap(between(0, 4150, speech(2300, 9000)))
			s.expect(end{state.ByInterrupt, 4150, 120})
		},
	})
}

func TestAPauseIsNotTheEnd(t *testing.T) {
	timelines(t, map[string]func(*scene){
		"a short closing sentence": func(s *scene) {
			s.reply(2000, 6400)
			s.tap(speech(3000, 6000), speech(6900, 7400))
			s.expect(end{state.BySilence, 7400, 250})
		},
		"a short server's false in the pause": func(s *scene) {
			s.reply(2000, 4500)
			s.tap(tone(2300, 4300), tone(4750, 6000))
			s.expect(end{state.BySilence, 6000, 700})
		},
		"unless a first reply's length agrees with it, and then speaking resumes": func(s *scene) {
			s.reply(2000, 4500)
			s.tap(speech(2300, 4300), noise(4850, 5050).times(0.1), speech(5050, 6000))
			s.expect(end{state.BySilence, 4300, 750}, end{state.BySilence, 6000, 2000})
		},
		"a stall in the last word": func(s *scene) {
			s.reply(2000, 5000)
			s.tap(between(0, 5650, speech(2800, 5800)), speech(6100, 6250))
			s.expect(end{state.BySilence, 6250, 250})
		},
		"a stall in the last word of a voice that stops dead": func(s *scene) {
			s.reply(2000, 5000)
			s.tap(between(2800, 5650, clipped), between(6100, 6300, clipped))
			s.expect(end{state.BySilence, 6300, 2000})
		},
		"a server that is well short": func(s *scene) {
			s.reply(2000, 6000)
			s.tap(speech(2300, 6700), speech(7250, 8000))
			s.expect(end{state.BySilence, 8000, 2000})
		},
		"a voice whose fades are trimmed off": func(s *scene) {
			s.reply(2000, 5000)
			s.tap(between(0, 5780, speech(2800, 5800)))
			s.expect(end{state.BySilence, 5780, 250})
		},
		"a server that sends faster than it plays": func(s *scene) {
			s.reply(2000, 2200)
			s.tap(speech(2300, 4000), speech(4600, 6000), speech(6750, 8000))
			s.expect(end{state.BySilence, 8000, 2000})
		},
		"a length that is nonsense": func(s *scene) {
			s.input(2000, state.Input{Kind: state.SetSpeaking, On: true, Stamp: 1})
			s.input(5000, state.Input{Kind: state.SetSpeaking, Stamp: 600_000})
			s.tap(speech(2300, 5300))
			s.expect(end{state.BySilence, 5300, 2000})
		},
		"a reply that starts after its false": func(s *scene) {
			s.reply(2000, 2500)
			s.tap(speech(3600, 4100))
			s.expect(end{state.BySilence, 4100, 250})
		},
		"a beep that starts after its false": func(s *scene) {
			s.reply(2000, 2100)
			s.tap(tone(3000, 3500))
			s.expect(end{state.BySilence, 3500, 700})
		},
		"a pause just where the server ends, on a stream that will close": func(s *scene) {
			s.reply(2000, 4000)
			s.stream(playback.Pulse, 2100, 5500, speech(2100, 4100), speech(4500, 5500))
			s.expect(end{state.ByStream, 5500, 1})
		},
		"a stream for each sentence": func(s *scene) {
			s.reply(2000, 6000)
			for _, sentence := range [][2]int{{3000, 5000}, {5200, 6600}, {6800, 7400}} {
				s.stream(playback.Pulse, sentence[0], sentence[1], speech(sentence[0], sentence[1]))
			}
			s.expect(end{state.ByStream, 7400, 400})
		},
		"a device opened for each sentence": func(s *scene) {
			s.reply(2000, 5000)
			s.open(playback.ALSA, 3000, 5200)
			s.open(playback.ALSA, 5500, 6300)
			s.expect(end{state.ByStream, 6300, 501})
		},
		"a new reply in the tail": func(s *scene) {
			s.reply(2000, 5000)
			s.reply(5300, 7300)
			s.tap(speech(2800, 5800), speech(6100, 8100))
			s.expect(end{state.BySilence, 8100, 700})
		},
		"a short new reply that is slow to start": func(s *scene) {
			s.reply(2000, 5000)
			s.reply(5700, 6100)
			s.tap(speech(2800, 5800), speech(6900, 7300))
			s.expect(end{state.BySilence, 7300, 1300})
		},
		"a new reply on a new stream": func(s *scene) {
			s.reply(2000, 5000)
			s.reply(5300, 5800)
			s.stream(playback.Pulse, 2900, 5900, speech(2900, 5900))
			s.stream(playback.Pulse, 6500, 7000, speech(6500, 7000))
			s.expect(end{state.ByStream, 7000, 1})
		},
	})
}

func TestOtherSoundIsNotTheReply(t *testing.T) {
	timelines(t, map[string]func(*scene){
		"sound alone starts nothing": func(s *scene) {
			s.tap(chime(1000, 1400), speech(2000, 4000))
			s.expect()
		},
		"music on another stream does not hold": func(s *scene) {
			s.reply(3000, 6000)
			s.stream(playback.Pulse, always, always, music(0, sceneEnd))
			s.stream(playback.Pulse, always, always, speech(3500, 6500))
			s.expect(end{state.BySilence, 6500, 250})
		},
		"music on another stream does not end": func(s *scene) {
			s.reply(3000, 3400)
			s.stream(playback.Pulse, always, 3600, music(0, sceneEnd))
			s.stream(playback.Pulse, 4200, 4600, speech(4200, 4600))
			s.expect(end{state.ByStream, 4600, 1})
		},
		"music with no history": func(s *scene) {
			s.reply(3000, 6000)
			s.levels(playback.Pulse, s.open(playback.Pulse, always, always), 3050, 9000, music(0, sceneEnd))
			s.levels(playback.Pulse, s.open(playback.Pulse, always, always), 3050, 9000, tone(3500, 6500))
			s.expect(end{state.BySilence, 6500, 250})
		},
		"music that starts during the reply": func(s *scene) {
			s.reply(2000, 5000)
			s.stream(playback.Pulse, 2500, 5500, speech(2500, 5500))
			s.stream(playback.Pulse, 4000, always, music(4000, sceneEnd))
			s.expect(end{state.ByStream, 5500, 1})
		},
		"music that starts just ahead of the reply": func(s *scene) {
			s.reply(2000, 5000)
			s.stream(playback.Pulse, 2100, always, music(2100, sceneEnd))
			s.stream(playback.Pulse, 2500, 5500, speech(2500, 5500))
			s.expect(end{state.ByStream, 5500, 1})
		},
		"music that hides the reply": func(s *scene) {
			s.reply(4000, 7000)
			s.tap(music(0, sceneEnd), speech(4500, 7500))
			s.expect(end{state.ByServer, 7700, 0})
		},
		"music that began a second before": func(s *scene) {
			s.reply(4000, 7000)
			s.tap(music(3000, sceneEnd), speech(4500, 7500))
			s.expect(end{state.ByServer, 7700, 0})
		},
		"music that the reply is louder than": func(s *scene) {
			s.reply(4000, 7000)
			s.tap(music(0, sceneEnd).times(0.1), speech(4500, 7500))
			s.expect(end{state.BySilence, 7500, 400})
		},
		"music that is paused for the reply": func(s *scene) {
			s.reply(4000, 7000)
			s.tap(music(0, 4100), speech(4600, 7600), music(8200, sceneEnd))
			s.expect(end{state.BySilence, 7600, 250})
		},
		"music that comes back at once": func(s *scene) {
			s.reply(4000, 7000)
			s.tap(music(0, 4100), speech(4600, 7600), music(7600, sceneEnd))
			s.expect(end{state.BySilence, 7600, 3000})
		},
		"a chime before the reply": func(s *scene) {
			s.reply(2000, 2600)
			s.tap(chime(1400, 1800), speech(3200, 3800))
			s.expect(end{state.BySilence, 3800, 250})
		},
		"a reply of nothing but beeps": func(s *scene) {
			s.reply(2000, 4400)
			s.tap(tone(2500, 3500), tone(3900, 4900))
			s.expect(end{state.BySilence, 4900, 650})
		},
		"a chime across the true": func(s *scene) {
			s.reply(2000, 2600)
			s.tap(tone(1400, 2200), speech(3400, 4000))
			s.expect(end{state.BySilence, 4000, 250})
		},
		"a chime after the true": func(s *scene) {
			s.reply(2000, 2700)
			s.tap(chime(2050, 2400), speech(3500, 4200))
			s.expect(end{state.BySilence, 4200, 250})
		},
		"a chime whose stream closes": func(s *scene) {
			s.reply(2000, 2800)
			s.stream(playback.Pulse, 1900, 2300, chime(1900, 2300))
			s.stream(playback.Pulse, 3600, 4400, speech(3600, 4400))
			s.expect(end{state.ByStream, 4400, 1})
		},
		"a chime that closes the device": func(s *scene) {
			s.reply(2000, 2800)
			s.open(playback.ALSA, 1900, 2300)
			s.open(playback.ALSA, 3600, 4400)
			s.expect(end{state.ByStream, 4400, 1})
		},
		"a chime over the tail": func(s *scene) {
			s.reply(2000, 5000)
			s.stream(playback.Pulse, always, always, speech(3000, 6000))
			s.stream(playback.Pulse, 5100, 5400, chime(5100, 5400))
			s.expect(end{state.BySilence, 6000, 250})
		},
		"comfort noise": func(s *scene) {
			s.reply(2000, 5000)
			s.tap(noise(0, sceneEnd).times(3), speech(2800, 5800))
			s.expect(end{state.BySilence, 5800, 300})
		},
		"comfort noise that comes with the reply": func(s *scene) {
			s.reply(2000, 5000)
			s.tap(noise(2800, sceneEnd).times(3), speech(2800, 5800))
			s.expect(end{state.BySilence, 5800, 700})
		},
		"a new stream of nothing but comfort noise": func(s *scene) {
			s.reply(2000, 5000)
			s.stream(playback.Pulse, 2100, always, noise(2100, sceneEnd))
			s.expect(end{state.ByNoAudio, 8000, 0})
		},
		"a device held open since before the turn": func(s *scene) {
			s.reply(2000, 5000)
			s.open(playback.ALSA, always, always)
			s.expect(end{state.ByServer, 5700, 0})
		},
		"a device that a sound server holds open after the reply": func(s *scene) {
			s.reply(2000, 5000)
			s.open(playback.ALSA, 2480, 10_500)
			s.stream(playback.Pulse, 2500, 5500, speech(2500, 5500))
			s.expect(end{state.ByStream, 5500, 1})
		},
		"the last reply, just ended": func(s *scene) {
			s.reply(2000, 5000)
			s.reply(5900, 6400)
			s.tap(speech(2500, 5500), speech(6800, 7300))
			s.expect(end{state.BySilence, 5500, 250}, end{state.BySilence, 7300, 250})
		},
	})
}

func TestNothingSticks(t *testing.T) {
	timelines(t, map[string]func(*scene){
		"a lost link lets the reply finish": func(s *scene) {
			s.speaking(2000, true)
			s.input(3000, state.Input{Kind: state.SetLink})
			s.tap(speech(2300, 3500), speech(4000, 5000))
			s.expect(end{state.BySilence, 5000, 2000})
			assert.Equal(s.t, state.Offline, s.state())
		},
		"levels that stop": func(s *scene) {
			s.reply(2000, 5000)
			s.levels(playback.Tap, 1, 0, 5200, speech(2500, 5500))
			s.expect(end{state.BySilence, 5200, 2000})
		},
		"levels that stop, and a lost false": func(s *scene) {
			s.speaking(2000, true)
			s.levels(playback.Pulse, 1, 0, 4000, speech(2500, 5500))
			s.expect(end{state.BySilence, 6000, 300})
		},
		"a closed stream and a lost false": func(s *scene) {
			s.speaking(2000, true)
			s.open(playback.ALSA, 2300, 5000)
			s.expect(end{state.BySilence, 7000, 1})
		},
		"no audio and a lost false": func(s *scene) {
			s.speaking(2000, true)
			s.ready(playback.Pulse)
			s.expect(end{state.ByNoAudio, 16_000, 0})
		},
	})
}
