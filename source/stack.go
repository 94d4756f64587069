package source

import (
	"strings"
	"time"

	"agentd/protocol"
	"agentd/state"
)

// Stack decodes the events of one voice stack, which an app forwards as the payload of a line with the stack's name.
// It is pure, and not safe for concurrent use.
type Stack interface {
	// Decode returns protocol.ErrUnknown for an event that means nothing here. After any error, nothing has changed.
	// With transcripts, what people say goes into the echo.
	Decode(now time.Duration, event protocol.Object, transcripts bool) (protocol.Message, error)
	// Interrupted says that the app has stopped the turn by itself. It takes the inputs of the app's line, and gives those to apply.
	Interrupted(now time.Duration, inputs []state.Input) []state.Input
	// Reset forgets the conversation, and keeps what is known of the server.
	Reset()
}

// Follower is what every Stack embeds.
type Follower struct{ Turn Turn }

// Interrupted implements Stack.
func (f *Follower) Interrupted(now time.Duration, inputs []state.Input) []state.Input {
	t := &f.Turn
	if now < t.repeatsUntil {
		return nil // The app has stopped its player for the barge-in that the stack reported.
	}
	if t.Begin(now); now < t.thinksUntil {
		t.Rest()
		inputs = append(inputs, Lower(state.SetThinking))
	}
	t.Interrupt()
	t.repeatsUntil = 0 // Each of the app's own reports counts.
	return inputs
}

// Echo is all that is republished of a stack's event. Type and State come from the decoder's own lists.
type Echo struct {
	Type  string `json:"type"`
	State string `json:"state,omitempty"`
	Code  string `json:"code,omitempty"`
	Text  string `json:"text,omitempty"`
}

// Message is the outcome of the event that the turn has just taken.
func (f *Follower) Message(stack string, echo Echo) protocol.Message {
	if fault := f.Turn.step.fault; fault != nil {
		echo.Code = protocol.PlainName(fault.Code)
	}
	return protocol.Message{Type: stack + "." + echo.Type, Inputs: f.Turn.Inputs(), Echo: protocol.Echo(echo)}
}

// Known is the value if it is one of the known ones, and otherwise "".
func Known(value string, known ...string) string {
	for _, name := range known {
		if strings.EqualFold(value, name) {
			return name
		}
	}
	return ""
}

// ErrorText reads an error's text. The stacks may put an object in its place, which gives "".
func ErrorText(o protocol.Object, key string) string {
	return protocol.Clip(o.Value(key).Str, protocol.MaxText)
}
