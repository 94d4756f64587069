package playback_test

import (
	"testing"

	"agentd/state"
)

func TestAPlayerThatReportsEachSentence(t *testing.T) {
	threeSentences := func(s *scene, from int) {
		for at := from; at < from+6000; at += 2200 {
			s.started(at, "")
			s.finished(at+2000, "")
		}
	}
	timelines(t, map[string]func(*scene){
		"resumes the reply once, and is then waited for": func(s *scene) {
			s.reply(2000, 8000)
			threeSentences(s, 2300)
			s.reply(20_000, 26_000)
			threeSentences(s, 20_300)
			s.expect(end{state.ByPlayer, 4300, 0}, end{state.ByPlayer, 8700, 0}, end{state.ByPlayer, 26_700, 0})
		},
		"with an exact length and a monitor": func(s *scene) {
			s.exact(2000, 2200, 6000)
			threeSentences(s, 2300)
			s.tap(voiced(2300, 4300), voiced(4500, 6500), voiced(6700, 8700))
			s.expect(end{state.ByPlayer, 4300, 0}, end{state.ByPlayer, 8700, 0})
		},
		"a chime after the whole reply does not resume it, although the estimate is padded": func(s *scene) {
			s.reply(2000, 5800)
			s.started(2900, "reply")
			s.finished(5900, "reply")
			s.started(6000, "chime")
			s.finished(6400, "chime")
			s.expect(end{state.ByPlayer, 5900, 0})
		},
		"nor does a sound after a barge-in": func(s *scene) {
			s.reply(2000, 8000)
			s.started(2300, "")
			s.finished(4000, "")
			s.interrupt(4500)
			s.started(4600, "")
			s.finished(5000, "")
			s.expect(end{state.ByPlayer, 4000, 0})
		},
		"nor one that comes too late": func(s *scene) {
			s.speaking(2000, true)
			s.started(2300, "")
			s.finished(4000, "")
			s.started(7100, "")
			s.finished(7500, "")
			s.expect(end{state.ByPlayer, 4000, 0})
		},
		"the next reply's sound, just ahead of its true, is its own": func(s *scene) {
			s.reply(2000, 6000)
			s.started(2300, "")
			s.finished(4000, "")
			s.started(6480, "")
			s.reply(6500, 9500)
			s.finished(7500, "")
			s.expect(end{state.ByPlayer, 4000, 0}, end{state.ByPlayer, 7500, 0})
		},
	})
}
