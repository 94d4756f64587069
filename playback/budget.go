package playback

import (
	"errors"
	"unsafe"
)

// maxLevelMemory is how many bytes all streams may take together. One with maxAhead queued takes a third of it.
const maxLevelMemory = 1 << 20

// ErrLevelsDropped tells a monitor that its stream gave way.
var ErrLevelsDropped = errors.New("this stream's levels were dropped: it had the most, and all streams together may take 1 MiB")

// BoundLevels empties the largest streams until all fit in their budget. Call it after Observe, with the same observation.
// It returns ErrLevelsDropped, once, if that observation's stream has been emptied.
func (d *Detector) BoundLevels(o Observation) error {
	if o.Sign != Levels {
		return nil
	}
	for {
		largest, total := d.largestStream()
		if total <= maxLevelMemory {
			break
		}
		*largest = stream{id: largest.id, openedAt: largest.openedAt, closedAt: largest.closedAt, repliedUntil: largest.repliedUntil, emptied: true}
	}
	for i := range d.monitors {
		for _, s := range d.monitors[i].streams {
			if s.emptied && s.id == o.Stream && d.monitors[i].monitor == o.Monitor {
				s.emptied = false
				return ErrLevelsDropped
			}
		}
	}
	return nil
}

func (d *Detector) largestStream() (largest *stream, total int) {
	for i := range d.monitors {
		for _, s := range d.monitors[i].streams {
			if total += s.memory(); largest == nil || s.memory() > largest.memory() {
				largest = s
			}
		}
	}
	return largest, total
}

func (s *stream) memory() int {
	return cap(s.recent)*int(unsafe.Sizeof(float32(0))) + cap(s.segments)*int(unsafe.Sizeof(segment{}))
}
