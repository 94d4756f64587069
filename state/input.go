package state

import "time"

// Source names where an Input comes from. Each has its own flags, mute, link, ids and clock.
type Source string

// Shared is the source of whatever has no link of its own, such as a script. What it says of a link is taken,
// but never keeps the device online when another source's is lost.
const Shared Source = ""

// Kind says what an Input reports.
type Kind uint8

// The kinds of Input. Those named Set take their value from Input.On.
const (
	SetListening Kind = iota + 1
	SetThinking
	SetSpeaking
	SetMuted
	// SetLink is the source's link to its agent. Losing it clears the flags.
	SetLink
	// Clear drops the flags, and their ordering, while the link stays: the conversation is over.
	Clear
	// Interrupt is a barge-in that the source reports.
	Interrupt
	// Error is a passing fault, described by Input.Fault. It changes no flag.
	Error
	PlayerStarted
	PlayerFinished
	// PlayerUnsure withdraws PlayerStarted: this player will not report a true end.
	PlayerUnsure
	// ButtonPress is Input.Gesture on the action button.
	ButtonPress
	// Request is somebody asking for Input.Action.
	Request
	// ReleaseLink is Clear from a source that no longer wants a link, and so neither has one nor misses one.
	ReleaseLink
	// Gone is the source's app going away. Its link is lost, and its mute, timers, volume and notices end.
	Gone
	// WordTimes gives Input.Words of the reply that Input.Sound names. On says that no more will follow.
	WordTimes
	// SetTimer starts or changes Input.Timer. RingTimer and ClearTimer need only its ID, and ClearTimer without one clears all of the source's.
	SetTimer
	RingTimer
	ClearTimer
	// SetVolume gives Input.Volume.
	SetVolume
	// ShowNotice gives Input.Notice, and ClearNotice needs only its ID.
	ShowNotice
	ClearNotice
	// DropIndicators ends the source's timers, volume and notices, as Gone does, and leaves its link alone.
	DropIndicators
	// AdoptTimer and AdoptNotice move the one with that ID from Shared to the source, whose app made it before it owned a link.
	AdoptTimer
	AdoptNotice
	// ButtonDown is the action button as a gesture begins, and ButtonUp is its release under push-to-talk.
	ButtonDown
	ButtonUp
	// ToggleMute is a press of the mute button.
	ToggleMute
)

// OfTimer reports whether the kind is about Input.Timer.
func (k Kind) OfTimer() bool {
	return k == SetTimer || k == RingTimer || k == ClearTimer || k == AdoptTimer
}

// OfNotice reports whether the kind is about Input.Notice.
func (k Kind) OfNotice() bool { return k == ShowNotice || k == ClearNotice || k == AdoptNotice }

// FromPlayer reports whether the kind is one of the player's own reports.
func (k Kind) FromPlayer() bool {
	return k == PlayerStarted || k == PlayerFinished || k == PlayerUnsure
}

// SetsFlag reports whether the kind sets listening, thinking or speaking.
func (k Kind) SetsFlag() bool { return k == SetListening || k == SetThinking || k == SetSpeaking }

// Input is one fact from a source, in no vendor's terms.
//
// A message that changes several flags gives its rising flags first, so that no state shows between them.
type Input struct {
	Source Source
	Kind   Kind
	On     bool
	// ID drops repeats of an event. It may be empty.
	ID string
	// Sound names what a player's report or WordTimes is about. It may be empty.
	Sound string
	// Stamp is when this happened, in milliseconds on the source's own clock. Zero is unknown.
	Stamp int64
	// Remaining postpones a SetSpeaking false, for servers that send a reply faster than it plays.
	// With a SetThinking true it takes the place of ThinkingLimit, for a source that may never say false.
	Remaining time.Duration
	// PlaysOn goes with a listening or thinking true. The source's reply plays on through the new turn, which therefore does not end it.
	PlaysOn bool
	// Unmeasured goes with a SetSpeaking false whose distance from its true is no guide to the audio's length.
	Unmeasured bool
	// Audio goes with a SetSpeaking false. It is the exact length of the reply's audio, or zero if that is not known.
	Audio time.Duration
	// Words are in order. They may repeat those of an earlier WordTimes.
	Words   []Word
	Fault   Fault
	Gesture Gesture
	Action  Action
	Timer   Timer
	Volume  Volume
	Notice  Notice
}

// Word is when one word sounds, on a clock that runs with the reply's audio from any origin.
type Word struct{ Start, End time.Duration }

// Fault describes an Error, as its source did. Any of it may be private.
type Fault struct {
	Module  string `json:"module,omitempty"`
	Code    string `json:"code,omitempty"`
	Message string `json:"message,omitempty"`
}
