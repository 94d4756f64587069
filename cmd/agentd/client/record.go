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
	"time"

	"agentd/protocol"
)

// Record is `agentd record`. It writes each line at once, so that a recording cut short is still whole.
// If the daemon had to drop lines, the file says where, and Record fails at the end.
func Record(ctx context.Context, conn *net.UnixConn, path string, progress io.Writer) error {
	if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() && info.Size() > 0 {
		return fmt.Errorf("%s already exists; remove it, or choose another name", path)
	}
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	fmt.Fprintf(progress, "Recording to %s. Press Ctrl-C to stop.\n", path)
	// The answer to status follows all that the daemon still holds for this recording, and any word of a loss.
	defer context.AfterFunc(ctx, func() {
		_ = conn.SetDeadline(time.Now().Add(answerTimeout)) // Either fault shows in the next read.
		_ = request(conn, "status")
	})()
	var lost uint64
	err = Follow(context.WithoutCancel(ctx), conn, "record", func(line string) error {
		dropped := droppedLines(line)
		if dropped == 0 && !strings.HasPrefix(line, `{"at_ms":`) && json.Valid([]byte(line)) {
			return errAnswered
		}
		lost += dropped
		_, err := fmt.Fprintln(file, line)
		return err
	})
	if errors.Is(err, errAnswered) {
		err = nil
	}
	if lost > 0 {
		err = errors.Join(err, fmt.Errorf("%s lost %d line(s), which came faster than they were saved; record again", path, lost))
	}
	return errors.Join(err, file.Close())
}

// droppedLines is how many lines the daemon says it has dropped, if the line is a protocol.Loss.
func droppedLines(line string) uint64 {
	var loss protocol.Loss
	if strings.HasPrefix(line, errorPrefix) {
		_ = json.Unmarshal([]byte(line), &loss) // Any other line is no loss.
	}
	return loss.Dropped
}
