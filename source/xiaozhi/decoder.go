package xiaozhi

import (
	"time"

	"agentd/protocol"
	"agentd/source"
	"agentd/state"
)

// Name is the event_type of the lines that carry these messages.
const Name = "xiaozhi"

// earlyStart is a wait from tts start to the first sentence that is too long to be the network's.
const earlyStart = 300 * time.Millisecond

// Decoder is a source.Stack. Its zero value is ready for use.
type Decoder struct {
	source.Follower
	// startsEarly is set once the server has been seen to send tts start before it has anything to say.
	startsEarly bool
	// hasReplied is set from the first tts start. No answer to the last stt can be ready before answerAfter.
	hasReplied  bool
	answerAfter time.Duration
	// mode is how the device listens, or empty if it does not or has not said.
	mode  string
	phase phase
	// startedAt is when tts start came. Unmeasured is set if speaking was raised then, well before the sound.
	startedAt  time.Duration
	unmeasured bool
}

// phase is how far the reply has come.
type phase int

const (
	noReply phase = iota
	started
	sounding
	// aborted lasts until the next tts start, since sentences that were on their way are never played.
	aborted
)

// message is the fields that are read of any type. Its Type is empty if it means nothing here.
type message struct {
	source.Echo
	mode, alert string
}

// Decode implements source.Stack.
func (d *Decoder) Decode(now time.Duration, payload protocol.Object, transcripts bool) (protocol.Message, error) {
	m := readMessage(payload, transcripts)
	if err := payload.Err(); err != nil {
		return protocol.Message{}, err
	}
	if m.Type == "" {
		return protocol.Message{}, protocol.ErrUnknown
	}
	d.Turn.Begin(now)
	d.take(now, &m)
	return d.Message(Name, m.Echo), nil
}

// Reset implements source.Stack.
func (d *Decoder) Reset() { *d = Decoder{startsEarly: d.startsEarly, hasReplied: d.hasReplied} }

// Interrupted implements source.Stack.
func (d *Decoder) Interrupted(now time.Duration, inputs []state.Input) []state.Input {
	if d.replying() {
		d.phase = aborted
	}
	return d.Follower.Interrupted(now, inputs)
}

func (d *Decoder) replying() bool { return d.phase == started || d.phase == sounding }

func (d *Decoder) abort() {
	d.phase = aborted
	d.Turn.BargeIn()
}

func readMessage(o protocol.Object, transcripts bool) (m message) {
	switch m.Type = source.Known(o.Require("type").String("type"), "hello", "goodbye", "listen", "abort", "stt", "tts", "alert"); m.Type {
	case "listen":
		m.State = source.Known(o.Require("state").String("state"), "start", "stop", "detect")
		m.mode = source.Known(o.String("mode"), "auto", "manual", "realtime")
	case "tts":
		m.State = source.Known(o.Require("state").String("state"), "start", "sentence_start", "stop")
		m.Text = o.Words("text", transcripts)
	case "stt":
		m.Text = o.Words("text", transcripts)
	case "alert":
		m.alert = source.ErrorText(o, "message")
	}
	if (m.Type == "listen" || m.Type == "tts") && m.State == "" {
		return message{}
	}
	return m
}

func (d *Decoder) take(now time.Duration, m *message) {
	turn, replying := &d.Turn, d.replying()
	switch m.Type + " " + m.State {
	case "hello ":
		d.mode, d.phase = "", noReply
		turn.Restart()
	case "goodbye ": // A device has a session only while it converses, so this is no lost link.
		d.mode, d.phase = "", noReply
		turn.Close()
	case "listen start":
		d.mode = m.mode
		if turn.Listen(true); replying && d.mode != "realtime" {
			d.abort() // The device drops the audio that comes while it listens.
		}
	case "listen stop":
		if turn.Listen(false); !replying && (d.mode == "manual" || d.mode == "") {
			turn.AwaitAnswer()
		}
		d.mode = ""
	case "abort ":
		d.abort()
		turn.Rest()
	case "stt ": // In a reply, it is only text for the screen.
		if !replying {
			d.answerAfter = now + earlyStart
			turn.Think(source.AnswerWait)
		}
	case "tts start":
		d.start(now)
	case "tts sentence_start":
		d.sentence(now)
	case "tts stop":
		d.stop(replying)
	case "alert ":
		if turn.Fail(state.Fault{Module: Name, Code: "alert", Message: m.alert}); !replying {
			turn.Rest()
		}
	}
}

func (d *Decoder) start(now time.Duration) {
	d.phase, d.startedAt, d.unmeasured = started, now, false
	if d.mode != "realtime" {
		d.Turn.Listen(false)
	}
	// Until the server has shown its way, a start that comes with the user's words is too soon to be the answer.
	early := d.startsEarly || !d.hasReplied && now < d.answerAfter
	if d.hasReplied = true; early {
		d.Turn.Think(state.ThinkingLimit)
	} else {
		d.speak()
	}
}

func (d *Decoder) sentence(now time.Duration) {
	if d.phase == started && now-d.startedAt > earlyStart {
		d.unmeasured, d.startsEarly = d.Turn.Playing(), true
	}
	if d.phase != aborted {
		d.phase = sounding
		d.speak()
	}
}

func (d *Decoder) speak() {
	d.Turn.FullDuplex = d.mode == "realtime"
	d.Turn.Speak()
}

func (d *Decoder) stop(replying bool) {
	if d.phase == aborted {
		return // This only confirms the abort, and the next turn may have begun.
	}
	d.phase = noReply
	if d.Turn.StopSpeaking(); d.unmeasured {
		d.Turn.StopUnmeasured()
	}
	if d.Turn.Rest(); replying && d.mode == "auto" {
		d.Turn.Listen(true)
	}
}
