package lva

import (
	"time"

	"agentd/protocol"
	"agentd/source"
	"agentd/state"
)

// A media player announcement, another peripheral's tone or a player error replaces the chime or the reply,
// and the assistant then sends no event at all. These limits end such a turn.
const (
	// chimeLimit is how long listening may take to follow the wake word. No microphone is open before it.
	chimeLimit = 5 * time.Second
	// synthesisWait is allowed for a reply's audio to begin, since tts_speaking comes before it is fetched.
	synthesisWait = 10 * time.Second
	// timePerByte is about three times what speech takes for a byte of text, which leaves room for slow synthesis.
	timePerByte = 200 * time.Millisecond
	// digitBytes is how many bytes a digit counts for, since a number is said in words.
	digitBytes = 5
)

// listenLimit is when listening counts as stuck. It shows during speech recognition too, which can take 37 s on a Pi.
const listenLimit = time.Minute

// speechLimit is the most that a text can take to be said, or zero for no text.
func speechLimit(text string) time.Duration {
	if text == "" {
		return 0
	}
	bytes := len(text)
	for i := range len(text) {
		if '0' <= text[i] && text[i] <= '9' {
			bytes += digitBytes - 1
		}
	}
	return synthesisWait + time.Duration(bytes)*timePerByte
}

// followReply bounds a reply by its text, which comes before tts_speaking or, with streaming speech, after it.
func (d *decoder) followReply(now time.Duration, e event) {
	switch e.Type {
	case "tts_text":
		d.replyLimit = e.speechLimit
	case "tts_speaking":
		d.replyEndsBy = state.Never // An announcement has no text.
	case "wake_word_detected", "listening", "thinking", "tts_finished", "pipeline_error", "disconnected":
		d.replyLimit = 0
	}
	if d.speaking && d.replyLimit > 0 {
		d.replyEndsBy, d.replyLimit = now+d.replyLimit, 0
	}
}

func (d *decoder) listeningDeadline() time.Duration {
	switch {
	case d.chiming:
		return d.listenedAt + chimeLimit
	case d.listening && !d.stuck:
		return d.listenedAt + listenLimit
	}
	return state.Never
}

func (d *decoder) replyDeadline() time.Duration {
	if d.speaking {
		return d.replyEndsBy
	}
	return state.Never
}

// deadline is when expire must be called, or state.Never.
func (d *decoder) deadline() time.Duration {
	return min(d.listeningDeadline(), d.replyDeadline(), d.timers.all.Deadline())
}

// expire gives up on the events that have not come. Stuck listening stays lit, since the microphone may be open.
func (d *decoder) expire(now time.Duration) protocol.Message {
	inputs := d.timers.expire(now)
	if now >= d.replyDeadline() {
		inputs = d.endReply(inputs, false)
	}
	switch {
	case now < d.listeningDeadline():
	case d.chiming:
		d.chiming, d.listening = false, false
		inputs = append(inputs, source.Lower(state.SetListening))
	default:
		d.stuck = true
	}
	return protocol.Message{Type: "lva.timeout", Inputs: inputs}
}
