package wyoming

import (
	"time"

	"agentd/source"
	"agentd/state"
)

// Home Assistant stops answering the pings of a satellite that it has muted,
// so the satellite calls itself disconnected between these times after the pause.
const (
	pingLapseFrom  = 4 * time.Second
	pingLapseUntil = 10 * time.Second
)

// mute tells the two meanings of pause-satellite apart. Home Assistant sends it for a mute, and leaves the connection open.
// It also sends it as it stops or unloads the satellite, and then closes the connection at once.
type mute struct {
	paused   bool
	pausedAt time.Duration
}

// pause keeps the first time, since a satellite that is muted is paused again when Home Assistant stops.
func (m *mute) pause(now time.Duration) state.Input {
	if !m.paused {
		m.paused, m.pausedAt = true, now
	}
	return source.Raise(state.SetMuted)
}

func (m *mute) end() state.Input {
	m.paused = false
	return source.Lower(state.SetMuted)
}

// explainsDisconnect reports whether a disconnect is only the mute's doing.
func (m *mute) explainsDisconnect(now time.Duration) bool {
	return m.paused && now-m.pausedAt >= pingLapseFrom && now-m.pausedAt <= pingLapseUntil
}

// disconnect takes back a pause that was only Home Assistant leaving.
func (m *mute) disconnect(now time.Duration) []state.Input {
	if m.paused && now-m.pausedAt < pingLapseFrom {
		return []state.Input{m.end()}
	}
	return nil
}
