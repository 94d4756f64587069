package state

import (
	"slices"
	"strings"
	"time"
)

const (
	// MaxNotices is how many notices the device holds.
	MaxNotices = 16
	// MaxNoticeID is the longest id of a notice, in bytes.
	MaxNoticeID = 64
)

// NoticePatterns lists the patterns that a notice may name.
func NoticePatterns() []string {
	return []string{"solid", "breathe", "blink", "spin", "beacon"}
}

// notice is a Notice that is held. Its id is the whole device's, and it belongs to the source that showed it last.
type notice struct {
	Notice
	source   Source
	deadline time.Duration
	since    time.Duration
}

// at gives the notice with Lasts as the time that it has left.
func (n notice) at(now time.Duration) Notice {
	if n.deadline != Never {
		n.Lasts = max(n.deadline-now, time.Millisecond)
	}
	return n.Notice
}

// Notices lists every notice, the one that is shown first. Lasts is the time that each has left.
func (m *Machine) Notices(now time.Duration) []Notice {
	all := make([]Notice, len(m.notices))
	for i, n := range m.notices {
		all[i] = n.at(now)
	}
	return all
}

func (m *Machine) findNotice(id string) int {
	return slices.IndexFunc(m.notices, func(n notice) bool { return n.ID == id })
}

// showNotice keeps the notices in order of priority, the newest first among equals. The last gives way if there is no room.
func (m *Machine) showNotice(now time.Duration, in Input) {
	shown := notice{in.Notice, in.Source, Never, now}
	shown.ID, shown.Pattern = strings.Clone(shown.ID), strings.Clone(shown.Pattern)
	if shown.Lasts > 0 {
		shown.deadline = now + min(shown.Lasts, Longest)
	}
	if len(m.notices) > 0 && m.notices[0].Notice == shown.Notice {
		shown.since = m.notices[0].since // A repeat is no news, and must not keep a timer covered.
	}
	m.notices = slices.Insert(slices.DeleteFunc(m.notices, func(n notice) bool { return n.ID == shown.ID }), 0, shown)
	for i := 1; i < len(m.notices) && m.notices[i].Priority > shown.Priority; i++ {
		m.notices[i-1], m.notices[i] = m.notices[i], shown
	}
	m.notices = m.notices[:min(len(m.notices), MaxNotices)]
}

// adoptNotice moves one of the shared source's notices, which keeps its place and its end.
func (m *Machine) adoptNotice(in Input) {
	if i := m.findNotice(in.Notice.ID); i >= 0 && m.notices[i].source == Shared {
		m.notices[i].source = in.Source
	}
}
