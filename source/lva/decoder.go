package lva

import (
	"time"

	"agentd/protocol"
	"agentd/source"
	"agentd/state"
)

// replayWindow is how soon after its snapshot the server repeats its last state, however old that is.
const replayWindow = 500 * time.Millisecond

// decoder turns the events of one connection into messages. It is pure: time is given to it.
type decoder struct {
	replayUntil      time.Duration
	greetedConnected bool   // the snapshot said that Home Assistant is connected
	previous         string // the type of the last event

	muted      bool
	heldByMute bool // a turn began under the mute, and the unmute will open its microphone
	chiming    bool // the wake chime plays, and listening has yet to come
	listening  bool // from the wake word on
	thinking   bool
	speaking   bool
	stopping   bool // stop_pipeline was sent during this reply
	stopReply  bool // stop_pipeline was sent during this turn, before its reply
	turnCut    bool // a bell took the player from a turn, which the assistant then never ends

	listenedAt time.Duration
	stuck      bool // listening has lasted for listenLimit
	// replyLimit is the most that the reply's text can take, or zero if no text has come. ReplyEndsBy is when that runs out.
	replyLimit, replyEndsBy time.Duration

	timers timers
	// bellSilenced is set when a chime or a reply has taken the player from a bell, which the assistant still counts as ringing.
	bellSilenced bool
	// bellIsOld is set when a client has connected since the last bell began.
	bellIsOld bool
	// idleDue is set when the next idle belongs to a turn's end or an unmute, and so says nothing of timers.
	idleDue         bool
	stopAnswerUntil time.Duration
}

// decode takes the result of readEvent. An event that means nothing here is given too, since it may be the replayed one.
func (d *decoder) decode(now time.Duration, e event) (protocol.Message, error) {
	replayed := now < d.replayUntil
	d.replayUntil = 0
	switch {
	case e.Type == "", e.Type == "pipeline_error" && replayed:
		return protocol.Message{}, protocol.ErrUnknown
	case e.Type == "snapshot":
		d.replayUntil, d.greetedConnected = now+replayWindow, *e.Data.HAConnected
	case e.Type == "disconnected" && d.isStale(e, replayed):
		e.Data.HAConnected = new(true)
		return e.message(d.otherClientLeft()), nil
	case e.Type == "disconnected":
		e.Data.HAConnected = nil
	case e.Type == "wake_word_detected" && !replayed:
		d.muted = false // a muted assistant hears no wake word
	}
	inputs := append(d.timerInputs(now, e, replayed), d.inputs(e)...)
	if e.Data.Volume != nil {
		inputs = append(inputs, state.Input{Kind: state.SetVolume, Volume: state.Volume{Value: float32(*e.Data.Volume)}})
	}
	d.followTurn(now, e.Type, inputs)
	d.followReply(now, e)
	return e.message(inputs), nil
}

// isStale reports whether Home Assistant is still connected after a disconnected. The client puts a fresh snapshot's
// word into the event, if it can get one.
func (d *decoder) isStale(e event, replayed bool) bool {
	if e.Data.HAConnected != nil {
		return *e.Data.HAConnected
	}
	return replayed && d.greetedConnected
}

// otherClientLeft ends a bell that began before the newest connection, since a bell dies with the connection that rang it.
func (d *decoder) otherClientLeft() []state.Input {
	inputs := []state.Input{source.Raise(state.SetLink)}
	if d.bellIsOld {
		inputs = append(inputs, d.timers.endBell()...)
	}
	return inputs
}

// followTurn remembers how far the turn has come.
func (d *decoder) followTurn(now time.Duration, eventType string, inputs []state.Input) {
	if eventType == "wake_word_detected" || eventType == "listening" && !d.chiming {
		d.stopReply = false // this is a new turn
	}
	for _, input := range inputs {
		switch {
		case input.Kind == state.SetListening:
			d.listening, d.chiming = input.On, input.On && eventType == "wake_word_detected"
			d.listenedAt, d.stuck = now, false
		case input.Kind == state.SetThinking:
			d.thinking = input.On
		case input.Kind == state.SetLink && !input.On:
			d.chiming, d.listening, d.thinking, d.stuck = false, false, false, false
		}
	}
	d.previous = eventType
}

// timerInputs is what an event means for the timers. Whatever takes the player from a bell ends it, with no word of that.
func (d *decoder) timerInputs(now time.Duration, e event, replayed bool) []state.Input {
	switch e.Type {
	case "timer_ticking", "timer_updated":
		return d.timers.set(now, e.Data.timer(), e.Type == "timer_updated")
	case "timer_ringing":
		d.turnCut, d.bellIsOld = d.speaking || d.chiming, false
		if replayed {
			return d.timers.ring(e.Data.timer(), now+replayedRingLimit)
		}
		return d.timers.ring(e.Data.timer(), now+ringLimit)
	case "tts_finished":
		d.idleDue = true
	case "muted":
		d.idleDue, d.bellSilenced = !*e.Data.Muted, d.bellSilenced || d.timers.ringing()
		return d.timers.endBell()
	case "tts_speaking":
		d.idleDue, d.bellSilenced = false, d.bellSilenced || d.timers.ringing()
		return d.timers.endBell()
	case "wake_word_detected", "listening":
		d.idleDue, d.bellSilenced = false, false
		return d.timers.endBell()
	case "zeroconf":
		d.bellIsOld = true
	case "disconnected":
		d.bellSilenced = false
		return d.timers.disconnect()
	case "idle":
		return d.idle(now)
	}
	return nil
}

// idle works out which of its four meanings an idle has. None of them changes the turn, which tts_finished ends.
func (d *decoder) idle(now time.Duration) []state.Input {
	switch {
	case d.idleDue:
		d.idleDue = false
	case now < d.stopAnswerUntil:
		d.stopAnswerUntil = 0
	case d.timers.ringing():
		return d.timers.endBell()
	default:
		return d.timers.cancel()
	}
	return nil
}

func (d *decoder) inputs(e event) []state.Input {
	switch e.Type {
	case "listening":
		// A mute cuts the chime short, and the turn then begins. A conversation that continues into a mute ends instead.
		d.heldByMute = d.muted && d.previous == "muted"
	case "stt_text", "thinking", "tts_finished", "pipeline_error", "disconnected", "zeroconf":
		d.heldByMute = false
	}
	switch e.Type {
	case "snapshot":
		d.muted = *e.Data.Muted
		return []state.Input{{Kind: state.SetLink, On: *e.Data.HAConnected}, {Kind: state.SetMuted, On: d.muted}}
	case "zeroconf":
		if e.Data.Status == "connected" {
			// The microphone now goes to the new connection, so a question that was under way is lost.
			return []state.Input{source.Raise(state.SetLink), source.Lower(state.SetListening), source.Lower(state.SetThinking)}
		}
	case "disconnected":
		d.speaking, d.stopping = false, false
		return []state.Input{source.Lower(state.SetLink)}
	case "muted":
		// Either way a chime takes the player from the reply or the wake chime. An unmute leaves an open microphone open.
		d.muted = *e.Data.Muted
		open := !d.muted && (d.heldByMute || d.listening && !d.chiming)
		d.heldByMute = false
		return d.endReply([]state.Input{{Kind: state.SetMuted, On: d.muted}, {Kind: state.SetListening, On: open}}, d.stopping)
	case "wake_word_detected", "listening":
		// A conversation that continues into a mute says listening, opens no microphone, and says no more.
		// A reply that is still playing has just been replaced by the wake chime.
		listening, muted := state.Input{Kind: state.SetListening, On: !d.muted}, state.Input{Kind: state.SetMuted, On: d.muted}
		return d.endReply([]state.Input{listening, muted, source.Lower(state.SetThinking)}, e.Type == "wake_word_detected")
	case "stt_text", "thinking":
		return []state.Input{source.Raise(state.SetThinking), source.Lower(state.SetListening)}
	case "tts_speaking":
		d.speaking, d.stopping = true, false
		return []state.Input{source.Raise(state.SetSpeaking), source.Lower(state.SetListening), source.Lower(state.SetThinking)}
	case "tts_finished":
		// It can come before the sound ends, so it is the server's word and no player's report.
		return d.endReply([]state.Input{source.Lower(state.SetListening), source.Lower(state.SetThinking)}, d.stopping)
	case "timer_ringing":
		// The bell takes the player, and no tts_finished follows. After the wake chime, no microphone opens.
		if d.chiming {
			return []state.Input{source.Lower(state.SetListening)}
		}
		return d.endReply(nil, false)
	case "pipeline_error":
		return d.endReply([]state.Input{{Kind: state.Error, Fault: e.Data.fault()}, source.Lower(state.SetListening), source.Lower(state.SetThinking)}, false)
	}
	return nil
}

// endReply adds the end of the reply to inputs, if one is playing.
func (d *decoder) endReply(inputs []state.Input, cutShort bool) []state.Input {
	if !d.speaking {
		return inputs
	}
	d.speaking, d.stopping = false, false
	if cutShort {
		inputs = append(inputs, state.Input{Kind: state.Interrupt})
	}
	// tts_speaking comes before the audio is even fetched, and tts_finished before the player's buffer has run out.
	return append(inputs, state.Input{Kind: state.SetSpeaking, Unmeasured: true})
}
