package state

import "time"

// State is what the agent is doing, as a person in the room would say.
type State string

// The states.
const (
	Offline   State = "offline"
	Idle      State = "idle"
	Listening State = "listening"
	Thinking  State = "thinking"
	Speaking  State = "speaking"
)

// States lists every State.
func States() []State { return []State{Offline, Idle, Listening, Thinking, Speaking} }

// Busy reports whether a turn is under way.
func (s State) Busy() bool { return s == Listening || s == Thinking || s == Speaking }

// EventType names an Event.
type EventType string

// The event types. Each _started is followed by its _ended. Each Action has one more.
const (
	ListeningStarted   EventType = "listening_started"
	ListeningEnded     EventType = "listening_ended"
	ThinkingStarted    EventType = "thinking_started"
	ThinkingEnded      EventType = "thinking_ended"
	SpeakingStarted    EventType = "speaking_started"
	SpeakingEnded      EventType = "speaking_ended"
	Interrupted        EventType = "interrupted"
	Failed             EventType = "error"
	Muted              EventType = "muted"
	Unmuted            EventType = "unmuted"
	Connected          EventType = "connected"
	Disconnected       EventType = "disconnected"
	ButtonPressed      EventType = "button_pressed"
	InterruptRequested EventType = "interrupt_requested"
	TimerStarted       EventType = "timer_started"
	TimerRinging       EventType = "timer_ringing"
	TimerEnded         EventType = "timer_ended"
	VolumeChanged      EventType = "volume_changed"
)

// EventTypes lists every EventType.
func EventTypes() []EventType {
	types := []EventType{
		ListeningStarted, ListeningEnded, ThinkingStarted, ThinkingEnded, SpeakingStarted, SpeakingEnded,
		Interrupted, Failed, Muted, Unmuted, Connected, Disconnected, ButtonPressed,
		TimerStarted, TimerRinging, TimerEnded, VolumeChanged,
	}
	for _, action := range Actions() {
		types = append(types, action.Event())
	}
	return types
}

// EndedBy is the evidence on which speaking ended.
type EndedBy string

// The kinds of evidence.
const (
	ByPlayer    EndedBy = "player"
	ByStream    EndedBy = "stream"
	BySilence   EndedBy = "silence"
	ByInterrupt EndedBy = "interrupt"
	ByNoAudio   EndedBy = "no_audio"
	ByServer    EndedBy = "server"
	ByTimeout   EndedBy = "timeout"
)

// Endings lists every EndedBy.
func Endings() []EndedBy {
	return []EndedBy{ByPlayer, ByStream, BySilence, ByInterrupt, ByNoAudio, ByServer, ByTimeout}
}

// Reason is a short, stable name for the rule or estimate that ended speaking, or for what ended a timer.
type Reason string

// The reasons. Those from ExactLength to SpeechRate are estimates that the silence agreed with.
const (
	PlayerReport  Reason = "player_report"
	StreamClosed  Reason = "stream_closed"
	StreamDropped Reason = "stream_dropped"
	QueuePlayed   Reason = "queue_played"
	ExactLength   Reason = "exact_length"
	WordsEnded    Reason = "word_times"
	ServerLength  Reason = "server_length"
	FalseTime     Reason = "false_time"
	SpeechRate    Reason = "speech_rate"
	VoicePauses   Reason = "voice_pauses"
	LongSilence   Reason = "long_silence"
	MidTurn       Reason = "mid_turn"
	BargeIn       Reason = "barge_in"
	NoSound       Reason = "no_sound"
	NoFinish      Reason = "no_finish"
	OtherSound    Reason = "other_sound"
	HeldOpen      Reason = "held_open"
	NextTurn      Reason = "next_turn"
	Unheard       Reason = "unheard"
	MaxTail       Reason = "max_tail"
	LostFalse     Reason = "lost_false"
	Shutdown      Reason = "shutdown"
)

// Event is one change, with the state after it.
type Event struct {
	Type  EventType
	State State
	Muted bool
	Seq   uint64
	At    time.Duration
	// EndedBy and Tail belong to SpeakingEnded. Tail is how long the reply stayed audible after the server's false.
	EndedBy EndedBy
	Tail    time.Duration
	// Reason belongs to SpeakingEnded and TimerEnded, and says which rule or estimate decided.
	Reason Reason
	// Fault belongs to Failed.
	Fault Fault
	// Gesture belongs to ButtonPressed, Timer to the timers' events, and Volume to VolumeChanged.
	Gesture Gesture
	Timer   Timer
	Volume  Volume
}
