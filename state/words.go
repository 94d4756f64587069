package state

import (
	"slices"
	"strings"
	"time"
)

const (
	// rememberedWords is how many of a reply's last words are kept. Only its last phrase tells where it ends.
	rememberedWords = 64
	// MaxWordSources is how many sources' word times are kept. A reply that has taken some keeps them in any case.
	MaxWordSources = 32
)

// Words is when a reply's words sound.
type Words struct {
	// Start is that of the first word.
	Start time.Duration
	Last  []Word
	// Final is set once no more will follow.
	Final bool
}

// wordTimes gathers one reply's words, which may begin to arrive ahead of its true.
type wordTimes struct {
	Words
	id string
	at time.Duration
	// taken is set once they belong to a reply.
	taken bool
}

// add takes the words that are new, and any new time for those that it has.
func (w *wordTimes) add(now time.Duration, in Input) {
	if w.at = now; len(in.Words) > 0 && !w.Final {
		first := in.Words[0].Start
		if len(w.Last) == 0 || first < w.Start {
			w.Start = first
		}
		older := slices.DeleteFunc(w.Last, func(old Word) bool { return old.Start >= first && old.Start <= in.Words[len(in.Words)-1].Start })
		all := slices.Concat(older, in.Words)
		slices.SortFunc(all, func(a, b Word) int { return int(min(max(a.Start-b.Start, -1), 1)) })
		w.Last = slices.Clone(all[max(0, len(all)-rememberedWords):])
	}
	w.Final = w.Final || in.On
}

// takeWords gives a source's word times to its open reply, or keeps them for its next.
func (m *Machine) takeWords(now time.Duration, s *source, in Input) {
	r := &m.reply
	// Without ids, words that follow a reply's final ones, or its end, are the next reply's.
	if w := s.words; w == nil || w.id != in.Sound || in.Sound == "" && w.taken && (w.Final || r.words != w || !r.verdict.Speaking()) {
		s.words = nil
		m.makeRoomForWords()
		s.words = &wordTimes{id: strings.Clone(in.Sound)}
	}
	s.words.add(now, in)
	if r.open && r.verdict.Speaking() && r.Source == s.name && (r.words == nil || !r.Done && !r.words.Final) {
		r.takeWords(now, s)
	}
}

// makeRoomForWords forgets the words that came longest ago, if no further source may have any.
func (m *Machine) makeRoomForWords() {
	var oldest *source
	count := 0
	for _, s := range m.sources {
		if s.words == nil {
			continue
		}
		if count++; oldest == nil || s.words.at < oldest.words.at {
			oldest = s
		}
	}
	if count >= MaxWordSources {
		oldest.words = nil
	}
}

func (r *reply) takeWords(now time.Duration, s *source) {
	if w := s.words; w != nil && !w.taken && now-w.at <= overtakeWindow {
		r.words, w.taken = w, true
	}
}
