package playback

import (
	"cmp"
	"slices"
	"time"
)

// rank is how strongly a sound is believed to be the reply.
type rank uint8

const (
	nothing    rank = iota
	talk            // Speech that was going on before the reply, such as a radio's.
	otherSound      // It began with the reply, but has shown no sign of speech.
	openStream      // A stream without levels that opened with the reply.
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

func (h *heard) lastSound() time.Duration { return h.last().to }

// lastSpeech is when the sound was last plainly speech, or else its onset.
func (h *heard) lastSpeech() time.Duration {
	for i := len(h.segments) - 1; i >= 0; i-- {
		if s := &h.segments[i]; s.kind() == speech || h.rank == voice && !s.overMusic {
			return s.to
		}
	}
	return h.onset()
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
			if h.rank > talk {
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
		case best.rank > talk && best.stream.closed() && next.onset() >= best.lastSound()-earlyStart && next.lastSound() > best.lastSound():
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
// Music outlasts a reply, so the first to stop is the reply, unless it stopped too soon.
func (r *reply) prefers(later, earlier *heard) bool {
	stopped := later.lastSound()+shortestPause < earlier.lastSound() || later.stream.closed() && !earlier.stream.closed()
	if stopped {
		return r.couldEndAt(later)
	}
	return !r.couldEndAt(earlier) && earlier.lastSound()+shortestPause < later.lastSound()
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
	for i := range s.segments {
		switch seg := &s.segments[i]; {
		case seg.to <= s.repliedUntil:
		case seg.kind() == speech && seg.to > from-longestChime && (seg.underway || seg.from < from-longestChime):
			if h.segments = s.segments[i:]; h.lastSound() > from {
				h.rank = talk
			}
			return h
		case seg.to <= from, seg.kind() != speech && (seg.underway || seg.from < from-earlyStart):
		default:
			h.rank, h.segments = otherSound, s.segments[i:]
			if slices.ContainsFunc(h.segments, func(seg segment) bool { return seg.kind() == speech }) {
				h.rank = voice
			}
			return h
		}
	}
	return h
}

// trim takes a chime off the front of the reply, and tones and music off its end.
func (h *heard) trim() {
	for len(h.segments) > 1 {
		first, next := &h.segments[0], &h.segments[1]
		chime := first.kind() == unclear && first.to-first.from < longestChime && next.pause > earlyStart && h.rank >= openStream
		if !chime && (h.rank != voice || first.kind() != tone && first.kind() != steady) {
			break
		}
		h.segments = h.segments[1:]
	}
	for len(h.segments) > 1 && h.rank != otherSound && (h.last().kind() == tone || h.last().kind() == steady) {
		h.after, h.segments = cmp.Or(h.after, h.last()), h.segments[:len(h.segments)-1]
	}
}
