package wyoming

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"unicode"

	"agentd/internal/lines"
	"agentd/protocol"
)

var (
	// errBadFrame spoils one frame. The next may be good.
	errBadFrame = errors.New("bad frame")
	// errFraming means that the next frame cannot be found.
	errFraming = errors.New("cannot find the end of the frame")
	// errOtherProtocol is for HTTP, TLS and the like.
	errOtherProtocol = errors.New("it does not speak the Wyoming protocol")
)

// frame is one Wyoming event: a JSON line, then data_length bytes of JSON, then payload_length raw bytes.
type frame struct {
	eventType string
	// The event's data may be in the line, after it, or both.
	inline, appended protocol.Object
}

// holder returns the part of the data that has the field. What follows the line wins.
func (f frame) holder(key string) protocol.Object {
	if f.appended.Has(key) {
		return f.appended
	}
	return f.inline
}

// checkOpening refuses a connection that does not begin with a JSON object. Otherwise any web page could
// send events as the body of an HTTP request.
func checkOpening(r *bufio.Reader) error {
	for {
		switch first, _, err := r.ReadRune(); {
		case err != nil:
			return err
		case first == '{':
			return r.UnreadRune()
		case !unicode.IsSpace(first) && first != '\ufeff':
			return errOtherProtocol
		}
	}
}

func readFrame(r *lines.Reader) (frame, error) {
	line, err := r.Read()
	if errors.As(err, new(lines.TooLongError)) {
		return frame{}, fmt.Errorf("%w: %w", errFraming, err)
	}
	if err != nil {
		return frame{}, err
	}
	header, err := protocol.Parse(line)
	if err != nil {
		return frame{}, fmt.Errorf("%w: %w", errBadFrame, err)
	}
	dataLength, payloadLength := length(header, "data_length"), length(header, "payload_length")
	if err := header.Err(); err != nil {
		return frame{}, fmt.Errorf("%w: %w", errFraming, err)
	}
	data := make([]byte, dataLength)
	if _, err := io.ReadFull(r.Rest(), data); err != nil {
		return frame{}, err
	}
	if _, err := r.Rest().Discard(payloadLength); err != nil {
		return frame{}, err
	}

	f := frame{eventType: header.Require("type").String("type"), inline: header.Object("data")}
	f.appended, err = f.inline, header.Err()
	if err == nil && dataLength > 0 {
		f.appended, err = protocol.Parse(string(data))
	}
	if err != nil {
		return frame{}, fmt.Errorf("%w: %w", errBadFrame, err)
	}
	return f, nil
}

func length(header protocol.Object, key string) int {
	n := header.Int(key)
	if n < 0 || n > protocol.MaxLine {
		header.Fail(key, fmt.Sprintf("want 0 to %d", protocol.MaxLine))
		return 0
	}
	return int(n)
}
