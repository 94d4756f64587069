package alibaba

import (
	"github.com/tidwall/gjson"

	"agentd/source"
)

// The most of an outside string that is passed on, in bytes.
const (
	maxID    = 128
	maxWords = 4096
)

// Decoder turns socket lines into messages. It does no I/O, and its zero value is ready for use.
type Decoder struct {
	// Transcripts lets what people say into the echo.
	Transcripts bool

	announced announced
}

// Decode returns source.ErrUnknown for a line that is not Alibaba's, or is of a type that means nothing here.
// Each echo is itself a line that decodes to the same inputs.
func (d *Decoder) Decode(line source.Object) (source.Message, error) {
	var decode func(source.Object) source.Message
	switch line.Value("event_type").Str {
	case engineType:
		decode = d.engineState
	case responseType:
		decode = d.responseState
	case playType:
		decode = playState
	case messageType:
		decode = d.chatMessage
	case "":
		return d.call(line)
	default:
		return source.Message{}, source.ErrUnknown
	}
	return checked(line, decode(line))
}

// Reset forgets the conversation, since the next one may use the same request ids.
func (d *Decoder) Reset() { d.announced = announced{} }

func checked(line source.Object, message source.Message) (source.Message, error) {
	if err := line.Err(); err != nil {
		return source.Message{}, err
	}
	return message, nil
}

// readID reads an id, which apps write as a string or as a number.
func readID(fields source.Object, key string) string {
	if value := fields.Value(key); value.Type == gjson.Number {
		return source.Clip(value.Raw, maxID)
	}
	return source.Clip(fields.String(key), maxID)
}

// words reads what somebody said, if that may be passed on.
func (d *Decoder) words(fields source.Object, key string) string {
	if text := fields.String(key); d.Transcripts {
		return source.Clip(text, maxWords)
	}
	return ""
}
