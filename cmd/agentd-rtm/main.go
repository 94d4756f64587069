// Command agentd-rtm holds one Agora RTM login for the agentd daemon, which starts it.
//
// It loads the user's own RTSA Lite library, so that a crash in there cannot take the daemon down.
// Package agentd/rtm/bridge describes what it reads and writes.
package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"runtime"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"agentd/rtm/bridge"
)

// logoutLimit is how long the library may take to log out.
const logoutLimit = time.Second

func main() {
	if len(os.Args) != 2 || strings.HasPrefix(os.Args[1], "-") {
		fmt.Fprintln(os.Stderr, "usage: agentd-rtm LIBRARY\nagentd starts this program when its config has sources.rtm.library.")
		os.Exit(2)
	}
	lines, err := isolate()
	if err != nil {
		fmt.Fprintln(os.Stderr, "agentd-rtm:", err)
		os.Exit(1)
	}
	runtime.LockOSThread() // the library sees one caller
	s := newSession(lines)
	s.load(os.Args[1])
	// A blocking read would keep the runtime's monitor thread awake after each ping. It works all the same.
	_ = unix.SetNonblock(unix.Stdin, true)
	s.serve(readRequests(os.NewFile(uintptr(unix.Stdin), "stdin")))
}

// isolate returns a private copy of stdout, and closes the ways in which the library could spill the token:
// its own prints, and a core dump.
func isolate() (lines *os.File, err error) {
	private, err := unix.FcntlInt(os.Stdout.Fd(), unix.F_DUPFD_CLOEXEC, 0)
	if err != nil {
		return nil, err
	}
	null, err := unix.Open(os.DevNull, unix.O_WRONLY|unix.O_CLOEXEC, 0)
	if err != nil {
		return nil, err
	}
	return os.NewFile(uintptr(private), "stdout"), errors.Join(
		unix.Setrlimit(unix.RLIMIT_CORE, &unix.Rlimit{}),
		unix.Dup2(null, unix.Stdout),
		unix.Dup2(null, unix.Stderr),
	)
}

// readRequests closes its channel when the daemon hangs up, and then sees to it that the process ends.
func readRequests(in io.Reader) <-chan bridge.Request {
	requests := make(chan bridge.Request, 8)
	go func() {
		for decoder := json.NewDecoder(in); ; {
			var request bridge.Request
			if decoder.Decode(&request) != nil {
				break
			}
			requests <- request
		}
		close(requests)
		time.Sleep(logoutLimit)
		os.Exit(1)
	}()
	return requests
}
