package relay

import (
	"context"
	"encoding/json"
	"errors"
	"io/fs"
	"log/slog"
	"net"
	"os"
	"runtime/debug"
	"sync"
	"time"

	"agentd/internal/health"
	"agentd/internal/lines"
	"agentd/internal/retry"
	"agentd/playback"
	"agentd/playback/pulse"
	"agentd/protocol"
	"agentd/protocol/problem"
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

// relay is the retry.Task that follows the daemon's orders.
type relay struct {
	path         string
	socket       *fileWatch
	daemonHealth health.Part
	serverHealth health.Part
	reporter     reporter
	// answered is whether the daemon took the last connection.
	answered bool

	// monitor follows what cfg selects. It is nil until the first order.
	monitor *pulse.Monitor
	cfg     pulse.Config
	cancel  context.CancelFunc
	running sync.WaitGroup
}

// Run reports this user's sound server to the daemon whose socket is at path, until ctx ends.
// It logs each problem once, and keeps trying.
func Run(ctx context.Context, path string, log *slog.Logger) {
	board := health.NewBoard(log)
	r := &relay{path: path, socket: watchFile(path), daemonHealth: board.Part("daemon"), serverHealth: board.Part("playback.pulse")}
	defer r.socket.close()
	defer r.running.Wait()
	retry.Supervise(ctx, r, r.daemonHealth)
}

// Policy starts over after losing a daemon that answered, since that is probably restarting.
func (r *relay) Policy() retry.Policy {
	if r.answered {
		return retry.Policy{Min: firstRetry, Max: firstRetry}
	}
	return retry.Policy{Min: firstRetry, Max: lastRetry, Wake: r.socket.changed}
}

// Run follows the daemon's orders for one connection.
// It waits for a frozen daemon at no cost, since that answers the request when it resumes.
func (r *relay) Run(ctx context.Context) error {
	r.answered = false
	r.socket.renew()
	conn, err := net.DialUnix("unix", nil, &net.UnixAddr{Name: r.path, Net: "unix"})
	if err != nil {
		return r.problem(err)
	}
	defer conn.Close()
	defer context.AfterFunc(ctx, func() { conn.Close() })()
	if _, err := conn.Write([]byte(`{"request":"monitor"}` + "\n")); err != nil {
		return r.problem(err)
	}

	defer r.disconnect()
	for in := lines.NewReader(conn, maxAnswer); ; r.answered = true {
		line, err := in.Read()
		if err != nil {
			return r.problem(err)
		}
		var a answer
		if err := json.Unmarshal([]byte(line), &a); err != nil {
			a.Error = err.Error()
		}
		if a.Error != "" {
			r.answered = false
			return problem.DaemonRefused.With(r.path, a.Error)
		}
		r.daemonHealth.OK()
		r.follow(ctx, a.MonitorOrder)
		if !r.answered {
			r.reporter.connect(conn)
		}
	}
}

func (r *relay) follow(ctx context.Context, order protocol.MonitorOrder) {
	if cfg := (pulse.Config{Sink: order.Sink, Application: order.Application}); r.monitor == nil || cfg != r.cfg {
		r.replaceMonitor(ctx, cfg)
	}
	r.reporter.sendLevels(order.Levels)
	r.monitor.Arm(order.Levels)
	if !order.Levels {
		debug.FreeOSMemory() // The runtime would let a megabyte of garbage gather over several turns, and keep it.
	}
}

func (r *relay) replaceMonitor(ctx context.Context, cfg pulse.Config) {
	if r.monitor != nil {
		r.cancel()
		r.running.Wait()
		r.reporter.observe(playback.Observation{Monitor: playback.Pulse, Sign: playback.Lost})
	}
	ctx, r.cancel = context.WithCancel(ctx)
	r.cfg, r.monitor = cfg, pulse.New(cfg, playback.Pulse, r.reporter.observe, r.serverHealth)
	r.running.Go(func() { retry.Supervise(ctx, r.monitor, r.serverHealth) })
}

func (r *relay) disconnect() {
	r.reporter.disconnect()
	if r.monitor != nil {
		r.monitor.Arm(false)
	}
}

// problem treats a daemon that has hung up like one that is not there, so that a restart is logged once.
func (r *relay) problem(err error) error {
	// systemd makes the socket a moment before it gives it to the audio group.
	socket, statErr := os.Stat(r.path)
	isNew := statErr == nil && time.Since(socket.ModTime()).Abs() < time.Second
	if errors.Is(err, fs.ErrPermission) && !isNew {
		return problem.DaemonDenied.With(r.path)
	}
	return problem.NoDaemon.With(r.path)
}
