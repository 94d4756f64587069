package pins

import (
	"errors"
	"fmt"
	"os/user"
	"strconv"

	"golang.org/x/sys/unix"
)

// Why a pin cannot be had, apart from the kernel's own reasons.
var (
	ErrNoHeader  = errors.New("no GPIO chip is a Raspberry Pi's pin header")
	ErrNoChip    = errors.New("there is no such GPIO chip")
	ErrNoSuchPin = errors.New("the board has no such pin")
	ErrI2S       = errors.New("it carries I2S audio")
)

// ReservedError says what the board itself needs a line for.
type ReservedError string

func (e ReservedError) Error() string { return string(e) }

// ClaimedError names the device to which the device tree gives a line.
type ClaimedError string

func (e ClaimedError) Error() string { return string(e) + " uses it" }

// AmbiguousError names two lines that one Pin could mean.
type AmbiguousError string

func (e AmbiguousError) Error() string { return "it matches both " + string(e) }

// Error says why one pin cannot be had.
type Error struct {
	Pin Pin
	Err error
}

// Refused returns an Error.
func Refused(pin Pin, cause error) error { return &Error{Pin: pin, Err: cause} }

func (e *Error) Error() string { return fmt.Sprintf("cannot take %s: %v", e.Pin, e.Err) }

func (e *Error) Unwrap() error { return e.Err }

// AccessError is a device that User may not write to. Group owns it, and is empty if only root may use it.
type AccessError struct{ Path, User, Group string }

// Denied returns the AccessError for a device.
func Denied(path string) error {
	denied := &AccessError{Path: path, User: UserName()}
	var file unix.Stat_t
	if !rootOnly(path) && unix.Stat(path, &file) == nil {
		denied.Group = strconv.FormatUint(uint64(file.Gid), 10)
		if named, err := user.LookupGroupId(denied.Group); err == nil {
			denied.Group = named.Name
		}
	}
	return denied
}

// UserName names this process's user, in a form that a shell command can take.
func UserName() string {
	if me, err := user.Current(); err == nil {
		return me.Username
	}
	return "$USER"
}

func (e *AccessError) Error() string { return e.User + " may not use " + e.Path }
