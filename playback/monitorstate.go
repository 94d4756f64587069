package playback

import (
	"cmp"
	"slices"
	"time"

	"agentd/protocol"
)

const (
	// maxStreams is how many streams of one monitor are followed. A further one displaces the one least like a reply.
	maxStreams = 16
	// deafAfter is how many replies in a row a monitor may miss before it is no longer waited for.
	deafAfter = 3
	// streamOverlap is how long a sentence's stream may overlap the one before.
	streamOverlap = 300 * time.Millisecond
)

// monitorState is what the Detector knows of one monitor.
type monitorState struct {
	monitor Monitor
	ready   bool
	streams []*stream
	closed  closedStreams
	counts  replyCounts
	// closedReplies counts the replies in a row that ended when their stream closed.
	closedReplies int
}

// replyCounts counts the replies that a monitor did and did not hear.
type replyCounts struct {
	heard, missed, missedInARow int
}

func (c *replyCounts) count(heard bool) {
	if heard {
		c.heard++
		c.missedInARow = 0
	} else {
		c.missed++
		c.missedInARow++
	}
}

func (c *replyCounts) deaf() bool { return c.missedInARow >= deafAfter }

func (c *replyCounts) status(monitor Monitor, ready bool, streams int) protocol.MonitorStatus {
	return protocol.MonitorStatus{Monitor: monitor, Ready: ready, Streams: streams, Heard: c.heard, Missed: c.missed, Deaf: c.deaf()}
}

// closedStreams sums up the streams that carried the open reply and have closed.
type closedStreams struct {
	confidence confidence
	at         time.Duration
	lastSound  time.Duration
	played     time.Duration
	// gap is the longest wait between two of them, for a player that opens a stream for each sentence.
	gap time.Duration
	// dropped is set if the player threw away the rest of the last one's sound.
	dropped bool
}

// findReply returns the open stream that carries the reply, if one does, and how sure the monitor is that it has heard the reply.
func (m *monitorState) findReply() (*stream, confidence) {
	var replyStream *stream
	best := notReply
	for _, s := range m.streams {
		if c := s.confidence(); c > best || c == best && c != notReply && s.track.onset < replyStream.track.onset {
			replyStream, best = s, c
		}
	}
	if best == overBackground && m.closed.confidence > best {
		replyStream = nil
	}
	return replyStream, max(best, m.closed.confidence)
}

// wouldNotice reports whether the monitor would notice a reply that has not begun yet.
func (m *monitorState) wouldNotice() bool {
	if m.counts.deaf() {
		return false
	}
	// A sound server gives the reply a stream of its own. Elsewhere, what is playing may hide it.
	return m.monitor == Pulse || len(m.streams) == 0 || slices.ContainsFunc(m.streams, func(s *stream) bool {
		return m.monitor == Tap && (s.track.background == noBackground || s.track.background == stoppedMusic)
	})
}

func (m *monitorState) observe(now time.Duration, o Observation, r *reply) {
	s := m.find(o.Stream)
	switch o.Sign {
	case Ready:
		m.ready = true
	case Lost:
		if o.Stream == 0 {
			*m = monitorState{monitor: m.monitor, counts: m.counts, closedReplies: m.closedReplies}
		}
		m.remove(s)
	case Opened:
		openedAt := now - min(max(o.Age, 0), UnknownAge)
		if s == nil || o.Age < UnknownAge && openedAt > s.openedAt+earlyStart { // Any other Opened is a repeat.
			m.remove(s)
			m.open(now, o.Stream, openedAt, r).queue = queue{timed: o.Timed, checkedAt: now}
		}
	case Levels:
		if s == nil {
			s = m.open(now, o.Stream, now-UnknownAge, r)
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
		if replyStream, _ := m.findReply(); r.open && s != nil && s == replyStream {
			m.noteClosed(now, s, r)
		}
		m.remove(s)
	}
}

func (m *monitorState) find(id uint32) *stream {
	if i := slices.IndexFunc(m.streams, func(s *stream) bool { return s.id == id }); i >= 0 {
		return m.streams[i]
	}
	return nil
}

func (m *monitorState) remove(gone *stream) {
	m.streams = slices.DeleteFunc(m.streams, func(s *stream) bool { return s == gone })
}

func (m *monitorState) open(now time.Duration, id uint32, openedAt time.Duration, r *reply) *stream {
	if len(m.streams) == maxStreams {
		m.remove(slices.MinFunc(m.streams, func(a, b *stream) int {
			return cmp.Or(cmp.Compare(a.confidence(), b.confidence()), cmp.Compare(a.levelsAt, b.levelsAt))
		}))
	}
	s := &stream{monitor: m.monitor, id: id, openedAt: openedAt, levelsAt: openedAt, repliedUntil: openedAt}
	if r.open {
		s.startTrack(now, r.beganAt)
	}
	m.ready, m.streams = true, append(m.streams, s)
	return s
}

// noteClosed notes that the reply's stream has closed. What played alongside it was not the reply.
func (m *monitorState) noteClosed(now time.Duration, s *stream, r *reply) {
	closed, c := &m.closed, s.confidence()
	if closed.confidence == maybeChime {
		*closed = closedStreams{}
	}
	if closed.played >= longestChime {
		closed.gap = max(closed.gap, s.startedAt()-closed.at, FrameLength)
	}
	closed.played += max(0, now-max(s.startedAt(), r.tailUntil))
	closed.confidence, closed.at, closed.lastSound = max(closed.confidence, c), now, s.track.lastSound
	closed.dropped = c > maybeChime && s.queue.holdsSound()
	if c == justOpened {
		closed.lastSound = now
	}
	if closed.played < longestChime || c <= maybeChime {
		return
	}
	for _, other := range m.streams {
		other.track.excluded = other.startedAt() < now-streamOverlap
	}
}

// startTracks begins to follow a reply that began at from.
func (m *monitorState) startTracks(now, from time.Duration) {
	m.closed = closedStreams{}
	for _, s := range m.streams {
		s.startTrack(now, from)
	}
}
