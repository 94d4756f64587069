// Package daemon is the loop that carries what the sources say, through the engine, to the outputs.
//
// One goroutine owns all of the state. Sources reach it through channels, and no output can make it wait.
package daemon

import (
	"context"
	"log/slog"
	"os"
	"time"

	"agentd/daemon/config"
	"agentd/daemon/socket"
	"agentd/engine"
	"agentd/internal/health"
	"agentd/internal/logging"
	"agentd/internal/version"
	"agentd/led"
	"agentd/light"
	"agentd/mqtt"
	"agentd/playback/monitor"
	"agentd/protocol"
	"agentd/state"
	"agentd/systemd"
)

// Options are what a daemon needs from the process around it.
type Options struct {
	Config config.Config
	// Listeners has at least one socket for apps, and that comes first.
	Listeners []socket.Listener
	Log       *slog.Logger
	// Reload makes the daemon call Load, and take the config if it is good.
	Reload <-chan os.Signal
	Load   func() (config.Config, error)
	// View, if set, is shown the frames as well as any real LEDs.
	View led.Strip
}

type daemon struct {
	cfg      config.Config
	load     func() (config.Config, error)
	view     led.Strip
	wall     func() time.Time // only ever stamps payloads, since it jumps
	started  time.Time
	board    *health.Board
	log      *slog.Logger
	eventLog *slog.Logger
	lineLog  *slog.Logger

	engine         *engine.Engine
	published      protocol.State
	diagnostics    mqtt.Diagnostics
	light          light.Settings
	links          links
	detectorHealth health.Part

	server    *socket.Server
	lines     protocol.LineCounts
	trimmer   heapTrimmer
	watchers  audience
	recorders []recorder
	// testers are the clients that only try the device out, and so are no source.
	testers    audience
	sourceSeen sourceSeen

	merger monitor.Merger
	// reporters are the monitors on the sockets, which are told each change of order.
	reporters audience
	order     protocol.MonitorOrder

	// inbox carries work from the parts' goroutines. It is unbuffered, so a stopped part leaves nothing in it.
	inbox    chan func()
	running  []running
	display  *led.Display
	mqtt     *mqtt.Publisher
	monitors *monitor.Set
	armed    bool
	store    *light.Store
	sources  []*liveSource
}

// Run serves until ctx ends, and leaves the LEDs dark.
func Run(ctx context.Context, options Options) {
	d := start(options, time.Now)
	d.server = socket.Serve(options.Listeners)
	systemd.Ready()
	d.log.Info("ready", "version", version.Version, "socket", options.Listeners[0].Addr().String(), "config", d.cfg.File)

	d.loop(ctx, d.server.Arrivals(), options.Reload)

	systemd.Stopping()
	d.server.Stop()
	for arrival := range d.server.Arrivals() {
		if arrival.Err == nil { // it is the daemon that is hanging up, not the clients
			d.handleArrival(arrival)
		}
	}
	d.stop()
	d.server.Close()
	d.log.Info("stopped")
}

func start(options Options, wall func() time.Time) *daemon {
	// Each kind of line has its own allowance, so that a flood of one cannot hide a problem.
	log := logging.Limit(options.Log, 50, 10*time.Second)
	d := &daemon{
		cfg:      options.Config,
		load:     options.Load,
		view:     options.View,
		wall:     wall,
		started:  time.Now(),
		board:    health.NewBoard(options.Log),
		log:      log,
		eventLog: logging.Limit(options.Log, 60, 2*time.Second),
		lineLog:  logging.Limit(options.Log, 10, time.Minute),
		engine:   engine.New(options.Config.Engine()),
		inbox:    make(chan func()),
	}
	d.detectorHealth = d.board.Part("playback.detector")
	d.sourceSeen.load(d.cfg.StateDir)
	d.orderMonitors()
	d.store, d.light = light.OpenStore(d.cfg.StateDir, d.board.Part("light"))
	d.startParts()
	return d
}

func (d *daemon) loop(ctx context.Context, arrivals <-chan socket.Arrival, reload <-chan os.Signal) {
	var watchdog <-chan time.Time
	if interval := systemd.WatchdogInterval(); interval > 0 {
		watchdog = time.Tick(interval)
	}
	timer, timerSetFor := time.NewTimer(state.Never), state.Never
	defer timer.Stop()
	for {
		select {
		case arrival := <-arrivals:
			d.handleArrival(arrival)
			d.trimmer.count(arrival.Line)
		case work := <-d.inbox:
			work()
		case <-timer.C:
			timerSetFor = state.Never
			d.publish(d.engine.Advance(d.now()))
			d.showLoudness()
		case <-d.board.Changed():
			d.publishDiagnostics()
		case <-watchdog:
			systemd.FeedWatchdog()
		case <-reload:
			d.reload()
		case <-ctx.Done():
			return
		}
		// A deadline that moved later is left to fire early, which costs less than moving it with every level.
		if deadline := d.engine.Deadline(); deadline < timerSetFor {
			timer.Reset(deadline - d.now())
			timerSetFor = deadline
		}
		if armed := d.engine.ExpectsSound(); armed != d.armed {
			d.armed = armed
			d.monitors.Arm(armed)
			d.orderMonitors()
		}
	}
}

func (d *daemon) stop() {
	d.publish(d.engine.Stop(d.now()))
	d.publishState()
	d.stopParts()
	d.store.Close()
	d.sourceSeen.saving.Wait()
}

// now reads the monotonic clock.
func (d *daemon) now() time.Duration { return time.Since(d.started) }

// apply gives one input to the machine, and reports whether it was news.
func (d *daemon) apply(input state.Input) (fresh bool) {
	now := d.now()
	d.recordInput(now, input)
	events, fresh := d.engine.Apply(now, input)
	d.publish(events)
	switch {
	case !fresh:
	case input.Kind == state.ButtonPress && d.engine.State() == state.Speaking:
		d.apply(state.Input{Kind: state.RequestInterrupt})
	case input.Kind == state.RequestInterrupt:
		for _, live := range d.sources {
			live.Interrupt()
		}
	}
	return fresh
}

// post runs work on the loop, unless the part that asks has been stopped.
func (d *daemon) post(ctx context.Context, work func()) {
	select {
	case d.inbox <- work:
	case <-ctx.Done():
	}
}
