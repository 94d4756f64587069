package mqtt

import (
	"context"
	"runtime"
	"time"

	"golang.org/x/time/rate"

	"agentd/internal/health"
	"agentd/light"
	"agentd/protocol"
)

const closeTimeout = time.Second

// Device describes the device to Home Assistant.
type Device struct {
	// ID has only letters, digits, _ and -.
	ID, Name, Version string
	Light             light.Abilities
	CanInterrupt      bool
}

// Commands are called, one at a time, with each valid command. They may wait briefly.
type Commands struct {
	// Light is answered with SetLight.
	Light     func(light.Change)
	Interrupt func()
}

// Publisher keeps one broker up to date. It is safe for concurrent use, and only Close ever waits.
// It keeps the payloads that it is given, so callers must not change them afterwards.
type Publisher struct {
	cfg      Config
	device   Device
	commands Commands
	part     health.Part
	broker   endpoint
	topics   topics
	clientID string
	// complaints limits the log lines about bad commands.
	complaints *rate.Limiter
	// outbox is nil when MQTT is off.
	outbox *outbox
	stop   context.CancelFunc
	done   chan struct{}
}

// Start returns at once, and connects whenever the broker can be reached. With no broker set, it does nothing.
func Start(cfg Config, device Device, commands Commands, part health.Part) *Publisher {
	if cfg.Broker == "" {
		return &Publisher{}
	}
	ctx, stop := context.WithCancel(context.Background())
	p := &Publisher{
		cfg: cfg, device: device, commands: commands, part: part,
		topics: newTopics(cfg.DiscoveryPrefix, device.ID), clientID: newClientID(device.ID),
		complaints: rate.NewLimiter(rate.Every(10*time.Second), 20),
		stop:       stop, done: make(chan struct{}),
	}
	p.broker, _ = cfg.endpoint() // Each attempt to connect reports a bad URL.
	p.outbox = newOutbox(&p.topics)
	go p.run(ctx)
	return p
}

// SetState publishes the retained state. Behind a slow broker, only the latest is sent.
func (p *Publisher) SetState(payload []byte) {
	if p.outbox != nil {
		p.outbox.retain(p.topics.state, payload)
	}
}

// Event publishes an event: at least once and in order, unless an outage is long.
func (p *Publisher) Event(payload []byte) {
	if p.outbox != nil && p.outbox.addEvent(payload) {
		// On one processor, a caller that never rests would starve the goroutines that send.
		runtime.Gosched()
	}
}

// Source republishes a source's message, at most once. These are the first to be dropped under load.
func (p *Publisher) Source(messageType string, payload []byte) {
	if p.outbox != nil && len(payload) > 0 {
		p.outbox.addSource(messageType, payload)
	}
}

// SetLight publishes the light's settings, if they changed and the LEDs can honour any.
func (p *Publisher) SetLight(settings light.Settings) {
	if p.outbox != nil && p.device.hasLight() {
		p.outbox.retain(p.topics.light, encodeLight(settings, p.device.Light))
	}
}

// SetDiagnostics publishes the diagnostics, if they changed.
func (p *Publisher) SetDiagnostics(diagnostics Diagnostics) {
	if p.outbox != nil {
		p.outbox.retain(p.topics.diagnostics, diagnostics.encode())
	}
}

// Status reports the connection and its counters.
func (p *Publisher) Status() protocol.MQTTStatus {
	if p.outbox == nil {
		return protocol.MQTTStatus{}
	}
	status := p.outbox.status()
	status.Broker = p.broker.String()
	return status
}

// Close sends what is waiting and then "offline", and clears the part's problems. It takes a second at most.
func (p *Publisher) Close() {
	if p.outbox == nil {
		return
	}
	p.stop()
	select {
	case <-p.done:
	case <-time.After(closeTimeout):
	}
	p.part.Retire()
}

func (d Device) hasLight() bool { return d.Light.Glow || d.Light.Dim }
