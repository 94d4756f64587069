package playback

import (
	"cmp"
	"slices"
	"time"
)

const (
	// MaxStreams is how many streams of one monitor are followed. A further one displaces the one least like a reply.
	MaxStreams = 16
	// deafAfter is how many replies in a row a monitor may miss before it is no longer waited for.
	deafAfter = 3
	// handover is how long a sentence's stream may overlap the one before.
	handover = 300 * time.Millisecond
)

// ear is what one monitor hears.
type ear struct {
	monitor Monitor
	ready   bool
	streams []*stream
	drained drained
	tally   tally
	// closedReplies counts the replies in a row that ended when their stream closed.
	closedReplies int
}

// tally counts the replies that a monitor did and did not hear.
type tally struct {
	heard, missed, missedInARow int
}

func (t *tally) count(heard bool) {
	if heard {
		t.heard++
		t.missedInARow = 0
	} else {
		t.missed++
		t.missedInARow++
	}
}

func (t *tally) deaf() bool { return t.missedInARow >= deafAfter }

// drained sums up the streams that carried the open reply and have closed.
type drained struct {
	claim     claim
	at        time.Duration
	lastSound time.Duration
	played    time.Duration
	// gap is the longest wait between two of them, for a player that opens a stream for each sentence.
	gap time.Duration
	// dropped is set if the player threw away the rest of the last one's sound.
	dropped bool
}

// claim is how strongly a stream's sound is believed to be the reply.
type claim uint8

const (
	noClaim      claim = iota
	overBackdrop       // it came out of, or over, something that was playing already
	maybeChime
	justOpened // it has no levels to judge by
	sounded
	spoke
)

func (s *stream) claim() claim {
	t := &s.track
	switch {
	case t.bystander:
		return noClaim
	case t.seen == 0 && t.fresh:
		return justOpened
	case !t.heard(), t.backdrop == unsure && !t.dipped:
		return noClaim
	case t.backdrop != silent:
		return overBackdrop
	case t.prelude():
		return maybeChime
	case !t.dipped || t.tonal():
		return sounded
	}
	return spoke
}

// startedAt is when the stream's share of the reply began.
func (s *stream) startedAt() time.Duration {
	if s.track.fresh {
		return s.openedAt
	}
	return s.track.onset
}

// lead is the open stream that carries the reply, if one does, and the ear's claim to have heard the reply at all.
func (e *ear) lead() (*stream, claim) {
	var lead *stream
	best := noClaim
	for _, s := range e.streams {
		if c := s.claim(); c > best || c == best && c != noClaim && s.track.onset < lead.track.onset {
			lead, best = s, c
		}
	}
	if best == overBackdrop && e.drained.claim > best {
		lead = nil
	}
	return lead, max(best, e.drained.claim)
}

// expects reports whether the ear would notice a reply that has not begun yet.
func (e *ear) expects() bool {
	if e.tally.deaf() {
		return false
	}
	// A sound server gives the reply a stream of its own. Elsewhere, what is playing may hide it.
	return e.monitor == Pulse || len(e.streams) == 0 || slices.ContainsFunc(e.streams, func(s *stream) bool {
		return e.monitor == Tap && (s.track.backdrop == silent || s.track.backdrop == hushed)
	})
}

func (e *ear) observe(now time.Duration, o Observation, r *reply) {
	s := e.find(o.Stream)
	switch o.Sign {
	case Ready:
		e.ready = true
	case Lost:
		if o.Stream == 0 {
			*e = ear{monitor: e.monitor, tally: e.tally, closedReplies: e.closedReplies}
		}
		e.remove(s)
	case Opened:
		openedAt := now - min(max(o.Age, 0), UnknownAge)
		if s == nil || o.Age < UnknownAge && openedAt > s.openedAt+earlyStart { // or else it is a repeat
			e.remove(s)
			e.open(now, o.Stream, openedAt, r).queue = queue{timed: o.Timed, checkedAt: now}
		}
	case Levels:
		if s == nil {
			s = e.open(now, o.Stream, now-UnknownAge, r)
		}
		switch {
		case len(o.Peaks) == 0:
		case o.Timed || s.queue.timed:
			s.enqueue(now, o.Peaks, o.Ahead, r)
		default:
			s.add(now, o.Peaks, r)
		}
	case Rewound:
		if s != nil {
			s.queue.truncate(now + max(0, o.Ahead))
		}
	case Closed:
		if lead, _ := e.lead(); r.open && s != nil && s == lead {
			e.drain(now, s, r)
		}
		e.remove(s)
	}
}

func (e *ear) find(id uint32) *stream {
	if i := slices.IndexFunc(e.streams, func(s *stream) bool { return s.id == id }); i >= 0 {
		return e.streams[i]
	}
	return nil
}

func (e *ear) remove(gone *stream) {
	e.streams = slices.DeleteFunc(e.streams, func(s *stream) bool { return s == gone })
}

func (e *ear) open(now time.Duration, id uint32, openedAt time.Duration, r *reply) *stream {
	if len(e.streams) == MaxStreams {
		e.remove(slices.MinFunc(e.streams, func(a, b *stream) int {
			return cmp.Or(cmp.Compare(a.claim(), b.claim()), cmp.Compare(a.levelsAt, b.levelsAt))
		}))
	}
	s := &stream{monitor: e.monitor, id: id, openedAt: openedAt, levelsAt: openedAt, repliedUntil: openedAt}
	if r.open {
		s.listen(now, r.beganAt)
	}
	e.ready, e.streams = true, append(e.streams, s)
	return s
}

// drain notes that the reply's stream has closed. What played alongside it was not the reply.
func (e *ear) drain(now time.Duration, s *stream, r *reply) {
	d, c := &e.drained, s.claim()
	if d.claim == maybeChime {
		*d = drained{}
	}
	if d.played >= longestChime {
		d.gap = max(d.gap, s.startedAt()-d.at, FrameLength)
	}
	d.played += max(0, now-max(s.startedAt(), r.tailUntil))
	d.claim, d.at, d.lastSound = max(d.claim, c), now, s.track.lastSound
	d.dropped = c > maybeChime && s.queue.holdsSound()
	if c == justOpened {
		d.lastSound = now
	}
	if d.played < longestChime || c <= maybeChime {
		return
	}
	for _, other := range e.streams {
		other.track.bystander = other.startedAt() < now-handover
	}
}

// listen starts on a reply that began at from.
func (e *ear) listen(now, from time.Duration) {
	e.drained = drained{}
	for _, s := range e.streams {
		s.listen(now, from)
	}
}
