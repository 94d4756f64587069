package mqtt

import (
	"context"
	"errors"
	"sync/atomic"
	"time"

	"agentd/internal/health"
	"agentd/internal/retry"
	"agentd/light"
	"agentd/mqtt/homeassistant"
	"agentd/protocol"
	"agentd/protocol/problem"
	"agentd/state"
)

const (
	// retryInterval is as long as it can be while the state is still right within 2 s of a broker's return.
	retryInterval = 1700 * time.Millisecond
	// After longOutage, attempts slow to idleInterval, since many devices run for months with no broker.
	longOutage   = 2 * time.Minute
	idleInterval = 10 * time.Second
	// maxQuickDrops connections in a row that the broker ends at once point to its access list, not to an outage.
	maxQuickDrops = 3
)

// Device describes the device to Home Assistant.
type Device = homeassistant.Device

// Publisher keeps one broker up to date. It is a retry.Task, and may be fed before and while it runs.
// Feeding never waits. It keeps the payloads that it is given, so callers must not change them afterwards.
type Publisher struct {
	cfg         Config
	device      Device
	commands    Commands
	part        health.Part
	url         string
	topics      topics
	clientID    string
	outbox      *outbox
	timers      *timers
	diagnostics *diagnostics
	leftovers   *leftovers
	handlers    map[string]handler
	// glowColor is the colour of a flash that names none.
	glowColor atomic.Pointer[light.Color]

	// outageBegan is zero unless the last attempt met an outage.
	outageBegan time.Time
	quickDrops  int
}

// New returns a Publisher that has not connected yet. With no broker set, it does nothing.
func New(cfg Config, device Device, commands Commands, part health.Part) *Publisher {
	broker, _ := cfg.endpoint() // Each attempt to connect reports a bad URL.
	topics := newTopics(cfg, device.ID)
	device.CanListen = device.CanListen && cfg.OpenMicrophone
	device.TimerNames = cfg.Transcripts
	p := &Publisher{
		cfg: cfg, device: device, commands: commands, part: part,
		url: broker.String(), topics: topics, clientID: newClientID(device.ID), outbox: newOutbox(topics), leftovers: new(leftovers),
	}
	p.timers = &timers{outbox: p.outbox, named: cfg.Transcripts, wall: time.Now}
	p.diagnostics = &diagnostics{outbox: p.outbox, wall: time.Now, report: diagnosticsReport{Version: device.Version}}
	p.handlers = p.commandTable()
	return p
}

// Run makes one connection. When ctx ends, it sends what is waiting and then "offline", within goodbyeTimeout.
func (p *Publisher) Run(ctx context.Context) error {
	if p.off() {
		<-ctx.Done()
		return nil
	}
	defer p.outbox.disconnect()
	began := time.Now()
	client, err := connect(ctx, p.cfg, p.clientID, p.topics.Availability, p.part.Log)
	if err == nil {
		p.outageBegan = time.Time{}
		err = (&session{Publisher: p, client: client}).run(ctx)
	}

	if !isOutage(err) {
		p.outageBegan = time.Time{}
	} else if p.outageBegan.IsZero() {
		p.outageBegan = time.Now()
	}
	if errors.Is(err, problem.BrokerLost) && time.Since(began) < retryInterval {
		p.quickDrops++
	} else {
		p.quickDrops = 0
	}
	if p.quickDrops >= maxQuickDrops {
		return notAllowed(p.url, p.topics)
	}
	return err
}

// Policy retries quickly through an outage, and slowly after a failure that waits for a person.
func (p *Publisher) Policy() retry.Policy {
	switch {
	case p.outageBegan.IsZero():
		return retry.Policy{Min: time.Second, Max: 15 * time.Second}
	case time.Since(p.outageBegan) < longOutage:
		return retry.Policy{Min: 50 * time.Millisecond, Max: retryInterval}
	default:
		return retry.Policy{Min: idleInterval, Max: idleInterval}
	}
}

// SetState publishes the retained state, if it changed. Behind a slow broker, only the latest is sent.
func (p *Publisher) SetState(payload []byte) { p.outbox.retain(p.topics.State, payload) }

// SetDiagnostics publishes the diagnostics, if they changed.
func (p *Publisher) SetDiagnostics(d Diagnostics) { p.diagnostics.set(d) }

// SetLight publishes the light's settings, if they changed and the LEDs can honour any.
func (p *Publisher) SetLight(settings light.Settings) {
	p.glowColor.Store(&settings.Color)
	if p.device.HasLight() {
		p.outbox.retain(p.topics.LEDs, homeassistant.EncodeLEDs(settings, p.device.Themes))
		p.outbox.retain(p.topics.Light, homeassistant.EncodeLight(settings, p.device.Light))
	}
}

// SetIndicators publishes the timers, if they changed.
func (p *Publisher) SetIndicators(indicators state.Indicators) { p.timers.set(indicators) }

// Event publishes an event: at least once and in order, unless an outage is long.
func (p *Publisher) Event(payload []byte) {
	if !p.off() {
		p.outbox.add(&p.outbox.events, entry{payload: payload})
	}
}

// CatchingUp reports whether events are coming faster than a working broker takes them. Slowing them down then loses none.
func (p *Publisher) CatchingUp() bool { return p.outbox.catchingUp() }

// Source republishes a source's message, at most once. These are the first to be dropped under load.
func (p *Publisher) Source(messageType string, payload []byte) {
	if !p.off() && len(payload) > 0 {
		p.outbox.add(&p.outbox.sources, entry{name: messageType, payload: payload})
	}
}

// Status reports the connection and its counters.
func (p *Publisher) Status() protocol.MQTTStatus {
	status := p.outbox.status()
	if !p.off() {
		status.Broker = p.url
	}
	return status
}

func (p *Publisher) off() bool { return p.cfg.Broker == "" }
