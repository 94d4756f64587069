package lva

import (
	"time"

	"agentd/protocol"
	"agentd/state"
)

// stopAnswerWait is how long the idle that answers a stop may take. The assistant sleeps for 1 s before it sends that.
const stopAnswerWait = 3 * time.Second

// commands has the assistant's name for each action. It has none that ends listening early and keeps the answer.
var commands = map[state.Action]string{
	state.AskInterrupt:  "stop_pipeline",
	state.AskListen:     "start_listening",
	state.AskMute:       "mute_mic",
	state.AskUnmute:     "unmute_mic",
	state.AskTimerStop:  "stop_timer_ringing",
	state.AskVolumeUp:   "volume_up",
	state.AskVolumeDown: "volume_down",
}

// Takes reports whether the assistant has a command for the action.
func Takes(action state.Action) bool { return commands[action] != "" }

// command notes that an action is being sent. It returns the command's name, and what sending it means at once.
func (d *decoder) command(now time.Duration, action state.Action) (name string, message protocol.Message) {
	bell := d.timers.ringing() || d.bellSilenced
	if action == state.AskTimerStop && bell && d.turnCut {
		// After stop_timer_ringing the assistant would still be in the turn that its bell cut, and deaf to its wake word.
		action = state.AskInterrupt
	}
	if action == state.AskInterrupt {
		// The assistant confirms it with a plain tts_finished, and cannot stop a reply that has not begun.
		d.stopping, d.stopReply, d.turnCut = d.speaking, d.replyDue(), false
	}
	if action == state.AskListen && d.listening {
		d.stopReply = false // the person wants to be heard after all
	}
	if bell && (action == state.AskInterrupt || action == state.AskTimerStop) {
		// Both commands stop a bell at once. The idle that says so is late, and never comes if the bell had timed out.
		message = protocol.Message{Type: "lva.stop", Inputs: d.timers.endBell()}
		d.stopAnswerUntil, d.bellSilenced = now+stopAnswerWait, false
	}
	return commands[action], message
}

// replyDue reports whether a turn is under way whose reply has not begun.
func (d *decoder) replyDue() bool { return d.listening || d.thinking }

// followUp is the action that the last event calls for, or "".
func (d *decoder) followUp() state.Action {
	unwanted := d.stopReply && d.speaking
	d.stopReply = d.stopReply && d.replyDue()
	switch {
	case unwanted: // the reply that has just begun was interrupted while the assistant was listening or thinking
		return state.AskInterrupt
	case d.bellSilenced && !d.speaking: // until it is stopped, no other timer rings
		return state.AskTimerStop
	}
	return ""
}
