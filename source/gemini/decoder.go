package gemini

import (
	"time"

	"agentd/protocol"
	"agentd/source"
	"agentd/state"
)

// Name is the event_type of the lines that carry these messages.
const Name = "gemini"

// strayAudio is how long after an interruption audio may still belong to the reply that was cut.
const strayAudio = 500 * time.Millisecond

// Decoder is a source.Stack. Its zero value is ready for use.
type Decoder struct {
	source.Follower
	// sounding is set from a turn's first audio to its last, and calling from a tool call until the model goes on.
	sounding, calling bool
	// cut is set from an interruption until its turnComplete, which says nothing of the turn that has begun meanwhile.
	cut   bool
	cutAt time.Duration
	// hearing is set while the user speaks.
	hearing bool
}

// Decode implements source.Stack.
func (d *Decoder) Decode(now time.Duration, payload protocol.Object, transcripts bool) (protocol.Message, error) {
	m := readMessage(payload, transcripts)
	if err := payload.Err(); err != nil {
		return protocol.Message{}, err
	}
	echo := m.echo()
	if echo.Type == "" && !m.hasAudio && !m.writes {
		return protocol.Message{}, protocol.ErrUnknown
	}
	d.Turn.Begin(now)
	if m.ready {
		*d = Decoder{Follower: d.Follower}
		d.Turn.Restart()
	} else {
		d.takeUser(&m)
		d.takeModel(now, &m)
		d.takeEnd(&m)
	}
	if echo.Type == "" {
		return protocol.Message{Type: Name + ".modelTurn", Inputs: d.Turn.Inputs()}, nil
	}
	return d.Message(Name, echo), nil
}

// Reset implements source.Stack.
func (d *Decoder) Reset() { *d = Decoder{} }

func (d *Decoder) takeUser(m *message) {
	switch {
	case m.userStarts:
		d.hearing = true
		d.Turn.Listen(true) // The server says whether this interrupts.
	case m.userEnds, m.asked, m.streamEnds && d.hearing:
		d.hearing = false
		d.Turn.AwaitAnswer()
	}
}

func (d *Decoder) takeModel(now time.Duration, m *message) {
	switch {
	case m.interrupted:
		if d.Turn.BargeIn(); d.calling {
			d.Turn.Rest()
		}
		d.sounding, d.calling, d.cut, d.cutAt = false, false, true, now
	case m.audio > 0:
		if d.cut && now-d.cutAt > strayAudio { // This is the next reply, and the turnComplete never came.
			d.cut = false
			d.Turn.NextResponse()
		}
		d.Turn.AddAudio(m.audio)
		d.sounding, d.calling = true, false
	case m.writes && !d.sounding && !d.cut:
		d.calling = false
		d.Turn.Think(state.ThinkingLimit)
	}
	switch {
	case m.toolCall:
		d.Turn.EndAudio() // The model falls silent here, with no generationComplete.
		d.Turn.AwaitTool()
		d.sounding, d.calling = false, true
	case m.toolAnswered && d.calling:
		d.Turn.Think(source.AnswerWait)
	case m.toolCancelled && d.calling:
		d.calling = false
		d.Turn.Rest()
	}
}

func (d *Decoder) takeEnd(m *message) {
	if m.generated || m.complete || m.failed {
		d.Turn.EndAudio()
		d.sounding = false
	}
	switch {
	case m.failed:
		d.calling = false
		d.Turn.Fail(m.fault)
		d.Turn.Rest()
	case m.complete && d.cut, d.calling:
	case m.complete && m.inProgress:
		d.Turn.AwaitTool()
	case m.complete, m.waiting:
		d.Turn.Rest()
	}
	d.cut = d.cut && !m.complete
}
