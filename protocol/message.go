package protocol

import (
	"errors"

	"agentd/internal/encode"
	"agentd/state"
)

// MaxLine is the longest line, frame or reassembled message that any source accepts, in bytes.
const MaxLine = 256 << 10

// ErrUnknown means that a decoder does not know this type of message. It is counted, not rejected.
var ErrUnknown = errors.New("unknown message type")

// Message is one decoded event of a source. The zero Message is an accepted event that means nothing yet.
type Message struct {
	// Type names the event, such as "state.speaking". It comes from the decoder's own list, never from outside.
	Type string
	// Inputs are what the event means for the state, in order.
	Inputs []state.Input
	// Echo gives the event as JSON, rebuilt from known fields, for republishing. It holds only plain names and ids,
	// and words only if transcripts are on. Nil publishes nothing.
	Echo func() []byte
	// FullEcho is the echo of an error with its text, module and code as they came. It is nil for any other event.
	FullEcho func() []byte
	// Skipped names a bad field that was left out. The message holds without it.
	Skipped error
}

// Echo makes a Message.Echo of a decoder's own struct. Encoding is put off so that the LEDs need not wait for it.
func Echo[T any](fields T) func() []byte {
	return func() []byte { return encode.JSON(fields) }
}

// ErrorEchoes makes the Message.Echo and FullEcho of an error. fields puts a fault into the decoder's own struct.
func ErrorEchoes[T any](fault state.Fault, fields func(state.Fault) T) (plain, full func() []byte) {
	return Echo(fields(PlainFault(fault))), Echo(fields(fault))
}
