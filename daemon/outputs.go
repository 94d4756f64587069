package daemon

import (
	"agentd/internal/encode"
	"agentd/led"
	"agentd/light"
	"agentd/protocol"
	"agentd/state"
)

// publish carries events to every output.
func (d *daemon) publish(events []state.Event) {
	if len(events) == 0 {
		return
	}
	d.showScene()

	d.published.Seq = events[len(events)-1].Seq
	at := d.publishState()
	for _, event := range events {
		encoded := encode.JSON(protocol.NewEvent(event, at))
		d.mqtt.Event(encoded)
		d.watchers.send(encoded)
		switch event.Type {
		case state.Failed:
			d.display.Flash()
			d.eventLog.Warn("the agent reports an error", "module", event.Fault.Module, "code", event.Fault.Code)
		case state.SpeakingEnded:
			d.eventLog.Info(string(event.Type), "ended_by", string(event.EndedBy), "tail_ms", event.Tail.Milliseconds())
			d.diagnostics.Tail, d.diagnostics.EndedBy = event.Tail, event.EndedBy
			d.reportDeafness()
			d.publishDiagnostics()
		default:
			d.eventLog.Info(string(event.Type))
		}
	}
}

func (d *daemon) showScene() {
	d.display.Show(led.Scene{State: d.engine.State(), Muted: d.engine.Muted(), Light: d.light})
}

func (d *daemon) showLoudness() {
	if peak, played := d.engine.Detector.Level(); played {
		d.display.Level(peak)
	}
}

// publishState returns the time that it stamped.
func (d *daemon) publishState() (at string) {
	at = protocol.Time(d.wall())
	if d.published.State != d.engine.State() {
		d.published.State, d.published.Since = d.engine.State(), at
	}
	d.published.Muted = d.engine.Muted()
	d.mqtt.SetState(encode.JSON(d.published))
	return at
}

func (d *daemon) publishDiagnostics() {
	d.diagnostics.Monitor = string(d.engine.Detector.InUse())
	d.diagnostics.Problems = d.board.Problems()
	d.mqtt.SetDiagnostics(d.diagnostics)
}

func (d *daemon) changeLight(change light.Change) {
	d.light = d.light.With(change)
	d.showScene()
	d.store.Save(d.light)
	d.mqtt.SetLight(d.light)
}
