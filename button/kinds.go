package button

import (
	"time"

	"agentd/state"
)

const (
	// longPress and pressGap are those of Home Assistant's Voice PE.
	longPress = time.Second
	pressGap  = 250 * time.Millisecond

	repeatDelay    = 500 * time.Millisecond
	repeatInterval = 200 * time.Millisecond
	// maxSteps keeps a stuck button from repeating for ever. It covers the whole range in steps of 2%.
	maxSteps = 50
)

// Emit passes on inputs that happened together.
type Emit func(...state.Input)

// Kind turns a contact's movements into inputs. It returns only when the position is lost.
type Kind func(*position, Emit)

// ActionButton reports ButtonDown as a gesture begins, and one ButtonPress once it is known which gesture that was.
func ActionButton(p *position, emit Emit) {
	for p.pressed() {
		emit(state.Input{Kind: state.ButtonDown})
		if gesture := readGesture(p); !p.lost {
			emit(state.Input{Kind: state.ButtonPress, Gesture: gesture})
		}
	}
}

// readGesture begins with the button down. More than three presses count as three.
func readGesture(p *position) state.Gesture {
	byCount := []state.Gesture{state.Single, state.Double, state.Triple}
	for i := 0; ; i = min(i+1, len(byCount)-1) {
		if !p.becomes(false, longPress) {
			return state.Long
		}
		if !p.becomes(true, pressGap) {
			return byCount[i]
		}
	}
}

// PushToTalk reports each press at once as a single one, and then its release. A line that fails counts as released.
func PushToTalk(p *position, emit Emit) {
	for p.pressed() {
		emit(state.Input{Kind: state.ButtonDown}, state.Input{Kind: state.ButtonPress, Gesture: state.Single})
		p.becomes(false, forever)
		emit(state.Input{Kind: state.ButtonUp})
	}
}

// Repeating asks for an action at a press, and again and again while the button is held.
func Repeating(action state.Action) Kind {
	return func(p *position, emit Emit) {
		for p.pressed() {
			wait := repeatDelay
			for range maxSteps {
				emit(state.Input{Kind: state.Request, Action: action})
				if p.becomes(false, wait) || p.lost {
					break
				}
				wait = repeatInterval
			}
		}
	}
}

// MuteButton reports ToggleMute at each press.
func MuteButton(p *position, emit Emit) {
	for p.pressed() {
		emit(state.Input{Kind: state.ToggleMute})
	}
}

// MuteSwitch reports its position as SetMuted, at the start and at each change.
// If the line fails it says nothing, so that a fault never unmutes.
func MuteSwitch(p *position, emit Emit) {
	for moved := true; moved; moved = p.becomes(!p.active, forever) {
		emit(state.Input{Kind: state.SetMuted, On: p.active})
	}
}
