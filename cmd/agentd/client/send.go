// Package client is the commands that talk to a running daemon over its socket.
package client

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"slices"
	"sync"
	"syscall"
	"time"

	"agentd/internal/lines"
	"agentd/protocol"
)

// answerTimeout is how long a daemon may take to answer. Under systemd it may still be starting.
const answerTimeout = 10 * time.Second

// maxUnknown is how many unknown types are named, so that a stream of them does not fill the screen.
const maxUnknown = 20

// Send is `agentd send`: it sends every JSON value in the inputs, one a line. Answers go to out,
// and the cause of each rejection to errOut. One bad value stops no other, but makes Send fail.
// A type that the daemon does not know is named on errOut, once, and is no failure.
func Send(conn *net.UnixConn, inputs []io.Reader, out, errOut io.Writer) error {
	s := &sender{socket: conn, errOut: errOut}
	answered := make(chan error, 1)
	go func() { answered <- readAnswers(conn, out, s.rejectLine, s.unknownLine) }()

	_ = request(conn, "report_unknown") // The next write fails too.
	for _, input := range inputs {
		if err := s.sendAll(input); err != nil {
			if errors.Is(err, syscall.EPIPE) {
				return errors.Join(err, <-answered) // The daemon may have said why.
			}
			return err
		}
	}
	if err := finishWriting(conn); err != nil {
		return err
	}
	if err := <-answered; err != nil {
		return fmt.Errorf("the daemon did not confirm the messages: %w", err)
	}
	switch {
	case s.rejected > 0:
		return fmt.Errorf("%d of %d messages rejected", s.rejected, s.sent)
	case s.sent == 0:
		return errors.New("nothing to send; give JSON as arguments or on stdin")
	}
	return nil
}

// finishWriting has the daemon hang up once it has dealt with every line, so silence until then means that all were accepted.
func finishWriting(conn *net.UnixConn) error {
	if err := errors.Join(conn.CloseWrite(), conn.SetReadDeadline(time.Now().Add(answerTimeout))); err != nil {
		return fmt.Errorf("the daemon hung up: %w", err)
	}
	return nil
}

type sender struct {
	socket io.Writer
	sent   uint64

	mu       sync.Mutex
	errOut   io.Writer
	rejected int
	// unknown has the types that have been named.
	unknown []string
}

func (s *sender) sendAll(input io.Reader) error {
	values := newValueReader(lines.UTF8(input))
	var line bytes.Buffer
	for {
		line.Reset()
		err := values.next(&line)
		if errors.Is(err, io.EOF) {
			return nil
		}
		s.sent++
		if bad, ok := errors.AsType[badValue](err); ok {
			s.reject(s.sent, bad.Error()) // the blank line in its place keeps the daemon's count in step
		} else if err != nil {
			return err
		}
		line.WriteByte('\n')
		if _, err := s.socket.Write(line.Bytes()); err != nil {
			return fmt.Errorf("the daemon hung up: %w", err)
		}
	}
}

func readAnswers(conn io.Reader, out io.Writer, reject func(line uint64, cause string), unknown func(line uint64, name string)) error {
	answers := lines.NewReader(conn, protocol.MaxAnswer)
	for {
		answer, err := answers.Read()
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return err
		}
		var rejection protocol.Rejection
		var unknownType protocol.UnknownType
		switch {
		case json.Unmarshal([]byte(answer), &rejection) == nil && rejection.Error != "":
			reject(rejection.Line, rejection.Error)
		case json.Unmarshal([]byte(answer), &unknownType) == nil && unknownType.Name != nil:
			unknown(unknownType.Line, *unknownType.Name)
		default:
			fmt.Fprintln(out, answer)
		}
	}
}

// rejectLine and unknownLine take the daemon's line numbers, in which Send's own request is the first. Zero is no line.
func (s *sender) rejectLine(line uint64, cause string) { s.reject(max(line, 1)-1, cause) }

func (s *sender) unknownLine(line uint64, name string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.unknown) == maxUnknown || slices.Contains(s.unknown, name) {
		return
	}
	s.unknown = append(s.unknown, name)
	cause := either(name == "", "it has no event_type", fmt.Sprintf("the daemon does not know the type %q", name))
	fmt.Fprintf(s.errOut, "message %d: ignored: %s\n", line-1, cause)
}

func (s *sender) reject(number uint64, cause string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.rejected++
	fmt.Fprintln(s.errOut, either(number == 0, "", fmt.Sprintf("message %d: ", number))+Plain(cause))
}
