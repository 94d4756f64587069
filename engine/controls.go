package engine

import (
	"time"

	"agentd/button"
	"agentd/state"
)

const (
	// talkAfterStop is how long push-to-talk must stay down after it stopped something, before it listens. A tap only stops.
	talkAfterStop = 500 * time.Millisecond
	// maxTalk ends a push-to-talk whose release never comes.
	maxTalk = 30 * time.Second
)

// Controls are the settings of the buttons and the switch. The zero value is the default.
type Controls struct {
	Button button.Actions
	// MuteSwitch says that the device has one.
	MuteSwitch bool
}

// controls is what the engine remembers of the buttons and the switch.
type controls struct {
	press      press
	talk       talk
	muteSwitch muteSwitch
}

// press is what the action button did as it went down, kept until its gesture is known.
type press struct {
	source state.Source
	// stopped is the action that it asked for, if any.
	stopped    state.Action
	pushToTalk bool
}

// talk is a push-to-talk button that is held. Each time is zero unless it is awaited.
type talk struct {
	source          state.Source
	startAt, stopAt time.Duration
}

// act carries out what an input asks for, once the machine has taken it.
func (e *Engine) act(input state.Input) {
	switch input.Kind {
	case state.Request:
		e.result.Commands = append(e.result.Commands, input.Action)
	case state.ButtonDown:
		e.buttonDown(input.Source)
	case state.ButtonPress:
		e.buttonPress(input)
	case state.ButtonUp:
		e.stopTalk()
	case state.ToggleMute:
		e.ask(e.choose(button.ToggleMute))
	case state.Gone:
		if input.Source == e.controls.talk.source {
			e.stopTalk()
		}
	}
	e.followMuteSwitch(input)
}

// ask makes a request of the engine's own. It is no part of a recording, since a replay makes it again.
func (e *Engine) ask(action state.Action) {
	if action == "" || e.checkAction(action) != nil {
		return
	}
	events, _ := e.machine.Apply(e.now, state.Input{Kind: state.Request, Action: action})
	e.result.Events, e.result.Commands = append(e.result.Events, events...), append(e.result.Commands, action)
}

// choose says what a configured action asks for in the present state, or "" for nothing.
func (e *Engine) choose(action button.Action) state.Action {
	switch action {
	case button.None:
		return ""
	case button.ToggleMute:
		if e.machine.Muted() {
			return state.AskUnmute
		}
		return state.AskMute
	case button.Auto, button.Stop:
		switch {
		case e.machine.Indicators(e.now).Timer.Ringing:
			return state.AskTimerStop
		case e.machine.State().Busy():
			return state.AskInterrupt
		case action == button.Auto && !e.machine.Muted():
			return state.AskListen
		}
		return ""
	}
	return state.Action(action)
}

// buttonDown stops the bell or the turn at once if a single press would, since the gesture is known only much later.
func (e *Engine) buttonDown(source state.Source) {
	actions := e.settings.Controls.Button
	stop := e.choose(button.Stop)
	if actions.PushToTalk && stop == state.AskInterrupt && e.machine.State() == state.Listening {
		stop = "" // The person wants to talk, and is being listened to.
	}
	if !actions.PushToTalk && stop != e.choose(actions.Of(state.Single)) {
		stop = ""
	}
	e.controls.press = press{source, stop, actions.PushToTalk}
	e.ask(stop)
	if !actions.PushToTalk {
		return
	}
	e.controls.talk.source = source
	if stop == "" {
		e.startTalk()
	} else {
		e.controls.talk.startAt = e.now + talkAfterStop
	}
}

// buttonPress does a gesture's action. One that has stopped something neither stops it again nor starts listening.
func (e *Engine) buttonPress(input state.Input) {
	var down press
	if e.controls.press.source == input.Source {
		down, e.controls.press = e.controls.press, press{}
	}
	action := e.choose(e.settings.Controls.Button.Of(input.Gesture))
	single := input.Gesture == state.Single || input.Gesture == ""
	if down.pushToTalk || down.stopped != "" && (single || action == down.stopped || action == state.AskListen) {
		return
	}
	e.ask(action)
}

func (e *Engine) startTalk() {
	talk := &e.controls.talk
	talk.startAt = 0
	if talk.stopAt == 0 && !e.machine.Muted() && e.checkAction(state.AskListen) == nil {
		talk.stopAt = e.now + maxTalk
		e.ask(state.AskListen)
	}
}

func (e *Engine) stopTalk() {
	if e.controls.talk.stopAt != 0 {
		e.ask(state.AskListenStop)
	}
	e.controls.talk = talk{}
}

// advanceControls does what has come due.
func (e *Engine) advanceControls() {
	if e.now >= awaited(e.controls.talk.startAt) {
		e.startTalk()
	}
	if e.now >= awaited(e.controls.talk.stopAt) {
		e.stopTalk()
	}
	if !e.settings.Controls.MuteSwitch {
		e.controls.muteSwitch.read = false // so that a switch which a reload adds starts unread
	}
	e.askMuteAgain()
}

// controlsDeadline is when advanceControls must next be called, or state.Never.
func (e *Engine) controlsDeadline() time.Duration {
	c := &e.controls
	return min(awaited(c.talk.startAt), awaited(c.talk.stopAt), c.muteSwitch.deadline())
}

func awaited(at time.Duration) time.Duration {
	if at == 0 {
		return state.Never
	}
	return at
}
