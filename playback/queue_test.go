package playback_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"agentd/playback"
	"agentd/state"
)

// report is one of the ALSA plugin's lines, which are all timed.
func (s *scene) report(at int, sign playback.Sign, ahead int, peaks ...float32) {
	s.observe(at, playback.Observation{Monitor: playback.Tap, Sign: sign, Stream: 1, Timed: true, Ahead: ms(ahead), Peaks: peaks})
}

// writes is an app that writes what plays from one time to another, a period at a time, with so much queued.
func (s *scene) writes(from, to, period, queued int, sounds ...sound) {
	for end := from + period; end < to+period; end += period {
		at := max(from, min(end, to)-queued)
		s.report(at, playback.Levels, min(end, to)-at, mix(end-period, min(end, to), sounds)...)
	}
}

func TestQueuedSoundEndsWhenItDoesOnASoundServer(t *testing.T) {
	apps := map[string]func(*scene, sound){
		"keeps its buffer full": func(s *scene, voice sound) { s.writes(0, 20_000, 120, 500, voice) },
		"keeps 80 ms queued":    func(s *scene, voice sound) { s.writes(0, 20_000, 20, 80, voice) },
		"stops writing":         func(s *scene, voice sound) { s.writes(5500, 8500, 20, 500, voice) },
		"writes it all at once": func(s *scene, voice sound) { s.writes(5500, 8500, 3000, 3000, voice) },
	}
	for name, app := range apps {
		for _, falseAt := range []int{7000, 8000, 8400} {
			t.Run(fmt.Sprint(name, " with a false at ", falseAt), func(t *testing.T) {
				voice := speech(5500, 8500)
				server := newScene(t, playback.Auto)
				server.batch = 3
				server.reply(5000, falseAt)
				server.stream(playback.Pulse, always, always, voice)
				server.run()

				s := newScene(t, playback.Auto)
				s.reply(5000, falseAt)
				s.report(0, playback.Opened, 0)
				app(s, voice)
				s.expect(end{state.BySilence, 8500, int(server.spans[0].to.Milliseconds()) + 30 - 8500})
			})
		}
	}
}

func TestQueuedSound(t *testing.T) {
	timelines(t, map[string]func(*scene){
		"an app that drains": func(s *scene) {
			s.reply(2000, 5000)
			s.report(2500, playback.Opened, 0)
			s.writes(2500, 5500, 120, 500, speech(2500, 5500))
			s.report(5500, playback.Closed, 0)
			s.expect(end{state.ByStream, 5500, 0})
		},
		"a drop ends the reply, however much the server promised": func(s *scene) {
			s.reply(2000, 4000)
			s.report(3000, playback.Opened, 0)
			s.writes(3000, 4700, 20, 500, speech(3000, 6000))
			s.report(4200, playback.Closed, 0)
			s.expect(end{state.ByStream, 4200, 60})
		},
		"also before the false, and when the app goes on with silence": func(s *scene) {
			s.reply(2000, 9000)
			s.report(2500, playback.Opened, 0)
			s.writes(2500, 4280, 20, 80, speech(2500, 9000))
			s.report(4200, playback.Closed, 0)
			s.report(4205, playback.Opened, 0)
			s.expect(end{state.BySilence, 4200, 120})
		},
		"a drop that is only a seek": func(s *scene) {
			s.reply(2000, 6000)
			s.report(2500, playback.Opened, 0)
			s.writes(2500, 4700, 20, 500, speech(2500, 9000))
			s.report(4200, playback.Closed, 0)
			s.report(4220, playback.Opened, 0)
			s.writes(4220, 6500, 20, 500, speech(4220, 6500))
			s.report(6500, playback.Closed, 0)
			s.expect(end{state.ByStream, 6500, 250})
		},
		"a chime that is dropped for the reply": func(s *scene) {
			s.reply(2000, 6000)
			s.report(2000, playback.Opened, 0)
			s.writes(2000, 2700, 20, 500, tone(2000, 3000))
			s.report(2200, playback.Closed, 0)
			s.report(2600, playback.Opened, 0)
			s.writes(2600, 6600, 20, 500, speech(2600, 6600))
			s.report(6600, playback.Closed, 0)
			s.expect(end{state.ByStream, 6600, 0})
		},
		"a barge-in that rewinds": func(s *scene) {
			s.reply(2000, 4000)
			s.report(0, playback.Opened, 0)
			s.writes(0, 4500, 20, 500, speech(2500, 9000))
			s.interrupt(4000)
			s.report(4001, playback.Rewound, 20)
			s.expect(end{state.ByInterrupt, 4020, 170})
		},
		"a device that opens and writes nothing has not begun the reply": func(s *scene) {
			s.reply(2000, 3000)
			s.report(2100, playback.Opened, 0)
			s.expect(end{state.ByNoAudio, 6600, 100})
		},
		"an underrun in mid-word": func(s *scene) {
			s.reply(2000, 5000)
			s.report(0, playback.Opened, 0)
			s.writes(2500, 5150, 20, 80, speech(2500, 5500))
			s.writes(5450, 5800, 20, 80, speech(2800, 5800))
			s.expect(end{state.BySilence, 5800, 700})
		},
		"a pause is no end while the next sentence is queued": func(s *scene) {
			s.reply(2000, 5000)
			s.report(0, playback.Opened, 0)
			s.writes(2500, 12_000, 20, 500, speech(2500, 5500), speech(6000, 8000))
			s.expect(end{state.BySilence, 8000, 2000})
		},
		"but noise in the queue is no sentence": func(s *scene) {
			s.reply(5000, 8000)
			s.report(0, playback.Opened, 0)
			s.writes(0, 40_000, 20, 500, speech(5500, 8500), noise(0, 40_000))
			s.expect(end{state.BySilence, 8500, 300})
		},
		"an app that stops writing and closes a moment later is not waited for next time": func(s *scene) {
			for _, at := range []int{2000, 12_000} {
				s.reply(at, at+3000)
				s.report(at+500, playback.Opened, 0)
				s.writes(at+500, at+3500, 20, 500, speech(at+500, at+3500))
				s.report(at+4500, playback.Closed, 0)
			}
			s.expect(end{state.BySilence, 5500, 650}, end{state.BySilence, 15_500, 250})
		},
		"a reply that was under way at its true, as after a restart, is not music": func(s *scene) {
			s.reply(6000, 8000)
			s.report(0, playback.Opened, 0)
			s.writes(0, 15_000, 20, 500, speech(5000, 11_000))
			s.expect(end{state.BySilence, 11_000, 2000})
		},
		"silence that is reported late is not counted twice": func(s *scene) {
			s.speaking(2000, true)
			s.report(0, playback.Opened, 0)
			s.writes(2500, 5500, 20, 80, speech(2500, 5500))
			s.report(5900, playback.Levels, 0, mix(5500, 5900, nil)...)
			s.expect(end{state.BySilence, 7500, 60})
		},
		"music that is only reported once the reply has begun": func(s *scene) {
			s.report(0, playback.Opened, 0)
			s.reply(10_000, 13_000)
			s.report(10_005, playback.Levels, 495, mix(4500, 10_500, []sound{music(0, sceneEnd)})...)
			s.writes(10_500, 60_000, 100, 500, music(0, sceneEnd))
			s.expect(end{state.ByServer, 13_700, 0})
		},
	})
}

// While agentd is held up, its timer and the levels that came meanwhile are both due, and the timer may be seen first.
func TestTimeInWhichAgentdDidNotRunIsNotSilence(t *testing.T) {
	s := newScene(t, playback.Auto)
	voice := []sound{speech(2500, 7000)}
	s.reply(2000, 4000)
	s.report(0, playback.Opened, 0)
	s.writes(0, 4580, 20, 80, voice...)
	s.runUntil(ms(4500))

	s.tick(ms(6500))
	require.Equal(t, state.Speaking, s.state())
	for from := 4580; from < 6580; from += 20 {
		s.report(6501, playback.Levels, 80, mix(from, from+20, voice)...)
	}
	s.writes(6580, 9000, 20, 80, voice...)
	s.expect(end{state.BySilence, 7000, 2000})
}

func TestADeviceThatIsAlwaysLateStillHearsSilence(t *testing.T) {
	s := newScene(t, playback.Auto)
	s.reply(2000, 4500)
	s.report(0, playback.Opened, 0)
	s.writes(2500, 5000, 20, 500, speech(2500, 5000))
	s.runUntil(ms(4600))
	for at := 4700; at <= 6000; at += 100 {
		s.tick(ms(at))
	}
	s.expect(end{state.BySilence, 5000, 800})
}

func TestLevelIsOneLEDFrameAheadOfTheSpeakerAndDoesNotFollowTheApp(t *testing.T) {
	s := newScene(t, playback.Auto)
	s.reply(2000, 5000)
	s.report(0, playback.Opened, 0)
	s.writes(2000, 6000, 20, 500, speech(2500, 3500).times(0.1), speech(3500, 5500))
	s.check(3455, func() { assert.InDelta(t, 0.06, s.readLevel(), 0.005) })
	s.check(3485, func() { assert.Greater(t, s.readLevel(), float32(0.2)) })
	s.run()
}

func TestAnIdleTimedStreamSetsNoDeadline(t *testing.T) {
	s := newScene(t, playback.Auto)
	s.report(0, playback.Opened, 0)
	s.writes(0, 1000, 20, 500, music(0, 1000))
	s.runUntil(time.Second)
	assert.Equal(t, state.Never, s.engine.Snapshot().Deadline)
}
