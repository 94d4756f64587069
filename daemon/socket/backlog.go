package socket

import (
	"bytes"

	"agentd/internal/encode"
	"agentd/protocol"
)

// maxBegun is the most of a partly written line that is kept when a client gives way. A longer line is cut short.
const maxBegun = 512

// backlog is the output that waits for one client.
type backlog struct {
	// begun is the rest of a line that must be written before any other.
	begun []byte
	// lost counts the lines that were dropped ahead of lines, of which the client has yet to be told.
	lost  uint64
	lines bytes.Buffer
	// midLine is set if the first of lines has been partly written.
	midLine bool
}

func (b *backlog) add(line []byte) {
	if needed := len(line) + 1; b.lines.Available() < needed { // The buffer's own growth could take four times the length.
		b.lines = *bytes.NewBuffer(append(make([]byte, 0, b.lines.Len()*5/4+needed), b.lines.Bytes()...))
	}
	b.lines.Write(line)
	b.lines.WriteByte('\n')
}

func (b *backlog) memory() int { return b.lines.Cap() + len(b.begun) }

// writeTo gives write the output in order, until there is none or write fails.
func (b *backlog) writeTo(write func([]byte) (int, error)) error {
	for {
		switch {
		case len(b.begun) > 0:
			n, err := write(b.begun)
			if err != nil {
				return err
			}
			b.begun = b.begun[n:]
		case b.lost > 0:
			b.begun, b.lost = append(encode.JSON(protocol.NewLoss(b.lost)), '\n'), 0
		case b.lines.Len() > 0:
			n, err := write(b.lines.Bytes())
			if err != nil {
				return err
			}
			b.midLine = !bytes.HasSuffix(b.lines.Next(n), newline)
		default:
			*b = backlog{}
			return nil
		}
	}
}

var newline = []byte{'\n'}

// drop removes the oldest lines until at most keep bytes are left, and returns how many it removed.
func (b *backlog) drop(keep int) (dropped uint64) {
	if b.midLine {
		b.begun, b.midLine = bytes.Clone(b.nextLine()), false
	}
	for ; b.lines.Len() > keep; dropped++ {
		b.nextLine()
	}
	if b.lines.Len() == 0 {
		b.lines = bytes.Buffer{}
	}
	b.lost += dropped
	return dropped
}

// giveWay frees the backlog's memory for other clients, and returns how many lines that cost.
func (b *backlog) giveWay() (dropped uint64) {
	dropped = b.drop(0)
	if len(b.begun) > maxBegun {
		b.begun = newline
		b.lost++
		dropped++
	}
	b.begun = bytes.Clone(b.begun) // It may be the end of a long line.
	return dropped
}

func (b *backlog) nextLine() []byte { return b.lines.Next(bytes.IndexByte(b.lines.Bytes(), '\n') + 1) }
