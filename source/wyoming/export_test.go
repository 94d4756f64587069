package wyoming

import (
	"errors"
	"io"
	"time"

	"agentd/internal/lines"
	"agentd/protocol"
)

const MaxConnections = maxConnections

// Decoder is the frame reader and the pure decoder.
type Decoder struct{ decoder decoder }

func NewDecoder(transcripts bool) *Decoder {
	return &Decoder{decoder{transcripts: transcripts}}
}

// Next decodes one frame. Closed means that the listener would close the connection.
func (d *Decoder) Next(now time.Duration, r *lines.Reader) (message protocol.Message, closed bool, err error) {
	f, err := readFrame(r)
	if err != nil {
		return message, errors.Is(err, errFraming) || errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF), err
	}
	message, err = d.decoder.decode(now, f)
	return message, false, err
}

func (d *Decoder) HangUp() protocol.Message                  { return d.decoder.hangUp() }
func (d *Decoder) Deadline() time.Duration                   { return d.decoder.deadline() }
func (d *Decoder) Expire(now time.Duration) protocol.Message { return d.decoder.expire(now) }
