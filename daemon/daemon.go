package daemon

import (
	"context"
	"log/slog"
	"os"
	"runtime"
	"slices"
	"sync/atomic"
	"time"

	"agentd/daemon/config"
	"agentd/daemon/parts"
	"agentd/daemon/socket"
	"agentd/engine"
	"agentd/internal/health"
	"agentd/internal/logging"
	"agentd/internal/rawio"
	"agentd/internal/version"
	"agentd/led"
	"agentd/light"
	"agentd/playback"
	"agentd/playback/monitor"
	"agentd/protocol"
	"agentd/source"
	"agentd/state"
	"agentd/systemd"
)

// floodPause follows each socket line while an output is behind, so that a flood waits in its socket and is not lost.
const floodPause = time.Millisecond

// messageGarbage is about what a part's message leaves on the heap, in bytes.
const messageGarbage = 256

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
	options Options
	cfg     config.Config
	// playback is the section that is in force, which lags behind cfg during a reply.
	playback monitor.Config
	started  time.Time
	board    *health.Board
	log      *slog.Logger
	// configHealth and hearing are the daemon's own places on the board.
	configHealth, hearing health.Part

	engine  *engine.Engine
	parts   *runningParts
	outputs *outputs
	clients *clients
	// inbox carries work from the parts' goroutines.
	inbox       chan partWork
	transcripts atomic.Bool
	sourceSeen  sourceSeen
}

// partWork is something that a part wants done on the loop.
type partWork struct {
	part context.Context
	do   func()
}

// Run serves until ctx ends, and leaves the LEDs dark.
func Run(ctx context.Context, options Options) {
	d := start(options, time.Now)
	server := d.clients.server
	systemd.Ready()
	d.log.Info("ready", "version", version.Version, "socket", options.Listeners[0].Addr().String(), "config", d.cfg.File)

	d.loop(ctx)

	systemd.Stopping()
	server.Stop()
	for arrival := range server.Arrivals() {
		if arrival.Err == nil { // it is the daemon that is hanging up, not the clients
			d.clients.take(arrival)
		}
	}
	d.stop()
	server.Close()
	d.log.Info("stopped")
}

// start takes the wall clock, which only ever stamps payloads, since it jumps.
func start(options Options, wall func() time.Time) *daemon {
	d := &daemon{
		options: options, cfg: options.Config, started: time.Now(),
		board: health.NewBoard(options.Log), log: logging.Limit(options.Log, 50, 10*time.Second),
		engine: engine.New(options.Config.Engine()), inbox: make(chan partWork),
	}
	d.configHealth, d.hearing = d.board.Part("config"), d.board.Part("playback.detector")
	d.transcripts.Store(d.cfg.MQTT.Transcripts)
	d.sourceSeen.load(d.cfg.StateDir)
	d.parts = new(runningParts)
	d.clients = &clients{daemon: d, log: logging.Limit(options.Log, 10, time.Minute)}
	d.clients.server = socket.Serve(options.Listeners, d.board, d.clients.trimmer.count)
	indicators := func() state.Indicators { return d.engine.Indicators(d.now()) }
	d.outputs = newOutputs(d.parts, d.board, d.cfg.StateDir, logging.Limit(options.Log, 60, 2*time.Second), wall, indicators)
	d.outputs.diagnostics.Started = d.started
	d.restartParts()
	return d
}

func (d *daemon) loop(ctx context.Context) {
	var watchdog <-chan time.Time
	if interval := systemd.WatchdogInterval(); interval > 0 {
		watchdog = time.Tick(interval)
	}
	due := make(chan struct{}, 1)
	timer, timerSetFor := rawio.NewTimer(due), state.Never
	defer timer.Close()
	arrivals, resume := d.clients.server.Arrivals(), (<-chan time.Time)(nil)
	for {
		select {
		case arrival := <-arrivals:
			d.clients.take(arrival)
			if d.outputs.catchingUp() {
				arrivals, resume = nil, time.After(floodPause)
			}
		case <-resume:
			arrivals, resume = d.clients.server.Arrivals(), nil
		case work := <-d.inbox:
			if work.part.Err() == nil { // a part that is being stopped has no more say
				work.do()
			}
		case <-due:
			timerSetFor = state.Never
			d.tell(engine.Origin{}, engine.Message{})
		case <-d.board.Changed():
			d.outputs.showDiagnostics()
		case <-watchdog:
			systemd.FeedWatchdog()
		case <-d.options.Reload:
			d.reload()
		case <-ctx.Done():
			return
		}
		if d.parts.postponed && !d.engine.Snapshot().Replying {
			d.restartParts()
		}
		if deadline := d.engine.Snapshot().Deadline; deadline != timerSetFor {
			timer.Reset(deadline - time.Since(d.started))
			timerSetFor = deadline
		}
	}
}

func (d *daemon) stop() {
	d.deliver(d.engine.Stop(d.now()))
	d.parts.stop()
	d.outputs.stopStore()
	d.sourceSeen.saving.Wait()
}

// now reads the monotonic clock. It counts in whole milliseconds, as a recording does, and rounds up so that a deadline is due when its timer fires.
func (d *daemon) now() time.Duration {
	return (time.Since(d.started) + time.Millisecond - 1).Truncate(time.Millisecond)
}

// handle gives one message to the engine, and carries out what comes of it.
func (d *daemon) handle(from engine.Origin, message engine.Message) (engine.Result, error) {
	now := d.now()
	result, err := d.engine.Handle(now, from, message)
	d.deliver(result)
	d.clients.record(now, result)
	return result, err
}

// tell is handle for a message that is no line, and so has nobody to answer.
func (d *daemon) tell(from engine.Origin, message engine.Message) {
	if _, err := d.handle(from, message); err != nil {
		d.log.Warn("rejected a message", "part", string(from.Name), "error", err)
	}
}

func (d *daemon) deliver(result engine.Result) {
	snapshot := d.engine.Snapshot()
	if slices.ContainsFunc(result.Events, func(e state.Event) bool { return e.Type == state.SpeakingEnded }) {
		// A resumed reply is published when it ends again, which saves a write.
		d.outputs.diagnostics.Totals.Resumed = d.engine.Playback().Resumed
	}
	for _, payload := range d.outputs.show(snapshot, result) {
		d.clients.watchers.Send(payload)
	}
	for _, action := range result.Commands {
		each(d.parts, func(c source.Commander) { c.Command(action) })
	}
	d.clients.orderMonitors(snapshot.ExpectsSound)
	if len(result.Events) > 0 || slices.ContainsFunc(result.Observations, func(o playback.Observation) bool { return o.Peaks == nil }) {
		d.reportHearing()
	}
}

func (d *daemon) reportHearing() {
	if err := d.engine.Deafness(); err != nil {
		d.hearing.Fail(err)
	} else {
		d.hearing.OK()
	}
}

// hostFor gives a part its way to the loop, which closes when ctx ends.
func (d *daemon) hostFor(ctx context.Context, r *runningPart) parts.Host {
	post := func(work func()) {
		select {
		case d.inbox <- partWork{ctx, work}:
		case <-ctx.Done():
		}
	}
	emit := func(message protocol.Message) {
		post(func() {
			d.tell(r.origin(), engine.Message{Decoded: message})
			d.clients.trimmer.count(messageGarbage)
			if r.messages++; r.Role == parts.Source && d.engine.Linked(r.origin().Name) {
				d.sourceSeen.set()
			}
		})
		// In a flood, the part and the loop wake each other, and Go lets such a pair keep the one thread from everything else.
		runtime.Gosched()
	}
	return parts.Host{
		Host:        source.Host{Emit: emit, Transcripts: d.transcripts.Load, Health: d.board.Part(r.Name)},
		Observe:     func(o playback.Observation) { post(func() { d.tell(r.origin(), engine.Message{Observation: &o}) }) },
		ChangeLight: func(change light.Change) { post(func() { d.outputs.changeLight(change) }) },
		SetID:       func(id string) { post(func() { d.setID(id) }) },
		View:        d.options.View,
	}
}
