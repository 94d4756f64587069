package satellite

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"

	"agentd/source"
)

var (
	// errBadFrame spoils one frame. The next may be good.
	errBadFrame = errors.New("bad frame")
	// errFraming means that the next frame cannot be found.
	errFraming = errors.New("cannot find the end of the frame")
)

// frame is one Wyoming event: a JSON line, then data_length bytes of JSON, then payload_length raw bytes.
type frame struct {
	eventType string
	// The event's data may be in the line, after it, or both.
	inline, appended source.Object
}

// holder returns the part of the data that has the field. What follows the line wins.
func (f frame) holder(key string) source.Object {
	if f.appended.Has(key) {
		return f.appended
	}
	return f.inline
}

func readFrame(r *bufio.Reader) (frame, error) {
	line, err := readLine(r)
	if err != nil {
		return frame{}, err
	}
	header, err := source.Parse(line)
	if err != nil {
		return frame{}, fmt.Errorf("%w: %w", errBadFrame, err)
	}
	dataLength, payloadLength := length(header, "data_length"), length(header, "payload_length")
	if err := header.Err(); err != nil {
		return frame{}, fmt.Errorf("%w: %w", errFraming, err)
	}
	data := make([]byte, dataLength)
	if _, err := io.ReadFull(r, data); err != nil {
		return frame{}, err
	}
	if _, err := r.Discard(payloadLength); err != nil {
		return frame{}, err
	}

	f := frame{eventType: header.Require("type").String("type"), inline: header.Object("data")}
	f.appended, err = f.inline, header.Err()
	if err == nil && dataLength > 0 {
		f.appended, err = source.Parse(string(data))
	}
	if err != nil {
		return frame{}, fmt.Errorf("%w: %w", errBadFrame, err)
	}
	return f, nil
}

func length(header source.Object, key string) int {
	n := header.Int(key)
	if n < 0 || n > source.MaxLine {
		header.Fail(key, fmt.Sprintf("want 0 to %d", source.MaxLine))
		return 0
	}
	return int(n)
}

// readLine returns the next line that is not blank. It keeps no large buffer between lines, as a bufio.Scanner would.
func readLine(r *bufio.Reader) (string, error) {
	var start []byte
	for {
		rest, err := r.ReadSlice('\n')
		switch {
		case len(start)+len(rest) > source.MaxLine+len("\n"):
			return "", fmt.Errorf("%w: its first line is over %d KiB", errFraming, source.MaxLine>>10)
		case errors.Is(err, bufio.ErrBufferFull):
			start = append(start, rest...)
			continue
		case err != nil:
			return "", err
		case start != nil:
			rest, start = slices.Concat(start, rest), nil
		}
		if line := bytes.TrimSpace(rest); len(line) > 0 {
			return string(line), nil
		}
	}
}
