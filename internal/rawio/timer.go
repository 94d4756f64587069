package rawio

import (
	"os"
	"time"

	"golang.org/x/sys/unix"
)

// Timer is like the timer of time.AfterFunc, but the kernel keeps it. Go's own timers each wake the monitor thread too.
type Timer struct {
	fd   int
	file *os.File
}

// NewTimer returns a stopped Timer, which calls fire each time that it runs out, until Close.
func NewTimer(fire func()) (*Timer, error) {
	fd, err := unix.TimerfdCreate(unix.CLOCK_MONOTONIC, unix.TFD_NONBLOCK|unix.TFD_CLOEXEC)
	if err != nil {
		return nil, os.NewSyscallError("timerfd_create", err)
	}
	t := &Timer{fd: fd, file: os.NewFile(uintptr(fd), "timerfd")}
	go func() {
		for in, count := New(t.file), make([]byte, 8); ; fire() {
			if _, err := in.Read(count); err != nil {
				return
			}
		}
	}()
	return t, nil
}

// Reset has the timer run out after wait, in place of any earlier time.
func (t *Timer) Reset(wait time.Duration) { t.set(max(wait, time.Nanosecond)) }

// Stop keeps the timer from running out.
func (t *Timer) Stop() { t.set(0) }

func (t *Timer) set(wait time.Duration) {
	// This fails only for a bad descriptor or time.
	_ = unix.TimerfdSettime(t.fd, 0, &unix.ItimerSpec{Value: unix.NsecToTimespec(wait.Nanoseconds())}, nil)
}

// Close releases the timer, which must not be used again.
func (t *Timer) Close() { t.file.Close() }
