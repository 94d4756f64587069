package playback

import (
	"cmp"
	"slices"
	"time"

	"agentd/state"
)

// maxStreams is how many streams of one monitor are followed. A further one displaces the one heard longest ago.
const maxStreams = 32

// monitorState is what the Detector knows of one monitor.
type monitorState struct {
	monitor Monitor
	ready   bool
	// streams are those that are open, and those that have closed since the reply began.
	streams []*stream
	counts  replyCounts
}

// observe takes a report. Continuous is as for stream.take.
func (m *monitorState) observe(now time.Duration, o Observation, continuous bool) {
	var s *stream
	if i := slices.IndexFunc(m.streams, func(s *stream) bool { return s.id == o.Stream && !s.closed() }); i >= 0 {
		s = m.streams[i]
	}
	switch o.Sign {
	case Ready:
		m.ready = true
	case Lost:
		if o.Stream == 0 {
			m.ready, m.streams = false, nil
		}
		m.remove(s)
	case Opened:
		openedAt := now - min(max(o.Age, 0), UnknownAge)
		if s == nil || o.Age < UnknownAge && openedAt > s.openedAt+earlyStart { // Any other Opened is a repeat.
			m.remove(s)
			m.open(o.Stream, openedAt).timed = o.Timed
		}
	case Levels:
		if s == nil {
			s = m.open(o.Stream, now-UnknownAge)
		}
		if len(o.Peaks) > 0 {
			s.take(now, o, continuous)
		}
	case Rewound:
		if s != nil {
			s.rewind(now + max(0, o.Ahead))
		}
	case Closed:
		if s != nil {
			s.close(now)
		}
	}
}

func (m *monitorState) remove(gone *stream) {
	m.streams = slices.DeleteFunc(m.streams, func(s *stream) bool { return s == gone })
}

func (m *monitorState) open(id uint32, openedAt time.Duration) *stream {
	if len(m.streams) == maxStreams {
		m.remove(slices.MinFunc(m.streams, func(a, b *stream) int { return cmp.Compare(a.levelsAt, b.levelsAt) }))
	}
	s := &stream{id: id, openedAt: openedAt, closedAt: state.Never, repliedUntil: -state.Never}
	m.ready, m.streams = true, append(m.streams, s)
	return s
}

// forget drops what can be no part of a reply that begins now.
func (m *monitorState) forget(now time.Duration) {
	m.streams = slices.DeleteFunc(m.streams, (*stream).closed)
	for _, s := range m.streams {
		s.segments = slices.DeleteFunc(s.segments, func(old segment) bool { return old.to < now-holdLimit })
	}
}

func (m *monitorState) openStreams() int {
	open := 0
	for _, s := range m.streams {
		if !s.closed() {
			open++
		}
	}
	return open
}

// wouldNotice reports whether the monitor would notice a reply that has not begun yet.
func (m *monitorState) wouldNotice(now time.Duration) bool {
	// A sound server gives the reply a stream of its own. Elsewhere, what is playing may hide it.
	return !m.counts.deaf() && (m.monitor == Pulse || m.openStreams() == 0 || slices.ContainsFunc(m.streams, func(s *stream) bool {
		sounding := s.music() || s.last() != nil && s.silence(now, false) < shortestPause
		return !s.closed() && s.hasLevels() && !sounding
	}))
}
