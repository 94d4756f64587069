package testbed

import (
	"fmt"
	"strings"
	"time"

	"agentd/playback"
	"agentd/protocol"
	"agentd/state"
)

// Stage is the real machine and detector on a device with no monitor, in virtual time.
type Stage struct {
	Machine *state.Machine
	Seen    []string
	// Timers has each input about a timer, as "1000 set a 5s/1m0s". Those are kept out of the story.
	Timers []string
}

// NewStage returns an idle stage at time zero.
func NewStage() *Stage {
	detector := playback.NewDetector(playback.Auto)
	detector.SetBlindTail(0) // so that each end shows when the decoder put it
	return &Stage{Machine: state.New(detector, 30*time.Second)}
}

// Apply gives the machine a decoder's message.
func (s *Stage) Apply(now time.Duration, message protocol.Message) {
	s.RunUntil(now)
	for _, input := range message.Inputs {
		if text := describeTimer(input); text != "" {
			s.Timers = append(s.Timers, fmt.Sprintf("%d %s", now.Milliseconds(), text))
		} else if input.Kind != state.SetVolume {
			events, _ := s.Machine.Apply(now, input)
			s.note(events)
		}
	}
}

func describeTimer(input state.Input) string {
	switch timer := input.Timer; {
	case input.Kind == state.SetTimer && timer.Paused:
		return fmt.Sprintf("pause %s %v/%v", timer.ID, timer.Left, timer.Total)
	case input.Kind == state.SetTimer:
		return fmt.Sprintf("set %s %v/%v", timer.ID, timer.Left, timer.Total)
	case input.Kind == state.RingTimer:
		return "ring " + timer.ID
	case input.Kind == state.ClearTimer:
		return "clear " + timer.ID
	}
	return ""
}

// RunUntil lets the deadlines up to now pass.
func (s *Stage) RunUntil(now time.Duration) {
	for s.Machine.Deadline() <= now && s.Machine.Deadline() != state.Never {
		s.note(s.Machine.Advance(s.Machine.Deadline()))
	}
}

// note writes each event as "8150 player": its time, and what started, what ended speaking, or else its type.
func (s *Stage) note(events []state.Event) {
	for _, event := range events {
		name := strings.TrimSuffix(string(event.Type), "_started")
		switch {
		case event.Type == state.SpeakingEnded:
			name = "by " + string(event.EndedBy)
		case strings.HasSuffix(name, "_ended") && event.State.Busy():
			continue
		case strings.HasSuffix(name, "_ended"):
			name = string(event.State)
		}
		s.Seen = append(s.Seen, fmt.Sprintf("%d %s", event.At.Milliseconds(), name))
	}
}

// Story lets every deadline pass, and tells all that happened.
func (s *Stage) Story() string {
	s.RunUntil(state.Never)
	return strings.Join(s.Seen, ", ")
}
