package button

import "time"

// forever is the limit of a wait that needs no timer.
const forever time.Duration = 0

// position follows a contact's readings, so that each kind of control can be written as a sequence of waits.
type position struct {
	readings <-chan bool
	active   bool
	// lost is set once the readings have ended. Every wait then fails at once.
	lost bool
}

// becomes reports whether the contact is in the wanted position, or reaches it within the limit.
func (p *position) becomes(active bool, limit time.Duration) bool {
	var timeout <-chan time.Time
	if limit != forever {
		timeout = time.After(limit)
	}
	for !p.lost && p.active != active {
		select {
		case reading, ok := <-p.readings:
			p.active, p.lost = reading, !ok
		case <-timeout:
			return false
		}
	}
	return !p.lost
}

// pressed waits for a new press. A button that is held already, as at the start, must first be released.
func (p *position) pressed() bool { return p.becomes(false, forever) && p.becomes(true, forever) }
