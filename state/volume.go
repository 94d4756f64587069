package state

import "math"

// volume is the latest that any source has reported, leaving out repeats.
type volume struct {
	Volume
	source  Source
	known   bool
	changes uint64
}

// setVolume counts no change for a source's first report, which only says how things stand.
func (m *Machine) setVolume(s *source, reported Volume) {
	if math.IsNaN(float64(reported.Value)) {
		reported.Value = 0
	}
	reported.Value = min(max(reported.Value, 0), 1)
	if s.volumeKnown && s.volume == reported && m.volume.known {
		return
	}
	if s.volumeKnown && s.volume != reported {
		m.volume.changes++
		m.pending = append(m.pending, Event{Type: VolumeChanged, Volume: reported})
	}
	s.volume, s.volumeKnown = reported, true
	m.volume = volume{reported, s.name, true, m.volume.changes}
}

// countVolumeRequest makes the volume show, even if it can go no further.
func (m *Machine) countVolumeRequest(action Action) {
	if m.volume.known && (action == AskVolumeUp || action == AskVolumeDown) {
		m.volume.changes++
		m.updateIndicators()
	}
}
