package client

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"

	"agentd/protocol"
)

// maxValue bounds one value as it is typed, with room for indentation.
const maxValue = 4 * protocol.MaxLine

// badValue is a value that could not be read. Those after it still can.
type badValue struct{ error }

// valueReader reads a stream of JSON values, on one line each or pretty-printed.
type valueReader struct {
	in      io.Reader
	budget  io.LimitedReader
	decoder *json.Decoder
	failed  bool
}

func newValueReader(in io.Reader) *valueReader {
	r := &valueReader{}
	r.restart(in)
	return r
}

func (r *valueReader) restart(in io.Reader) {
	r.in, r.budget.R = in, in
	r.decoder = json.NewDecoder(&r.budget)
}

// next appends the next value to line, with no white space.
func (r *valueReader) next(line *bytes.Buffer) error {
	if r.failed {
		if err := r.skipBadValue(); err != nil {
			return err
		}
	}
	r.budget.N = maxValue
	var value json.RawMessage
	err := r.decoder.Decode(&value)
	_, malformed := errors.AsType[*json.SyntaxError](err)
	switch {
	case err == nil:
		return json.Compact(line, value)
	case r.budget.N == 0:
		err = fmt.Errorf("too long: the limit is %d KiB", protocol.MaxLine>>10)
	case malformed || errors.Is(err, io.ErrUnexpectedEOF):
		err = fmt.Errorf("malformed JSON: %w", err)
	default:
		return err
	}
	r.failed = true
	return badValue{err}
}

// skipBadValue goes on at the next line that starts with a brace, where both layouts begin a value.
func (r *valueReader) skipBadValue() error {
	r.failed = false
	unread := r.decoder.Buffered()
	rest := bufio.NewReader(io.MultiReader(unread, r.in))
	for previous, started := byte(0), false; ; {
		b, err := rest.ReadByte()
		if err != nil {
			return err
		}
		if started && previous == '\n' && b == '{' {
			break
		}
		previous, started = b, started || b > ' '
	}
	ahead, _ := rest.Peek(rest.Buffered()) // cannot fail for what is buffered
	r.restart(io.MultiReader(bytes.NewReader(append([]byte{'{'}, ahead...)), unread, r.in))
	return nil
}
