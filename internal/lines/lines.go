// Package lines reads lines of bounded length, and carries on after one that is too long.
package lines

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"strings"
)

// TooLongError reports a line over the limit. The next Read skips the rest of it.
type TooLongError struct{ Limit int }

func (e TooLongError) Error() string {
	return fmt.Sprintf("line too long: the limit is %d KiB", e.Limit>>10)
}

// Reader splits a stream into lines.
type Reader struct {
	in       *bufio.Reader
	limit    int
	number   uint64
	skipping bool
	readLong func(start []byte) (string, error)
}

// NewReader reads lines of up to limit bytes, without their endings.
func NewReader(in io.Reader, limit int) *Reader {
	return &Reader{in: bufio.NewReader(in), limit: limit}
}

// NewSmallReader is NewReader with a buffer of the given size, for a caller that decides when a longer line may take memory.
// ReadLong is given the start of such a line. It reads the rest from the stream itself, up to the limit, and leaves the newline unread.
func NewSmallReader(in io.Reader, size, limit int, readLong func(start []byte) (string, error)) *Reader {
	return &Reader{in: bufio.NewReaderSize(in, size), limit: limit, readLong: readLong}
}

// Number is that of the line read last, from 1.
func (r *Reader) Number() uint64 { return r.number }

// Rest is what follows the line read last, for protocols that mix lines with counted bytes.
func (r *Reader) Rest() *bufio.Reader { return r.in }

// Read returns the next line that is not blank, without a byte order mark or the space around it.
// The last line needs no newline.
func (r *Reader) Read() (string, error) {
	for {
		line, err := r.next()
		if line = strings.TrimSpace(strings.TrimPrefix(line, "\ufeff")); line != "" || err != nil {
			return line, err
		}
	}
}

func (r *Reader) next() (string, error) {
	for r.skipping {
		_, err := r.in.ReadSlice('\n')
		if r.skipping = errors.Is(err, bufio.ErrBufferFull); err != nil && !r.skipping {
			return "", err
		}
	}
	r.number++
	var line strings.Builder
	for {
		part, err := r.in.ReadSlice('\n')
		more := errors.Is(err, bufio.ErrBufferFull)
		if line.Len()+len(bytes.TrimRight(part, "\r\n")) > r.limit {
			r.skipping = more
			return "", TooLongError{r.limit}
		}
		if more && r.readLong != nil {
			r.skipping = true
			return r.readLong(part)
		}
		line.Grow(len(part)) // doubles, where Write alone would grow by a quarter
		line.Write(part)
		if more {
			continue
		}
		if line.Len() > 0 {
			return line.String(), nil
		}
		return "", err
	}
}
