package client

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"strings"
	"syscall"
	"time"
	"unicode"

	"agentd/internal/lines"
	"agentd/protocol"
	"agentd/state"
)

// errorPrefix begins a rejection, and the note of lines that were dropped.
const errorPrefix = `{"error":`

func request(conn io.Writer, name string) error {
	_, err := fmt.Fprintf(conn, "{\"request\":%q}\n", name)
	return err
}

// Follow makes a request, and gives each line of the answer to handle until ctx ends. A line may be a protocol.Loss.
func Follow(ctx context.Context, conn *net.UnixConn, name string, handle func(line string) error) error {
	// What the daemon has already sent is still read.
	defer context.AfterFunc(ctx, func() { _ = conn.CloseRead() })()
	// A daemon that has turned this client away has said why, which the read finds.
	if err := request(conn, name); err != nil && !errors.Is(err, syscall.EPIPE) {
		return err
	}
	for reader := lines.NewReader(conn, protocol.MaxAnswer); ; {
		line, err := reader.Read()
		switch {
		case err != nil && ctx.Err() != nil:
			return nil
		case errors.Is(err, io.EOF):
			return errors.New("the daemon has stopped")
		case err != nil:
			return err
		case strings.HasPrefix(line, errorPrefix) && droppedLines(line) == 0:
			return errors.New("the daemon refused: " + line)
		}
		if err := handle(line); err != nil {
			return err
		}
	}
}

// Watch is `agentd watch`.
func Watch(ctx context.Context, conn *net.UnixConn, asJSON bool, out io.Writer) error {
	return Follow(ctx, conn, "watch", func(line string) error {
		if dropped := droppedLines(line); dropped > 0 {
			_, err := fmt.Fprintf(os.Stderr, "missed %d event(s), which came faster than they were read\n", dropped)
			return err
		}
		if !json.Valid([]byte(line)) {
			return nil // The daemon cut it short, and counts it in the next line.
		}
		if !asJSON {
			var event protocol.Event
			if err := json.Unmarshal([]byte(line), &event); err != nil {
				return err
			}
			line = describe(event)
		}
		_, err := fmt.Fprintln(out, line)
		return err
	})
}

func describe(event protocol.Event) string {
	at, _ := time.Parse(time.RFC3339, event.At) // the daemon wrote it
	text := fmt.Sprintf("%s  %-19s  %s", at.Local().Format("15:04:05.000"), event.Type, event.State)
	if event.TailMS != nil {
		text += fmt.Sprintf("  (ended by %s; audible for %d ms after the server was done)", event.EndedBy, *event.TailMS)
	}
	switch {
	case event.Gesture != "":
		text += "  " + Plain(string(event.Gesture))
	case event.Volume != nil:
		text += "  " + describeVolume(*event.Volume)
	case event.Timer != nil:
		text += "  " + Plain(describeTimer(*event.Timer)+either(event.Reason == "", "", " ("+string(event.Reason)+")"))
	case event.Type == state.Failed:
		text += "  " + Plain(strings.Join(strings.Fields(event.Module+" "+event.Code+" "+event.Message), " "))
	}
	return text
}

// Plain keeps outside text from moving the cursor or otherwise commanding the terminal.
func Plain(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsGraphic(r) {
			return r
		}
		return unicode.ReplacementChar
	}, text)
}
