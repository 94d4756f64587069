package bench

import (
	"fmt"
	"strings"
	"time"

	"agentd/state"
)

// Reply is how one reply went.
type Reply struct {
	// Device and Number count from 1.
	Device, Number int
	// Early is set if speaking was left too soon, even if it resumed.
	Early bool

	device *device
	turn   turn
	// end is agentd's last end, or the end of the turn if it was still speaking.
	end    time.Duration
	events []state.Event
	timers timerEnds
}

// judge finds what the session's events made of one turn.
func judge(t turn, events []state.Event) Reply {
	r := Reply{turn: t, end: t.over}
	shown := state.Idle
	for _, event := range events {
		if event.At > t.over {
			break
		}
		if shown = event.State; event.At < t.trueAt {
			continue
		}
		if event.Type == state.SpeakingEnded {
			r.end = event.At
		}
		if event.Type == state.SpeakingEnded || len(r.events) > 0 && event.Type == state.SpeakingStarted {
			r.events = append(r.events, event)
		}
		waitsForTool := shown == state.Thinking && event.At >= t.toolCall.low-earlyBy && event.At <= t.toolCall.high
		r.Early = r.Early || len(r.events) > 0 && shown != state.Speaking && !waitsForTool && t.isEarly(event.At)
	}
	switch {
	case shown == state.Speaking:
		r.end = t.over
	case len(r.events) == 0: // it never showed speaking
		r.end = t.trueAt
	}
	r.Early = r.Early || t.isEarly(r.end)
	return r
}

// Lateness is that of the last end.
func (r Reply) Lateness() time.Duration { return r.end - r.turn.due }

// Parameters are what was drawn for the reply's device.
func (r Reply) Parameters() string { return fmt.Sprintf("%+v", *r.device) }

// Timeline tells what happened, in milliseconds from the arrival of the server's true. A pause is its start and length.
func (r Reply) Timeline() string {
	t := r.turn
	at := func(moment time.Duration) int64 { return (moment - t.trueAt).Milliseconds() }
	var b strings.Builder
	fmt.Fprintf(&b, "onset %d, pauses [", at(length(t.phrases[0].start)))
	for i, next := range t.phrases[1:] {
		fmt.Fprintf(&b, " %d+%d", at(length(t.phrases[i].end)), length(next.start-t.phrases[i].end).Milliseconds())
	}
	fmt.Fprintf(&b, " ], false %d, true end %d, audio end %d", at(t.falseAt), at(t.trueEnd()), at(length(t.audio.end)))
	for _, event := range r.events {
		if event.Type == state.SpeakingStarted {
			fmt.Fprintf(&b, "; resumed %d", at(event.At))
		} else {
			fmt.Fprintf(&b, "; ended %d by %s (%s) to %s", at(event.At), event.EndedBy, event.Reason, event.State)
		}
	}
	if r.end == t.over {
		fmt.Fprintf(&b, "; still speaking at %d", at(t.over))
	}
	return b.String()
}
