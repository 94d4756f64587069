package daemon

import (
	"context"
	"log/slog"
	"sync"
	"time"

	"agentd/engine"
	"agentd/internal/encode"
	"agentd/internal/health"
	"agentd/internal/retry"
	"agentd/led"
	"agentd/light"
	"agentd/mqtt"
	"agentd/protocol"
	"agentd/state"
)

// A part is told whatever it has the methods for. None of them blocks.
type (
	display interface {
		Show(led.Scene)
		Flash()
		Level(peak float32)
		Status() protocol.LEDStatus
	}
	publisher interface {
		SetState(payload []byte)
		Event(payload []byte)
		Source(messageType string, payload []byte)
		SetLight(light.Settings)
		SetDiagnostics(mqtt.Diagnostics)
		CatchingUp() bool
		Status() protocol.MQTTStatus
	}
	// indicator is an output that shows timers, the volume or notices in a way of its own.
	indicator interface{ SetIndicators(state.Indicators) }
	// armable is a monitor that works only while a reply is expected.
	armable interface{ Arm(on bool) }
	// relayable is a monitor whose work another process can do.
	relayable interface{ SetRelayed(on bool) }
)

// outputs carries the engine's results to the parts and the log.
type outputs struct {
	parts *runningParts
	board *health.Board
	log   *slog.Logger
	wall  func() time.Time
	// indicators asks the engine afresh for each use, since a timer counts down.
	indicators func() state.Indicators

	// errorText lets an error go to MQTT as it came.
	errorText   bool
	shown       engine.Snapshot
	state       protocol.State
	diagnostics mqtt.Diagnostics
	light       light.Settings
	store       *light.Store
	// stopStore returns once the light's settings are saved.
	stopStore func()
}

func newOutputs(parts *runningParts, board *health.Board, stateDir string, log *slog.Logger, wall func() time.Time, indicators func() state.Indicators) *outputs {
	o := &outputs{parts: parts, board: board, log: log, wall: wall, indicators: indicators}
	part := board.Part("light")
	o.store, o.light = light.OpenStore(stateDir, part)
	ctx, cancel := context.WithCancel(context.Background())
	var saving sync.WaitGroup
	saving.Go(func() { retry.Supervise(ctx, o.store, part) })
	o.stopStore = func() {
		cancel()
		saving.Wait()
	}
	return o
}

// show passes on what has changed, the LEDs first, and returns each event's payload.
func (o *outputs) show(now engine.Snapshot, result engine.Result) (payloads [][]byte) {
	before := o.shown
	o.shown = now
	stateChanged, indicatorsChanged := len(result.Events) > 0 || now.Listening != before.Listening, now.IndicatorsVersion != before.IndicatorsVersion
	if stateChanged || indicatorsChanged {
		o.showScene()
	}
	if indicatorsChanged {
		o.showIndicators()
	}
	if stateChanged {
		if len(result.Events) > 0 {
			o.state.Seq = result.Events[len(result.Events)-1].Seq
		}
		at := o.showState()
		for _, event := range result.Events {
			payloads = append(payloads, o.showEvent(event, at))
		}
	}
	if result.HasLevel {
		each(o.parts, func(d display) { d.Level(result.Level) })
	}
	if now.ExpectsSound != before.ExpectsSound || now.Relayed != before.Relayed {
		o.directMonitors()
	}
	o.republish(result.Republish)
	return payloads
}

func (o *outputs) republish(message protocol.Message) {
	echo := message.Echo
	if o.errorText && message.FullEcho != nil {
		echo = message.FullEcho
	}
	if echo != nil {
		each(o.parts, func(p publisher) { p.Source(message.Type, echo()) })
	}
}

// catchingUp reports whether an output is working off a flood of events.
func (o *outputs) catchingUp() (behind bool) {
	each(o.parts, func(p publisher) { behind = behind || p.CatchingUp() })
	return behind
}

// showAll brings parts that have just been opened up to date.
func (o *outputs) showAll(now engine.Snapshot) {
	o.shown = now
	o.showScene()
	o.showIndicators()
	o.showState()
	o.showLight()
	o.showDiagnostics()
	o.directMonitors()
}

func (o *outputs) showScene() {
	scene := led.Scene{State: o.shown.State, Muted: o.shown.Muted, Listening: o.shown.Listening, Light: o.light, Indicators: o.indicators()}
	each(o.parts, func(d display) { d.Show(scene) })
}

func (o *outputs) showIndicators() {
	each(o.parts, func(i indicator) { i.SetIndicators(o.indicators()) })
}

// showState returns the time that it stamped.
func (o *outputs) showState() (at string) {
	at = protocol.Time(o.wall())
	if o.state.State != o.shown.State {
		o.state.State, o.state.Since = o.shown.State, at
	}
	o.state.Muted, o.state.Listening, o.state.Active = o.shown.Muted, o.shown.Listening, o.shown.State.Busy()
	each(o.parts, func(p publisher) { p.SetState(encode.JSON(o.state)) })
	return at
}

// showEvent returns the payload for the socket's watchers, which get an error whole.
func (o *outputs) showEvent(event state.Event, at string) (payload []byte) {
	payload = encode.JSON(protocol.NewEvent(event, at))
	published := payload
	if event.Fault = protocol.PlainFault(event.Fault); event.Type == state.Failed && !o.errorText {
		published = encode.JSON(protocol.NewEvent(event, at))
	}
	each(o.parts, func(p publisher) { p.Event(published) })
	switch event.Type {
	case state.Failed:
		each(o.parts, display.Flash)
		o.log.Warn("the agent reports an error", "module", event.Fault.Module, "code", event.Fault.Code)
	case state.SpeakingEnded:
		o.log.Info(string(event.Type), "ended_by", string(event.EndedBy), "reason", string(event.Reason), "tail_ms", event.Tail.Milliseconds())
		o.diagnostics.Tail, o.diagnostics.EndedBy, o.diagnostics.Reason = event.Tail, event.EndedBy, event.Reason
		o.diagnostics.Totals.EndedBy.Add(event.EndedBy)
		o.showDiagnostics()
	case state.TimerEnded:
		o.log.Info(string(event.Type), "reason", string(event.Reason))
	case state.ButtonPressed:
		o.log.Info(string(event.Type), "gesture", string(event.Gesture))
	default:
		o.log.Info(string(event.Type))
	}
	return payload
}

func (o *outputs) showDiagnostics() {
	o.diagnostics.Monitor, o.diagnostics.Problems = string(o.shown.InUse), o.board.Problems()
	each(o.parts, func(p publisher) { p.SetDiagnostics(o.diagnostics) })
}

func (o *outputs) showLight() { each(o.parts, func(p publisher) { p.SetLight(o.light) }) }

func (o *outputs) changeLight(change light.Change) {
	o.light = o.light.With(change)
	o.showScene()
	o.store.Save(o.light)
	o.showLight()
}

func (o *outputs) directMonitors() {
	each(o.parts, func(m armable) { m.Arm(o.shown.ExpectsSound) })
	each(o.parts, func(m relayable) { m.SetRelayed(o.shown.Relayed) })
}
