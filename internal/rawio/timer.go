package rawio

import (
	"math"
	"os"
	"sync/atomic"
	"time"

	"golang.org/x/sys/unix"

	"agentd/internal/wake"
)

const never = time.Duration(math.MaxInt64)

var kernelTimers atomic.Bool

// UseKernelTimers has the kernel keep each Timer that is made from now on. It is for a program's start.
// Until then Go keeps them, so that they follow a test's virtual time.
func UseKernelTimers() { kernelTimers.Store(true) }

// Timer is for a time that is set many times a second. A timer in the kernel wakes one thread, once.
// One of Go's also wakes the monitor thread, and still wakes at a time that has since been put off.
type Timer struct {
	// goTimer is nil if the kernel keeps the time, in the timerfd that fd and file both stand for.
	goTimer *time.Timer
	fd      int
	file    *os.File
}

// NewTimer returns a stopped Timer, which signals due each time that it runs out. A signal may outlast a Reset.
func NewTimer(due chan<- struct{}) *Timer {
	if kernelTimers.Load() {
		if fd, err := unix.TimerfdCreate(unix.CLOCK_MONOTONIC, unix.TFD_NONBLOCK|unix.TFD_CLOEXEC); err == nil {
			t := &Timer{fd: fd, file: os.NewFile(uintptr(fd), "timerfd")}
			go t.watch(due)
			return t
		}
	}
	return &Timer{goTimer: time.AfterFunc(never, func() { wake.Signal(due) })}
}

func (t *Timer) watch(due chan<- struct{}) {
	raw, _ := t.file.SyscallConn() // This and the read fail only once the file is closed.
	count := make([]byte, 8)
	_ = raw.Read(func(fd uintptr) bool {
		if _, err := transfer(unix.SYS_READ, fd, count); err == nil {
			wake.Signal(due)
		}
		return false
	})
}

// Reset has the timer run out after wait, in place of any earlier time.
func (t *Timer) Reset(wait time.Duration) {
	if t.goTimer != nil {
		t.goTimer.Reset(wait)
		return
	}
	// Zero would stop the timer, and a 32-bit system's seconds end at 68 years.
	wait = min(max(wait, time.Nanosecond), math.MaxInt32*time.Second)
	// This fails only for a bad descriptor or time.
	_ = unix.TimerfdSettime(t.fd, 0, &unix.ItimerSpec{Value: unix.NsecToTimespec(wait.Nanoseconds())}, nil)
}

// Stop keeps the timer from running out.
func (t *Timer) Stop() { t.Reset(never) }

// Close releases the timer, which must not be used again.
func (t *Timer) Close() {
	if t.goTimer != nil {
		t.goTimer.Stop()
		return
	}
	t.file.Close()
}
