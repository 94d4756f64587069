package livekit

import (
	"cmp"
	"strings"
	"time"

	"agentd/protocol"
	"agentd/source"
	"agentd/state"
)

// Name is the event_type of the lines that carry these events.
const Name = "livekit"

// stateAttribute is the agent's state, as the other members of its room see it.
const stateAttribute = "lk.agent.state"

// Decoder is a source.Stack. Its zero value is ready for use.
type Decoder struct {
	source.Follower
	userSpeaks bool
	// uncut is set from the start of a reply until its barge-in, which two events can report.
	uncut bool
	// finished is set once the reply's message says that it was spoken to its end.
	finished bool
}

// event is the fields that are read of any type. Its Type is empty if it means nothing here.
type event struct {
	source.Echo
	ready, interrupted, failed bool
	module                     string
}

// Decode implements source.Stack.
func (d *Decoder) Decode(now time.Duration, payload protocol.Object, transcripts bool) (protocol.Message, error) {
	e := readEvent(payload, transcripts)
	if err := payload.Err(); err != nil {
		return protocol.Message{}, err
	}
	if e.Type == "" {
		return protocol.Message{}, protocol.ErrUnknown
	}
	switch d.Turn.Begin(now); {
	case e.Type == "agent_state_changed":
		d.changeState(&e)
	case e.Type == "user_state_changed":
		d.userSpeaks = e.State == "speaking"
	case e.interrupted:
		d.interrupt()
	case e.Type == "conversation_item_added":
		d.finished = true
	case e.failed:
		d.Turn.Fail(state.Fault{Module: cmp.Or(e.module, Name), Code: "unrecoverable"})
	case e.Type == "close":
		if d.userSpeaks, d.uncut = false, false; e.State == "error" || e.State == "job_shutdown" {
			d.Turn.Disconnect()
		} else {
			d.Turn.Close()
		}
	}
	return d.Message(Name, e.Echo), nil
}

// Reset implements source.Stack.
func (d *Decoder) Reset() { *d = Decoder{} }

// Interrupted implements source.Stack.
func (d *Decoder) Interrupted(now time.Duration, inputs []state.Input) []state.Input {
	d.uncut = false
	return d.Follower.Interrupted(now, inputs)
}

func readEvent(o protocol.Object, transcripts bool) (e event) {
	name, stateKey := o.String("type"), "new_state"
	if o.Has(stateAttribute) {
		name, stateKey = "agent_state_changed", stateAttribute
	}
	known := true
	switch name {
	case "agent_state_changed":
		e.State = source.Known(o.Require(stateKey).String(stateKey), "initializing", "idle", "listening", "thinking", "speaking")
		e.ready, known = o.String("old_state") == "initializing", e.State != ""
	case "user_state_changed":
		e.State = source.Known(o.Require(stateKey).String(stateKey), "speaking", "listening", "away")
	case "conversation_item_added":
		item := o.Object("item")
		e.interrupted, known = item.Bool("interrupted"), item.String("role") == "assistant"
	case "user_input_transcribed":
		e.Text = o.Words("transcript", transcripts)
		known = o.Bool("is_final") && e.Text != ""
	case "error":
		// An error of a type that the SDK does not know is serialised as its repr.
		if e.failed = true; o.Value("error").IsObject() {
			body := o.Object("error")
			e.failed = !body.Bool("recoverable")
			e.module = source.Known(strings.TrimSuffix(body.String("type"), "_error"), "llm", "stt", "tts", "realtime_model", "interruption_detection")
		}
	case "close":
		e.State = source.Known(o.String("reason"), "error", "job_shutdown", "participant_disconnected", "user_initiated", "task_completed")
	default:
		known = false
	}
	if known {
		e.Type = strings.Clone(name)
	}
	return e
}

// changeState sets all three flags, since a room member may not see every state.
func (d *Decoder) changeState(e *event) {
	turn := &d.Turn
	if e.ready {
		turn.Connect()
	}
	if e.State == "speaking" {
		d.uncut, d.finished = true, false
		turn.Speak()
		return
	}
	// The agent pauses its audio and listens as soon as it is talked over. The interrupted message comes later, if at all.
	if e.State == "listening" && d.userSpeaks && !d.finished && turn.Playing() {
		d.interrupt()
	}
	turn.StopSpeaking()
	if turn.Listen(e.State == "listening"); e.State == "thinking" {
		turn.Think(state.ThinkingLimit)
	} else {
		turn.Rest()
	}
}

func (d *Decoder) interrupt() {
	if d.uncut {
		d.uncut = false
		d.Turn.Interrupt()
	}
}
