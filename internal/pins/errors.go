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
	ErrNoSuchPin = errors.New("the board has no such pin")
	ErrI2S       = errors.New("it carries I2S audio")
)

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
	denied := &AccessError{Path: path, User: "$USER"}
	if me, err := user.Current(); err == nil {
		denied.User = me.Username
	}
	var file unix.Stat_t
	if !rootOnly(path) && unix.Stat(path, &file) == nil {
		denied.Group = strconv.FormatUint(uint64(file.Gid), 10)
		if named, err := user.LookupGroupId(denied.Group); err == nil {
			denied.Group = named.Name
		}
	}
	return denied
}

func (e *AccessError) Error() string { return e.User + " may not use " + e.Path }
