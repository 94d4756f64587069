package socket

import (
	"bytes"
	"errors"
	"io"
	"os"
	"regexp"
	"runtime"
	"strings"
	"sync"
	"time"

	"golang.org/x/sys/unix"

	"agentd/internal/lines"
	"agentd/internal/rawio"
	"agentd/protocol"
)

const (
	// shortLine is the size of each client's own buffer. A longer line needs a place in one of the server's rooms.
	shortLine = 1 << 10
	// openPlaces are for any long line. The wholePlaces are kept for lines that have arrived in full, which no hoarder can hold up.
	openPlaces, wholePlaces = 8, 2
	// wholeWait is how long a line is given to arrive in full when no open place is free.
	wholeWait = 20 * time.Millisecond
	// A line that grows by less than progress in a stallTime gives up its place, if another wants it.
	progress, stallTime = 16 << 10, 250 * time.Millisecond
	// A client is flooding once it has sent floodBytes without a break, or has that much waiting behind a run of short lines.
	floodBytes, shortRun = 4 << 10, 8
	// fullSocket is a little less than a socket holds by default.
	fullSocket = 192 << 10
	// peekSize is how far ahead a line's end is looked for at a time.
	peekSize = 64 << 10
)

var errStalled = errors.New("line dropped: it stayed unfinished while other clients needed the memory; write each line in one piece")

// peeked is where all clients look at what has arrived, without taking it from the kernel.
var peeked struct {
	sync.Mutex
	bytes [protocol.MaxLine]byte
}

// input reads one client's lines. What it has no room for stays in the kernel, and holds the writer back.
type input struct {
	client   *Client
	socket   *rawio.Conn
	server   *Server
	maxLine  int
	position position
	// streak counts the bytes of the lines since a read last found no more waiting.
	streak int
	// finishedOne is set once the client has sent a whole line.
	finishedOne bool
	// room is where the current line has a place, if it is long.
	room *room
}

func (in *input) run() {
	in.position.await()
	defer in.position.release()
	defer in.leaveRoom()
	in.socket = rawio.New(in.client.conn)
	reader := lines.NewSmallReader(in, shortLine, in.maxLine, in.readLong)
	for {
		line, err := reader.Read()
		if _, tooLong := errors.AsType[lines.TooLongError](err); err != nil && !tooLong && !errors.Is(err, errStalled) {
			in.deliver(Arrival{Client: in.client, Err: io.EOF})
			return
		}
		in.deliver(Arrival{Client: in.client, Number: reader.Number(), Line: line, Err: err})
	}
}

// Read fills the client's own buffer.
func (in *input) Read(buffer []byte) (int, error) {
	in.leaveRoom() // Each long line is followed by a read, for its newline.
	if in.flooding() {
		// This reader and the daemon's loop wake each other, and Go lets such a pair keep the one thread from everything else.
		runtime.Gosched()
	}
	n, err := in.socket.Read(buffer)
	in.position.count(n)
	switch {
	case n < len(buffer):
		in.streak = 0
	case !in.flooding() && bytes.Count(buffer, newline) > shortRun && in.waiting() > floodBytes:
		in.streak = floodBytes + 1
	}
	if in.flooding() {
		// Many flooders keep the thread too, by passing their turn on. So this yields while none of the others can go on.
		in.server.floodTurn <- struct{}{}
		runtime.Gosched()
		<-in.server.floodTurn
	}
	return n, err
}

// waiting is how many bytes the kernel has from the client.
func (in *input) waiting() (count int) {
	_ = in.client.raw.Control(func(fd uintptr) { count, _ = unix.IoctlGetInt(int(fd), unix.SIOCINQ) }) // A closed connection has none.
	return count
}

func (in *input) flooding() bool { return in.streak > floodBytes }

// sharedTurn is the one turn that all flooding clients share, or the one of all costly requests.
// It is nil for a line that has a turn of its own.
func (in *input) sharedTurn(line string) chan struct{} {
	switch {
	case in.flooding():
		return in.server.floodTurn
	case isCostlyRequest(line):
		return in.server.requestTurn
	}
	return nil
}

var costlyName = regexp.MustCompile(`(?i)^\s*:\s*"(status|record)"`)

// isCostlyRequest guesses, without parsing the line, whether its answer grows with the number of sources.
func isCostlyRequest(line string) bool {
	_, rest, found := strings.Cut(line, `"request"`)
	return found && costlyName.MatchString(rest)
}

// deliver waits for the line's turn.
func (in *input) deliver(arrival Arrival) {
	in.finishedOne = in.finishedOne || arrival.Err == nil
	if turn := in.sharedTurn(arrival.Line); turn != nil {
		turn <- struct{}{}
		defer func() { <-turn }()
	}
	in.server.arrivals <- arrival
	in.streak = min(in.streak+len(arrival.Line), floodBytes+1)
}

func (in *input) leaveRoom() {
	if in.room != nil {
		in.room.leave()
		in.room = nil
	}
}

func (in *input) enterRoom() {
	if in.room = &in.server.openRoom; in.room.tryEnter() {
		return
	}
	whole, arrived := in.awaitWhole()
	// Hoarders look like anyone else, but are less likely to have finished a line, or to be waiting to write more.
	rank := min(arrived/fullSocket, 1)
	if in.finishedOne {
		rank++
	}
	if whole {
		in.room, rank = &in.server.wholeRoom, 0
	}
	in.room.enter(rank, in.flooding())
}

// awaitWhole waits up to wholeWait for the end of the line to reach the kernel, and tells how many bytes are there.
func (in *input) awaitWhole() (whole bool, arrived int) {
	look := func(fd uintptr) bool {
		peeked.Lock()
		defer peeked.Unlock()
		for _, size := range []int{peekSize, in.maxLine} {
			data, _ := peek(fd, size)
			if whole, arrived = bytes.IndexByte(data, '\n') >= 0, len(data); whole || arrived < size {
				break
			}
		}
		return whole
	}
	_ = in.client.conn.SetReadDeadline(time.Now().Add(wholeWait)) // A closed connection fails its next read.
	if in.client.raw.Read(look) != nil {
		_ = in.client.raw.Control(func(fd uintptr) { look(fd) }) // The daemon itself may have used up the time.
	}
	return whole, arrived
}

// peek needs the lock on peeked.
func peek(fd uintptr, size int) ([]byte, error) {
	n, _, err := unix.Recvfrom(int(fd), peeked.bytes[:size], unix.MSG_PEEK)
	return peeked.bytes[:max(n, 0)], err
}

// readLong reads the rest of a line that has filled the buffer, and leaves its newline unread.
func (in *input) readLong(start []byte) (string, error) {
	in.enterRoom()
	conn := in.client.conn
	defer in.room.setDeadline(conn, time.Time{})
	var line strings.Builder
	line.Write(start)
	// Growing the line leaves garbage, and so does a line that is never delivered.
	defer func() { in.server.output.freed(line.Len()) }()
	for due := 0; ; {
		if line.Len() >= due {
			due = line.Len() + progress
			in.room.setDeadline(conn, time.Now().Add(stallTime))
		}
		var ended bool
		var err error
		take := func(fd uintptr) bool {
			ended, err = in.takeArrived(fd, &line)
			return !errors.Is(err, unix.EAGAIN)
		}
		waitErr := in.client.raw.Read(take)
		if errors.Is(waitErr, os.ErrDeadlineExceeded) {
			waitErr = in.client.raw.Control(func(fd uintptr) { take(fd) }) // The daemon itself may have used up the time.
		}
		switch {
		case waitErr != nil:
			return "", waitErr
		case errors.Is(err, unix.EAGAIN):
			if !in.room.overstay(conn) {
				return "", errStalled
			}
		case err != nil:
			return "", err
		case ended:
			return line.String(), nil
		}
	}
}

// takeArrived adds to the line what has arrived of it. It has ended at a newline, or at the end of the stream.
func (in *input) takeArrived(fd uintptr, line *strings.Builder) (ended bool, err error) {
	peeked.Lock()
	defer peeked.Unlock()
	data, err := peek(fd, peekSize)
	if errors.Is(err, unix.EAGAIN) {
		return false, err
	}
	data, _, ended = bytes.Cut(data, newline)
	if len(data) == 0 {
		return true, nil
	}
	if line.Len()+len(bytes.TrimRight(data, "\r")) > in.maxLine {
		return false, lines.TooLongError{Limit: in.maxLine}
	}
	line.Write(data)
	_, err = unix.Read(int(fd), data)
	return ended, err
}
