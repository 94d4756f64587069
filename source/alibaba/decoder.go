package alibaba

import (
	"time"

	"agentd/protocol"
)

// Decoder turns socket lines into messages. It does no I/O, and its zero value is ready for use.
type Decoder struct {
	// Transcripts lets what people say into the echo.
	Transcripts bool

	announced announced
	// playing names the message whose play state was last Playing.
	playing string
}

// Decode returns protocol.ErrUnknown for a line that is not Alibaba's, or is of a type that means nothing here.
// Each echo is itself a line that decodes to the same inputs.
func (d *Decoder) Decode(_ time.Duration, line protocol.Object) (protocol.Message, error) {
	var decode func(protocol.Object) protocol.Message
	switch line.Value("event_type").Str {
	case engineType:
		decode = d.engineState
	case responseType:
		decode = d.responseState
	case playType:
		decode = d.playState
	case messageType:
		decode = d.chatMessage
	case "":
		return d.call(line)
	default:
		return protocol.Message{}, protocol.ErrUnknown
	}
	return checked(line, decode(line))
}

// Reset forgets the conversation, since the next one may use the same request ids.
func (d *Decoder) Reset() { d.announced, d.playing = announced{}, "" }

func checked(line protocol.Object, message protocol.Message) (protocol.Message, error) {
	if err := line.Err(); err != nil {
		return protocol.Message{}, err
	}
	return message, nil
}
