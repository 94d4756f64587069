package client

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math"
	"net"
	"strconv"
	"strings"
	"time"

	"agentd/internal/encode"
	"agentd/protocol"
)

// dialInterval is how often a daemon that is not up yet is tried.
const dialInterval = 100 * time.Millisecond

// NoticeFlags is a notice as it is typed.
type NoticeFlags struct {
	Pattern, Color, Progress, Seconds string
	Priority                          int
	Clear                             bool
}

// Line is the socket line that shows or clears the notice. It is checked here, so that a mistake need not wait for the daemon.
func (f NoticeFlags) Line(id string) ([]byte, error) {
	line := protocol.Line[protocol.Notice]{
		Type: protocol.NoticeShow, Payload: protocol.Notice{ID: id, Pattern: f.Pattern, Color: f.Color, Priority: f.Priority},
	}
	if f.Clear {
		if line.Type = protocol.NoticeClear; f != (NoticeFlags{Clear: true}) {
			return nil, errors.New("--clear takes only the notice's id")
		}
	}
	if f.Progress != "" {
		progress, ok := parseProgress(f.Progress)
		if !ok {
			return nil, errors.New("progress: want a number from 0 to 1, or a percentage such as 40%")
		}
		line.Payload.Progress = new(float32(progress))
	}
	if f.Seconds != "" {
		var ok bool
		if line.Payload.Seconds, ok = parseSeconds(f.Seconds); !ok {
			return nil, errors.New("seconds: want a number such as 2.5, or a duration such as 10m")
		}
	}
	payload, err := protocol.Parse(string(encode.JSON(line.Payload)))
	if err == nil {
		_, err = protocol.DecodeNotice(payload)
	}
	return encode.JSON(line), err
}

func parseProgress(text string) (progress float64, ok bool) {
	digits, percent := strings.CutSuffix(strings.TrimSpace(text), "%")
	if progress, ok = parseNumber(digits); percent {
		progress /= 100
	}
	return progress, ok && progress >= 0 && progress <= 1
}

func parseSeconds(text string) (seconds float64, ok bool) {
	if duration, err := time.ParseDuration(strings.TrimSpace(text)); err == nil {
		return duration.Seconds(), true
	}
	return parseNumber(text)
}

func parseNumber(text string) (number float64, ok bool) {
	number, err := strconv.ParseFloat(strings.TrimSpace(text), 64)
	return number, err == nil && !math.IsNaN(number) && !math.IsInf(number, 0)
}

// Await dials until the daemon answers or wait has passed, since a boot script may run before the daemon does.
func Await(ctx context.Context, wait time.Duration, dial func() (*net.UnixConn, error)) (*net.UnixConn, error) {
	ctx, cancel := context.WithTimeout(ctx, wait)
	defer cancel()
	for {
		conn, err := dial()
		if err == nil || errors.Is(err, fs.ErrPermission) {
			return conn, err
		}
		select {
		case <-time.After(dialInterval):
		case <-ctx.Done():
			return nil, err
		}
	}
}

// Notice is `agentd notice`. It sends the line, and returns once the daemon has taken or refused it.
func Notice(conn *net.UnixConn, line []byte) error {
	if _, err := conn.Write(append(line, '\n')); err != nil {
		return fmt.Errorf("the daemon hung up: %w", err)
	}
	if err := finishWriting(conn); err != nil {
		return err
	}
	var refusal error
	err := readAnswers(conn, io.Discard, func(_ uint64, cause string) { refusal = errors.New(Plain(cause)) }, func(uint64, string) {})
	if err != nil && refusal == nil {
		return fmt.Errorf("the daemon did not confirm the notice: %w", err)
	}
	return refusal
}
