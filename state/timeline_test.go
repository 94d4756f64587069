package state_test

import (
	"fmt"
	"strings"
	"time"

	"agentd/state"
)

const (
	ms      = time.Millisecond
	maxTail = 30 * time.Second
)

// step is an input that arrives at a millisecond.
type step struct {
	at int64
	state.Input
}

func flag(kind state.Kind, on bool) func(at int64) step {
	return func(at int64) step { return step{at, state.Input{Kind: kind, On: on}} }
}

var (
	listen, unlisten = flag(state.SetListening, true), flag(state.SetListening, false)
	think, unthink   = flag(state.SetThinking, true), flag(state.SetThinking, false)
	speak, unspeak   = flag(state.SetSpeaking, true), flag(state.SetSpeaking, false)
	connect, drop    = flag(state.SetLink, true), flag(state.SetLink, false)
	mute, unmute     = flag(state.SetMuted, true), flag(state.SetMuted, false)
	interrupt        = flag(state.Interrupt, false)
)

func (s step) stamped(stamp int64) step { s.Stamp = stamp; return s }
func (s step) id(id string) step        { s.ID = id; return s }

// speaker hears a reply until a set time, and is deaf if that is zero.
type speaker struct {
	until time.Duration
	reply state.Reply
}

func (*speaker) Begin(time.Duration, state.Reply)  {}
func (*speaker) Player(time.Duration, state.Input) {}
func (*speaker) End(time.Duration, state.EndedBy)  {}

func (s *speaker) Judge(now time.Duration, reply state.Reply) state.Verdict {
	s.reply = reply
	verdict := state.Verdict{Hearing: state.Over, EndedBy: state.BySilence, LastSound: s.until, Recheck: state.Never}
	switch {
	case s.until == 0 && reply.Interrupted:
		verdict.EndedBy = state.ByInterrupt
	case s.until == 0 && reply.Done:
		verdict.EndedBy = state.ByServer
	case s.until == 0:
		verdict.Hearing = state.Awaited
	case now < s.until:
		verdict.Hearing, verdict.LastSound, verdict.Recheck = state.Audible, now, s.until
	case !reply.Done && reply.ListenedAt == 0:
		verdict.Hearing = state.Paused
	}
	return verdict
}

// play runs the steps, and then every deadline that is left.
func play(machine *state.Machine, steps []step) []state.Event {
	var all []state.Event
	advance := func(to time.Duration) {
		for machine.Deadline() < to {
			all = append(all, machine.Advance(machine.Deadline())...)
		}
	}
	for _, s := range steps {
		at := time.Duration(s.at) * ms
		advance(at)
		events, _ := machine.Apply(at, s.Input)
		all = append(all, events...)
	}
	advance(state.Never)
	return all
}

// story tells events in short: "100 speaking, 900 (silence+400) idle".
func story(events []state.Event) string {
	var parts []string
	ending := ""
	for i, event := range events {
		text := string(event.State)
		switch {
		case event.Type == state.SpeakingEnded:
			ending = fmt.Sprintf("(%s+%d) ", event.EndedBy, event.Tail.Milliseconds())
			fallthrough
		case strings.HasSuffix(string(event.Type), "_ended"):
			if i+1 < len(events) && event.State.Busy() {
				continue // the start that follows tells it
			}
		case !strings.HasSuffix(string(event.Type), "_started"):
			text = "!" + string(event.Type)
		}
		parts = append(parts, fmt.Sprintf("%d %s%s", event.At.Milliseconds(), ending, text))
		ending = ""
	}
	return strings.Join(parts, ", ")
}
