// Package client is the commands that talk to a running daemon over its socket.
package client

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"sync"
	"time"

	"agentd/internal/lines"
	"agentd/protocol"
)

// answerTimeout is how long a daemon may take to answer. Under systemd it may still be starting.
const answerTimeout = 10 * time.Second

// Send is `agentd send`: it sends every JSON value in the inputs, one a line. Answers go to out,
// and the cause of each rejection to errOut. One bad value stops no other, but makes Send fail.
func Send(conn *net.UnixConn, inputs []io.Reader, out, errOut io.Writer) error {
	s := &sender{socket: conn, errOut: errOut}
	answered := make(chan error, 1)
	go func() { answered <- readAnswers(conn, out, s.reject) }()

	for _, input := range inputs {
		if err := s.sendAll(input); err != nil {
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

func readAnswers(conn io.Reader, out io.Writer, reject func(line uint64, cause string)) error {
	answers := lines.NewReader(conn, protocol.MaxLine)
	for {
		answer, err := answers.Read()
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return err
		}
		var rejection protocol.Rejection
		if json.Unmarshal([]byte(answer), &rejection) == nil && rejection.Error != "" {
			reject(rejection.Line, rejection.Error)
		} else {
			fmt.Fprintln(out, answer)
		}
	}
}

func (s *sender) reject(number uint64, cause string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.rejected++
	fmt.Fprintf(s.errOut, "message %d: %s\n", number, Plain(cause))
}
