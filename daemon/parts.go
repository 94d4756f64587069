package daemon

import (
	"context"
	"reflect"
	"sync"

	"agentd/button"
	"agentd/daemon/config"
	"agentd/internal/health"
	"agentd/internal/version"
	"agentd/led"
	"agentd/light"
	"agentd/mqtt"
	"agentd/playback"
	"agentd/playback/monitor"
	"agentd/rtm/login"
	"agentd/source/lva"
	"agentd/source/wyoming"
	"agentd/state"
)

// part is a piece of the daemon that a reload can restart by itself.
type part struct {
	name string
	// changed reports whether the part must restart to go from one config to the other.
	changed func(a, b config.Config) bool
	// start returns at once, with a function that waits for the part to stop once ctx has ended.
	start func(d *daemon, ctx context.Context, health health.Part) (wait func())
}

// parts are in the order that they start: outputs before the sources that feed them.
var parts = []part{
	{"leds", differ(func(c config.Config) led.Config { return c.LEDs }), (*daemon).startLEDs},
	{"mqtt", differ(mqttSetupOf), (*daemon).startMQTT},
	{"playback", differ(func(c config.Config) monitor.Config { return c.Playback }), (*daemon).startMonitors},
	{"button", differ(func(c config.Config) button.Config { return c.LEDs.Button }), (*daemon).startButton},
	livePart("rtm", config.Sources.RTMLogin, login.New),
	livePart("wyoming", func(s config.Sources) *wyoming.Config { return s.Wyoming }, wyoming.New),
	livePart("lva", func(s config.Sources) *lva.Config { return s.LVA }, lva.New),
}

func differ[T any](pick func(config.Config) T) func(a, b config.Config) bool {
	return func(a, b config.Config) bool { return !reflect.DeepEqual(pick(a), pick(b)) }
}

// running is a part that has been started.
type running struct {
	part
	cancel context.CancelFunc
	wait   func()
}

func (d *daemon) startPart(p part) running {
	ctx, cancel := context.WithCancel(context.Background())
	return running{p, cancel, p.start(d, ctx, d.board.Part(p.name))}
}

func (d *daemon) startParts() {
	for _, p := range parts {
		d.running = append(d.running, d.startPart(p))
	}
}

// stopParts stops them all at once, so that a hung broker cannot keep the LEDs lit.
func (d *daemon) stopParts() {
	var stopping sync.WaitGroup
	for _, r := range d.running {
		r.cancel()
		stopping.Go(r.wait)
	}
	stopping.Wait()
}

func (d *daemon) startLEDs(_ context.Context, health health.Part) func() {
	if d.view == nil {
		d.display = led.Start(d.cfg.LEDs, health)
	} else {
		d.display = led.StartOn(d.cfg.LEDs, d.view, health)
	}
	d.showScene()
	return d.display.Close
}

func (d *daemon) startButton(ctx context.Context, health health.Part) func() {
	cfg := d.cfg.LEDs.Button
	press := func() { d.apply(state.Input{Kind: state.ButtonPress}) }
	return spawn(func() { button.Watch(ctx, cfg, func() { d.post(ctx, press) }, health) })
}

func (d *daemon) startMonitors(ctx context.Context, health health.Part) func() {
	// What earlier monitors had open is unknown to these.
	d.merger.Leave(monitor.Local, d.observe)
	d.monitors = monitor.Start(d.cfg.Playback, func(observation playback.Observation) {
		d.post(ctx, func() { d.merger.Merge(monitor.Local, observation, d.observe) })
	}, health)
	d.monitors.Arm(d.armed)
	d.monitors.SetRelayed(d.merger.Relayed())
	return d.monitors.Close
}

type mqttSetup struct {
	config mqtt.Config
	device mqtt.Device
}

func mqttSetupOf(cfg config.Config) mqttSetup {
	sources := cfg.Sources
	return mqttSetup{cfg.MQTT, mqtt.Device{
		ID:      cfg.Device.ID,
		Name:    cfg.Device.Title(),
		Version: version.Version,
		Light:   cfg.LEDs.Abilities(),
		// Wyoming's events go one way. An app on the socket can always watch for the request.
		CanInterrupt: sources.Wyoming == nil || sources.RTM != nil || sources.LVA != nil,
	}}
}

func (d *daemon) startMQTT(ctx context.Context, health health.Part) func() {
	setup := mqttSetupOf(d.cfg)
	d.mqtt = mqtt.Start(setup.config, setup.device, mqtt.Commands{
		Light:     func(change light.Change) { d.post(ctx, func() { d.changeLight(change) }) },
		Interrupt: func() { d.post(ctx, func() { d.apply(state.Input{Kind: state.RequestInterrupt}) }) },
	}, health)
	d.publishState()
	d.mqtt.SetLight(d.light)
	d.publishDiagnostics()
	return d.mqtt.Close
}

// spawn runs work in the background, and returns a function that waits for it.
func spawn(work func()) (wait func()) {
	var done sync.WaitGroup
	done.Go(work)
	return done.Wait
}
