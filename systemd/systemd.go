package systemd

import (
	"fmt"
	"net"
	"os"
	"slices"
	"time"

	"github.com/coreos/go-systemd/v22/activation"
	"github.com/coreos/go-systemd/v22/daemon"
)

const (
	// monitorSocketName is the FileDescriptorName= in agentd-monitor.socket.
	monitorSocketName = "monitor"
	// feedsPerTimeout leaves room for one late or lost feed.
	feedsPerTimeout = 3
	// notifyTimeout keeps a manager that has stopped reading from holding up the daemon's loop.
	notifyTimeout = 100 * time.Millisecond
)

// handover is what systemd passed to this process.
type handover struct {
	sockets         []*os.File
	notifySocket    string
	watchdogTimeout time.Duration
}

// Claimed before main runs, and so before any child can start.
var manager = claimEnvironment()

func claimEnvironment() handover {
	h := handover{sockets: activation.Files(true), notifySocket: os.Getenv("NOTIFY_SOCKET")}
	_ = os.Unsetenv("NOTIFY_SOCKET")
	// A value that cannot be read did not come from systemd, so no watchdog is waiting.
	h.watchdogTimeout, _ = daemon.SdWatchdogEnabled(true)
	return h
}

// Listener returns the socket that systemd opened for apps, or nil if there is none.
// Closing it leaves the socket in place, and clients queue there until the next start.
func Listener() (net.Listener, error) { return listener(false) }

// MonitorListener is Listener for the socket that takes nothing but levels.
func MonitorListener() (net.Listener, error) { return listener(true) }

func listener(forMonitors bool) (net.Listener, error) {
	sockets := slices.DeleteFunc(slices.Clone(manager.sockets), func(f *os.File) bool { return (f.Name() == monitorSocketName) != forMonitors })
	if len(sockets) == 0 {
		return nil, nil
	}
	if n := len(sockets); n > 1 {
		return nil, fmt.Errorf("systemd passed %d sockets and agentd takes one; to move it, put an empty ListenStream= before the new one", n)
	}
	listener, err := net.FileListener(sockets[0])
	if err != nil {
		return nil, fmt.Errorf("systemd passed a socket that is not a ListenStream=: %w", err)
	}
	return listener, nil
}

// Ready reports that the daemon has started, or has finished reloading.
func Ready() { notify(daemon.SdNotifyReady) }

// Reloading reports that the config is being read again. Follow it with Ready, whatever the outcome.
func Reloading() { notify(daemon.SdNotifyReloading + "\n" + daemon.SdNotifyMonotonicUsec()) }

// Stopping reports that the daemon is shutting down.
func Stopping() { notify(daemon.SdNotifyStopping) }

// WatchdogInterval is how often to call FeedWatchdog, or 0 if there is no watchdog.
func WatchdogInterval() time.Duration { return manager.watchdogTimeout / feedsPerTimeout }

// FeedWatchdog reports that the daemon is alive. Call it from the loop whose health matters.
func FeedWatchdog() { notify(daemon.SdNotifyWatchdog) }

// notify stands in for daemon.SdNotify, which needs the address to stay in the environment.
// It reports no failure, since systemd acts on a missing message by itself.
func notify(message string) {
	if manager.notifySocket == "" {
		return
	}
	conn, err := net.Dial("unixgram", manager.notifySocket)
	if err != nil {
		return
	}
	defer conn.Close()
	_ = conn.SetWriteDeadline(time.Now().Add(notifyTimeout))
	_, _ = conn.Write([]byte(message))
}
