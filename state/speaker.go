package state

import (
	"math"
	"time"
)

// Never is the deadline when nothing is pending.
const Never time.Duration = math.MaxInt64

// Speaker is the machine's ear. The machine tells it what the server says of each reply,
// and it answers with what can be heard. It must be as pure as the machine.
type Speaker interface {
	// Begin says that the server started a reply. Without an End since the last Begin,
	// the new reply continues the old one's tail.
	Begin(now time.Duration)
	// Done says that no more audio is coming. Length is the server's own measure of the reply since
	// the last Begin, or zero if it is not known, as when the link was lost.
	Done(now, length time.Duration)
	// Interrupt says that the reply was cut short. It implies Done, and may also follow it.
	Interrupt(now time.Duration)
	// Player passes on PlayerStarted, PlayerFinished and PlayerUnsure, during a reply or not.
	Player(now time.Duration, report Input)
	// Judge is called between Begin and End, after every input and by Verdict.Recheck at the latest.
	Judge(now time.Duration) Verdict
	// End says that the machine has closed the reply, and why.
	End(now time.Duration, by EndedBy)
}

// Hearing is what a Speaker makes of the open reply.
type Hearing uint8

const (
	// Deaf means that nothing can hear this reply, so the server's word is all there is.
	Deaf Hearing = iota
	// Awaited means that something could hear the reply, but it has not begun.
	Awaited
	// Audible means that the reply is playing, or is in a pause between its sentences.
	Audible
	// Suspended means that the sound has long stopped but the server is not done. The reply may resume.
	Suspended
	// Over means that the reply has ended for good.
	Over
)

// Verdict is a Speaker's answer.
type Verdict struct {
	Hearing Hearing
	// EndedBy goes with Suspended and Over.
	EndedBy EndedBy
	// LastSound is when the reply was last audible, or zero if it never was.
	LastSound time.Duration
	// Recheck is the later time at which the verdict could change with no further input, or Never.
	Recheck time.Duration
}
