package relay

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"net"
	"runtime/debug"
	"time"

	"agentd/internal/health"
	"agentd/internal/lines"
	"agentd/playback"
	"agentd/playback/monitor"
	"agentd/playback/pulse"
	"agentd/protocol"
)

const (
	// With no daemon, retries slow down from firstRetry to lastRetry. A new socket file starts them over.
	firstRetry = 50 * time.Millisecond
	lastRetry  = 15 * time.Second

	maxAnswer = 16 << 10
)

// answer is a line from the daemon: an order, or else why it refused a line.
type answer struct {
	protocol.MonitorOrder
	protocol.Rejection
}

type relay struct {
	path         string
	daemonHealth health.Part
	serverHealth health.Part
	reporter     reporter
	// monitors follow what cfg selects. They are nil until the first order.
	monitors *monitor.Set
	cfg      pulse.Config
}

// Run reports this user's sound server to the daemon whose socket is at path, until ctx ends.
// It logs each problem once, and keeps trying.
func Run(ctx context.Context, path string, log *slog.Logger) {
	board := health.NewBoard(log)
	r := &relay{path: path, daemonHealth: board.Part("daemon"), serverHealth: board.Part("playback")}
	defer r.stopMonitors()
	socket := watchFile(path)
	defer socket.close()

	for retry := firstRetry; ; retry = min(2*retry, lastRetry) {
		socket.renew()
		answered, err := r.serve(ctx)
		if ctx.Err() != nil {
			return
		}
		if r.daemonHealth.Fail(err); answered {
			retry = firstRetry
		}
		select {
		case <-ctx.Done():
			return
		case <-socket.changed:
			retry = firstRetry
		case <-time.After(retry):
		}
	}
}

// serve follows the daemon's orders for one connection, and returns why that ended.
// A frozen daemon is waited for here, at no cost: it answers the request when it thaws.
func (r *relay) serve(ctx context.Context) (answered bool, err error) {
	conn, err := net.DialUnix("unix", nil, &net.UnixAddr{Name: r.path, Net: "unix"})
	if err != nil {
		return false, r.problem(err)
	}
	defer conn.Close()
	defer context.AfterFunc(ctx, func() { conn.Close() })()
	if _, err := conn.Write([]byte(`{"request":"monitor"}` + "\n")); err != nil {
		return false, r.problem(err)
	}

	defer r.disconnect()
	for in := lines.NewReader(conn, maxAnswer); ; answered = true {
		line, err := in.Read()
		if err != nil {
			return answered, r.problem(err)
		}
		var a answer
		if err := json.Unmarshal([]byte(line), &a); err != nil {
			return false, r.refused(err.Error())
		}
		if a.Error != "" {
			return false, r.refused(a.Error)
		}
		r.daemonHealth.OK()
		r.follow(a.MonitorOrder)
		if !answered {
			r.reporter.connect(conn)
		}
	}
}

func (r *relay) follow(order protocol.MonitorOrder) {
	if cfg := (pulse.Config{Sink: order.Sink, Application: order.Application}); r.monitors == nil || cfg != r.cfg {
		r.stopMonitors()
		r.cfg = cfg
		r.monitors = monitor.Start(monitor.Config{Monitor: playback.Pulse, Pulse: cfg}, r.reporter.observe, r.serverHealth)
	}
	r.reporter.sendLevels(order.Levels)
	r.monitors.Arm(order.Levels)
	if !order.Levels {
		debug.FreeOSMemory() // the runtime would let a megabyte of garbage gather over several turns, and keep it
	}
}

func (r *relay) disconnect() {
	r.reporter.disconnect()
	if r.monitors != nil {
		r.monitors.Arm(false)
	}
}

func (r *relay) stopMonitors() {
	if r.monitors != nil {
		r.monitors.Close()
		r.reporter.observe(playback.Observation{Monitor: playback.Pulse, Sign: playback.Lost})
	}
}

// problem gives a daemon that has hung up and one that is not there the same code, so that a restart is logged once.
func (r *relay) problem(err error) error {
	if errors.Is(err, fs.ErrPermission) {
		return &health.Problem{
			Code:    "daemon_denied",
			Message: "this user may not open " + r.path + ", so agentd does not hear their sound server",
			Fix:     "if the voice app runs as this user: sudo adduser $USER audio, and reboot",
		}
	}
	return &health.Problem{Code: "no_daemon", Message: "no daemon is answering at " + r.path, Fix: "systemctl status agentd"}
}

func (r *relay) refused(why string) error {
	return &health.Problem{
		Code:    "daemon_refused",
		Message: fmt.Sprintf("the program at %s does not take a monitor: %s", r.path, why),
		Fix:     "sudo systemctl restart agentd",
	}
}
