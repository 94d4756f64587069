package testbed

import (
	"fmt"
	"io"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"
)

// Terminal is a pseudo-terminal with a person at it.
type Terminal struct {
	// TTY is the program's side.
	TTY *os.File
	// Screen is all that has been shown, with the echo of what was typed.
	Screen *Output

	t        testing.TB
	keyboard *os.File
	read     int
}

// NewTerminal opens a terminal until the test ends.
func NewTerminal(t testing.TB) *Terminal {
	t.Helper()
	fd, err := unix.Open("/dev/ptmx", unix.O_RDWR|unix.O_NOCTTY|unix.O_NONBLOCK|unix.O_CLOEXEC, 0)
	require.NoError(t, err)
	keyboard := os.NewFile(uintptr(fd), "/dev/ptmx")
	t.Cleanup(func() { keyboard.Close() })
	require.NoError(t, unix.IoctlSetPointerInt(fd, unix.TIOCSPTLCK, 0))
	number, err := unix.IoctlGetUint32(fd, unix.TIOCGPTN)
	require.NoError(t, err)
	tty, err := os.OpenFile(fmt.Sprintf("/dev/pts/%d", number), os.O_RDWR|unix.O_NOCTTY, 0)
	require.NoError(t, err)
	t.Cleanup(func() { tty.Close() })
	term := &Terminal{TTY: tty, Screen: new(Output), t: t, keyboard: keyboard}
	go func() { _, _ = io.Copy(term.Screen, keyboard) }() // it ends when the terminal is closed
	return term
}

// Await waits for text that has not been awaited before.
func (term *Terminal) Await(text string) {
	term.t.Helper()
	at := -1
	Until(term.t, func() bool {
		at = strings.Index(term.Screen.String()[term.read:], text)
		return at >= 0
	}, func() string { return fmt.Sprintf("for %q in:\n%s", text, term.Screen) })
	term.read += at + len(text)
}

// Answer waits for a question, and types a line.
func (term *Terminal) Answer(question, line string) {
	term.t.Helper()
	term.Await(question)
	_, err := term.keyboard.WriteString(line + "\n")
	require.NoError(term.t, err)
}

// AwaitEcho waits until the terminal shows what is typed, or until it does not.
func (term *Terminal) AwaitEcho(on bool) {
	term.t.Helper()
	Until(term.t, func() bool {
		settings, err := unix.IoctlGetTermios(int(term.TTY.Fd()), unix.TCGETS)
		return err == nil && settings.Lflag&unix.ECHO != 0 == on
	}, func() string { return fmt.Sprintf("for the echo to be on=%t", on) })
}
