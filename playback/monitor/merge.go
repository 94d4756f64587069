package monitor

import (
	"slices"

	"agentd/playback"
)

// maxStreams bounds the streams that are remembered for one reporter.
const maxStreams = 64

// Origin tells reporters apart: a socket client's id, or Local.
type Origin uint32

// Local is the daemon's own monitors.
const Local Origin = 0

// Merger makes the several reporters of a monitor, such as each user's `agentd monitor`, look like one to the detector.
// Each stream gets a number of its own, and the monitor is lost only when its last reporter is.
type Merger struct {
	reporters  []*reporter
	lastStream uint32
}

// reporter is one origin of one monitor's observations. It is ready for as long as it is listed.
type reporter struct {
	origin  Origin
	monitor playback.Monitor
	streams []stream
}

type stream struct{ given, merged uint32 }

// Merge passes one reporter's observation on to observe, in the detector's terms.
func (m *Merger) Merge(origin Origin, o playback.Observation, observe func(playback.Observation)) {
	r := m.reporter(origin, o.Monitor)
	if o.Monitor == playback.Tap {
		o.Stream = 0 // a connection is one stream, whatever number it gives
	}
	i := slices.IndexFunc(r.streams, func(s stream) bool { return s.given == o.Stream })
	switch {
	case o.Sign == playback.Lost:
		m.remove(r, playback.Lost, observe)
		return
	case o.Sign == playback.Ready:
	case i >= 0:
		o.Stream = r.streams[i].merged
		if o.Sign == playback.Closed {
			r.streams = slices.Delete(r.streams, i, i+1)
		}
	case o.Sign == playback.Closed, o.Sign == playback.Rewound, len(r.streams) == maxStreams:
		return
	default:
		m.lastStream++
		r.streams = append(r.streams, stream{o.Stream, m.lastStream})
		o.Stream = m.lastStream
	}
	observe(o)
}

// Leave reports that an origin has hung up. A tap goes with its player, so its stream has closed, and the next
// player will bring another. Any other monitor has only stopped looking.
func (m *Merger) Leave(origin Origin, observe func(playback.Observation)) {
	for _, r := range slices.Clone(m.reporters) {
		switch {
		case r.origin != origin:
		case r.monitor == playback.Tap:
			m.remove(r, playback.Closed, observe)
		default:
			m.remove(r, playback.Lost, observe)
		}
	}
}

// Relayed reports whether another process hears a sound server for the daemon.
func (m *Merger) Relayed() bool {
	return slices.ContainsFunc(m.reporters, func(r *reporter) bool { return r.monitor == playback.Pulse && r.origin != Local })
}

func (m *Merger) reporter(origin Origin, monitor playback.Monitor) *reporter {
	for _, r := range m.reporters {
		if r.origin == origin && r.monitor == monitor {
			return r
		}
	}
	r := &reporter{origin: origin, monitor: monitor}
	m.reporters = append(m.reporters, r)
	return r
}

// remove ends each of the reporter's streams with the sign.
func (m *Merger) remove(r *reporter, sign playback.Sign, observe func(playback.Observation)) {
	m.reporters = slices.DeleteFunc(m.reporters, func(other *reporter) bool { return other == r })
	isLast := !slices.ContainsFunc(m.reporters, func(other *reporter) bool { return other.monitor == r.monitor })
	if sign == playback.Lost && isLast {
		observe(playback.Observation{Monitor: r.monitor, Sign: playback.Lost})
		return
	}
	for _, s := range r.streams {
		observe(playback.Observation{Monitor: r.monitor, Sign: sign, Stream: s.merged})
	}
}
