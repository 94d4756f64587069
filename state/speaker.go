package state

import (
	"math"
	"time"
)

// Never is the deadline when nothing is pending.
const Never time.Duration = math.MaxInt64

// Speaker judges a reply by what can be heard. It must be as pure as the machine.
type Speaker interface {
	// Begin says that a source started a reply. Without an End since the last Begin, it continues that reply's tail.
	Begin(now time.Duration, reply Reply)
	// Player passes on PlayerStarted, PlayerFinished and PlayerUnsure, during a reply or not.
	Player(now time.Duration, report Input)
	// Judge is called between Begin and End, after every input and by Verdict.Recheck at the latest.
	Judge(now time.Duration, reply Reply) Verdict
	// End says that the machine has closed the reply, and how speaking last ended.
	End(now time.Duration, by EndedBy)
}

// Reply is what the sources have said of the open reply.
type Reply struct {
	// Source is the one that began it.
	Source  Source
	BeganAt time.Duration
	// Done is set once no more audio is coming: the false has taken effect, or the reply was interrupted.
	Done   bool
	DoneAt time.Duration
	// Length is the time from the true to the false, or zero if that is no guide to the audio's length.
	Length time.Duration
	// Audio is the audio's exact length, or zero. It comes with the false, which may take effect much later.
	Audio time.Duration
	Words Words

	// Abandoned is set if it is Done for want of a source, which has lost its link or ended the conversation.
	Abandoned     bool
	Interrupted   bool
	InterruptedAt time.Duration
	// ListenedAt is when the source last began to listen, or zero. That shows that a missing false is lost and not late.
	ListenedAt time.Duration
	// NextTurn is set for the one verdict at which the source begins to listen or to think, well after Done or after it last listened.
	NextTurn bool
}

// Hearing is what a Speaker makes of the open reply.
type Hearing uint8

const (
	// Awaited means that the reply is taken to be playing, or about to, but that nothing has heard it.
	Awaited Hearing = iota
	// Audible means that the reply is playing, or is in a pause between its sentences.
	Audible
	// Paused means that the sound has long stopped but the turn goes on, as in a tool call.
	Paused
	// Stopped means that the reply seems to have ended. It resumes if the voice does.
	Stopped
	// Over means that the reply has ended for good.
	Over
)

// Verdict is a Speaker's answer.
type Verdict struct {
	Hearing Hearing
	// EndedBy and Reason go with Paused, Stopped and Over.
	EndedBy EndedBy
	Reason  Reason
	// LastSound is when the reply was last audible, or zero if it never was.
	LastSound time.Duration
	// Recheck is the later time at which the verdict could change with no further input, or Never.
	Recheck time.Duration
}

// Speaking reports whether the verdict shows as speaking.
func (v Verdict) Speaking() bool { return v.Hearing <= Audible }
