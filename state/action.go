package state

// Action is something that a person asks of the agent. Its event is its name with "_requested".
type Action string

// The actions. Apart from AskTimerStop, which ends a ring at once, none changes anything until a source says that it has acted.
const (
	AskInterrupt  Action = "interrupt"
	AskListen     Action = "listen"
	AskMute       Action = "mute"
	AskUnmute     Action = "unmute"
	AskTimerStop  Action = "timer_stop"
	AskVolumeUp   Action = "volume_up"
	AskVolumeDown Action = "volume_down"
	// AskListenStop is the release of push-to-talk: close the microphone, and answer what was said.
	AskListenStop Action = "listen_stop"
)

// Actions lists every Action.
func Actions() []Action {
	return []Action{AskInterrupt, AskListen, AskMute, AskUnmute, AskTimerStop, AskVolumeUp, AskVolumeDown, AskListenStop}
}

// Event is the type of the event that announces the action.
func (a Action) Event() EventType { return EventType(a + "_requested") }

// Gesture is a way of pressing the action button.
type Gesture string

// The gestures.
const (
	Single Gesture = "single"
	Double Gesture = "double"
	Triple Gesture = "triple"
	Long   Gesture = "long"
)

// Gestures lists every Gesture.
func Gestures() []Gesture { return []Gesture{Single, Double, Triple, Long} }
