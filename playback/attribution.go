package playback

import (
	"cmp"
	"slices"
	"time"
)

// rank is how strongly a sound is believed to be the reply.
type rank uint8

const (
	nothing       rank = iota
	earlierSpeech      // Speech that was going on before the reply, such as a radio's.
	otherSound         // It began with the reply, but has shown no sign of speech.
	openStream         // A stream without levels that opened with the reply.
	voice
)

// heard is the second stage's answer: the sound that is taken for the reply. It is worked out afresh for each verdict.
type heard struct {
	rank    rank
	monitor *monitorState
	// stream carries the last of segments. Earlier ones may have come on streams that have closed.
	stream   *stream
	segments []segment
	// after is the sound that followed segments and is no part of them, if there is any: a chime, or music.
	after *segment
}

func (h *heard) onset() time.Duration { return h.segments[0].from }

func (h *heard) last() *segment { return &h.segments[len(h.segments)-1] }

func (h *heard) newest() *segment { return cmp.Or(h.after, h.last()) }

func (h *heard) lastSound() time.Duration { return h.last().to }

// syllableRate is in syllables a second. A sound as short as a chime cannot show a high one.
func (h *heard) syllableRate() float64 {
	syllables, length := 0, time.Duration(0)
	for i := range h.segments {
		syllables, length = syllables+h.segments[i].syllables, length+h.segments[i].to-h.segments[i].from
	}
	return float64(syllables) / max(length, longestChime).Seconds()
}

// quiet is the silence since lastSound. What came after counts as silence.
func (h *heard) quiet(now time.Duration, expected bool) time.Duration {
	switch {
	case !h.stream.hasLevels():
		return now - h.lastSound()
	case h.after != nil:
		return h.stream.silence(now, expected) + h.after.to - h.lastSound()
	}
	return h.stream.silence(now, expected)
}

// attribute returns what the best monitor has heard of the reply.
func (d *Detector) attribute(now time.Duration) (best heard) {
	for i := range d.monitors {
		if m := &d.monitors[i]; d.uses(m.monitor) {
			h := m.attribute(now, &d.reply)
			if h.rank > earlierSpeech {
				return h
			}
			if h.rank > best.rank {
				best = h
			}
		}
	}
	return best
}

// attribute joins streams that follow one another, and chooses between those that sound together.
func (m *monitorState) attribute(now time.Duration, r *reply) (best heard) {
	candidates := make([]heard, 0, 4)
	for _, s := range m.streams {
		if h := s.attribute(now, r.from); h.rank != nothing {
			candidates = append(candidates, h)
		}
	}
	slices.SortStableFunc(candidates, func(a, b heard) int { return cmp.Compare(a.onset(), b.onset()) })
	for _, next := range candidates {
		switch {
		case best.rank > earlierSpeech && best.stream.closed() && next.onset() >= best.lastSound()-earlyStart && !next.stream.music() && next.lastSound() > best.lastSound():
			joined := slices.Concat(best.segments, next.segments)
			first := &joined[len(best.segments)]
			first.pause, first.reopened = max(0, next.onset()-best.lastSound()), true
			next.rank, next.segments = max(best.rank, next.rank), joined
			best = next
		case next.rank > best.rank, next.rank == best.rank && r.prefers(&next, &best):
			best = next
		}
	}
	best.monitor = m
	best.trim()
	return best
}

// prefers reports whether a sound is likelier to be the reply than an earlier one of the same rank.
// Music or a programme outlasts the reply, so a stream that has closed in time is the reply. Otherwise it is the more like speech.
func (r *reply) prefers(later, earlier *heard) bool {
	for _, h := range []*heard{later, earlier} {
		played := h.lastSound() - h.onset()
		if later.stream.closed() != earlier.stream.closed() && h.stream.closed() && r.complete() && played > max(longestChime, r.length()/2) {
			return h == later && later.onset() < earlier.onset()+holdLimit
		}
	}
	return later.syllableRate() > earlier.syllableRate()
}

// attribute returns the stream's sound since a reply began, as if there were no other stream.
func (s *stream) attribute(now, from time.Duration) heard {
	h := heard{stream: s}
	if !s.hasLevels() {
		if s.openedAt >= from-earlyStart {
			h.rank, h.segments = openStream, []segment{{from: s.openedAt, to: min(now, s.closedAt)}}
		}
		return h
	}
	all := s.segments
	for len(all) > 0 && (all[0].to <= s.repliedUntil || len(all) > 1 && all[1].from < from && all[1].pause >= briefGap) {
		all = all[1:]
	}
	first := slices.IndexFunc(all, func(seg segment) bool {
		return seg.to > from && (seg.kind() == speech || !seg.underway && seg.from >= from-earlyStart)
	})
	if first < 0 {
		return h
	}
	h.rank, h.segments = otherSound, all[first:]
	switch {
	case all[0].kind() == speech && (all[0].underway || all[0].from < from-holdLimit) && (first == 0 || all[first].pause < briefGap):
		h.rank = earlierSpeech
	case slices.ContainsFunc(h.segments, func(seg segment) bool { return seg.kind() == speech }):
		h.rank = voice
	}
	return h
}

// trim takes a chime off the front of the reply, and tones and music off its end.
func (h *heard) trim() {
	for len(h.segments) > 1 {
		first, next := &h.segments[0], &h.segments[1]
		// A short first word may be unclear too, but the next one follows it soon.
		word := first.kind() == unclear && first.to-first.from < longestChime && next.pause <= earlyStart && !next.reopened
		if h.rank == voice && (word || first.kind() == speech) || h.rank < voice && (h.rank != openStream || first.to-first.from >= longestChime) {
			break
		}
		h.segments = h.segments[1:]
	}
	spoken := len(h.segments)
	for spoken > 0 && h.segments[spoken-1].kind() != speech {
		spoken--
	}
	if spoken == 0 {
		return
	}
	// What follows the speech may be a last word or consonant, unless it is a tone or goes on for too long.
	if slices.ContainsFunc(h.segments[spoken:], func(s segment) bool {
		return s.kind() != unclear || s.to-s.from > longestChime || s.from > h.segments[spoken-1].to+longPause
	}) {
		h.after, h.segments = h.last(), h.segments[:spoken]
	}
}
