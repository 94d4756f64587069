package pipecat

import (
	"strings"
	"time"

	"agentd/protocol"
	"agentd/source"
	"agentd/state"
)

// Name is the event_type of the lines that carry these messages.
const Name = "pipecat"

// Decoder is a source.Stack. Its zero value is ready for use.
type Decoder struct {
	source.Follower
	// generating is set while the LLM runs, and voiced once the bot has begun to speak during that run.
	generating, voiced bool
	// tools counts the calls that are running.
	tools int
}

// message is the fields that are read of any type.
type message struct {
	source.Echo
	cancelled, fatal bool
	errorText        string
}

// Decode implements source.Stack.
func (d *Decoder) Decode(now time.Duration, payload protocol.Object, transcripts bool) (protocol.Message, error) {
	m := readMessage(payload, transcripts)
	if err := payload.Err(); err != nil {
		return protocol.Message{}, err
	}
	if d.Turn.Begin(now); !d.take(&m) {
		return protocol.Message{}, protocol.ErrUnknown
	}
	return d.Message(Name, m.Echo), nil
}

// Reset implements source.Stack.
func (d *Decoder) Reset() { *d = Decoder{} }

func readMessage(o protocol.Object, transcripts bool) (m message) {
	switch m.Type = strings.Clone(o.Require("type").String("type")); m.Type {
	case "llm-function-call-stopped":
		m.cancelled = o.Object("data").Bool("cancelled")
	case "error":
		data := o.Object("data")
		m.fatal, m.errorText = data.Bool("fatal"), source.ErrorText(data, "error")
	case "user-transcription", "bot-transcription":
		if data := o.Object("data"); !data.Has("final") || data.Bool("final") {
			m.Text = data.Words("text", transcripts)
		}
	}
	return m
}

func (d *Decoder) take(m *message) (known bool) {
	turn := &d.Turn
	switch m.Type {
	case "bot-ready":
		turn.Connect() // A greeting may have begun already.
	case "user-started-speaking":
		turn.Listen(true)
	case "user-stopped-speaking":
		turn.AwaitAnswer()
		d.showWork()
	case "bot-llm-started":
		d.generating, d.voiced, d.tools = true, false, 0
		d.showWork()
	case "bot-llm-stopped":
		d.endGeneration()
	case "llm-function-call-started":
		d.tools++
		d.showWork()
	case "llm-function-call-in-progress":
		d.tools = max(d.tools, 1)
		d.showWork()
	case "llm-function-call-stopped":
		d.endTool(m.cancelled)
	case "bot-tts-started":
		if !turn.Playing() {
			turn.Think(source.AnswerWait)
			d.showWork()
		}
	case "bot-started-speaking":
		d.voiced = true
		turn.Speak()
	case "bot-stopped-speaking":
		turn.StopSpeaking()
		d.showWork()
	case "bot-interrupted": // Every turn of the user's raises one, with or without a reply to cut.
		d.dropWork()
		turn.BargeIn()
	case "error":
		d.fail(m)
	case "user-transcription", "bot-transcription":
		return m.Text != ""
	default:
		return false
	}
	return true
}

// showWork raises thinking if the LLM or a tool is running.
func (d *Decoder) showWork() {
	if d.generating {
		d.Turn.Think(state.ThinkingLimit)
	} else if d.tools > 0 {
		d.Turn.AwaitTool()
	}
}

func (d *Decoder) dropWork() {
	d.generating, d.tools = false, 0
	d.Turn.Rest()
}

func (d *Decoder) endGeneration() {
	if !d.generating {
		return // It was interrupted, or failed.
	}
	if d.generating = false; d.voiced {
		d.Turn.Rest()
	} else {
		d.Turn.Think(source.AnswerWait) // Synthesis follows, if there was anything to say.
	}
	d.showWork()
}

func (d *Decoder) endTool(cancelled bool) {
	if d.tools == 0 {
		return
	}
	if d.tools--; cancelled {
		d.Turn.Rest()
	} else {
		d.Turn.Think(source.AnswerWait)
	}
	d.showWork()
}

func (d *Decoder) fail(m *message) {
	fault := state.Fault{Module: Name, Code: "error", Message: m.errorText}
	if d.dropWork(); m.fatal {
		fault.Code = "fatal"
		d.Turn.Disconnect()
	}
	d.Turn.Fail(fault)
}
