package engine

import (
	"errors"
	"maps"
	"time"

	"agentd/state"
)

// MuteSwitch is the source whose SetMuted is the position of the hardware switch. No socket client can have this name.
const MuteSwitch state.Source = "mute_switch"

// muteSpacing is the least time between two repeated requests to mute, in case something unmutes in answer to each.
const muteSpacing = time.Second

// Why a request to listen or to unmute is refused.
var (
	ErrSwitchOn     = errors.New("the mute switch is on")
	ErrSwitchUnread = errors.New("the mute switch has not been read; if this lasts, `agentd status` says why")
)

// muteSwitch keeps every source muted while the switch is on.
type muteSwitch struct {
	read, on bool
	// signs are what sources have said, and not taken back, that suggests an open microphone. One that is still to be
	// answered with a request is true. Each is answered once, so a source that cannot mute, and says so, makes no loop.
	signs     map[sign]bool
	nextAskAt time.Duration
}

// sign is a source's link being up, its mute being off, or its listening being on.
type sign struct {
	source state.Source
	kind   state.Kind
}

// checkAction refuses to open the microphone unless the switch, if there is one, is known to be off.
func (e *Engine) checkAction(action state.Action) error {
	switch s := &e.controls.muteSwitch; {
	case action != state.AskListen && action != state.AskUnmute:
	case s.on:
		return ErrSwitchOn
	case e.settings.Controls.MuteSwitch && !s.read:
		return ErrSwitchUnread
	}
	return nil
}

// followMuteSwitch sees every input: the switch's own, and those of the sources that it must keep muted.
func (e *Engine) followMuteSwitch(input state.Input) {
	s := &e.controls.muteSwitch
	if input.Source != MuteSwitch || input.Kind != state.SetMuted {
		if s.on {
			s.note(input)
			e.askMuteAgain()
		}
		return
	}
	s.read = true
	if input.On == s.on {
		return // A switch that is off at boot must not undo a mute that was set elsewhere.
	}
	*s = muteSwitch{read: true, on: input.On, signs: map[sign]bool{}}
	if s.on {
		e.ask(state.AskMute)
	} else {
		e.ask(state.AskUnmute)
	}
}

func (s *muteSwitch) note(input state.Input) {
	this := sign{input.Source, input.Kind}
	switch kind, on := input.Kind, input.On; {
	case kind == state.SetLink && on, kind == state.SetListening && on, kind == state.SetMuted && !on:
		if _, said := s.signs[this]; !said {
			s.signs[this] = true
		}
	case kind == state.SetLink, kind == state.ReleaseLink, kind == state.Gone:
		maps.DeleteFunc(s.signs, func(old sign, _ bool) bool { return old.source == input.Source })
	case kind == state.SetListening, kind == state.Clear:
		delete(s.signs, sign{input.Source, state.SetListening})
	case kind == state.SetMuted:
		delete(s.signs, this)
		for old := range s.signs {
			s.signs[old] = s.signs[old] && old.source != input.Source // It has muted, so it need not be asked.
		}
	}
}

func (e *Engine) askMuteAgain() {
	s := &e.controls.muteSwitch
	if e.now < s.deadline() {
		return
	}
	for answered := range s.signs {
		s.signs[answered] = false
	}
	s.nextAskAt = e.now + muteSpacing
	e.ask(state.AskMute)
}

// deadline is when a request to mute is due, or state.Never.
func (s *muteSwitch) deadline() time.Duration {
	for _, unanswered := range s.signs {
		if unanswered {
			return s.nextAskAt
		}
	}
	return state.Never
}

// presentControls tells a new engine that the switch has been read. The machine itself presents one that is on.
func (e *Engine) presentControls() []state.Input {
	if s := &e.controls.muteSwitch; s.read && !s.on {
		return []state.Input{{Source: MuteSwitch, Kind: state.SetMuted}}
	}
	return nil
}
