package daemon

import (
	"cmp"

	"agentd/daemon/parts"
	"agentd/engine"
	"agentd/protocol"
	"agentd/protocol/problem"
	"agentd/state"
	"agentd/systemd"
)

// reload restarts the parts whose settings changed. The state, and every other part, carries on.
func (d *daemon) reload() {
	systemd.Reloading()
	defer systemd.Ready()
	cfg, err := d.options.Load()
	if err != nil {
		d.configHealth.Fail(problem.BadConfig.With(err.Error()))
		return
	}
	// A device whose id can no longer be read keeps the one that it has.
	id, idErr := cfg.Device.ReadID()
	cfg.Device.ID = cmp.Or(id, d.cfg.Device.ID)
	switch {
	case cfg.Socket != d.cfg.Socket || cfg.StateDir != d.cfg.StateDir:
		d.configHealth.Fail(problem.NeedsRestart)
		cfg.Socket, cfg.StateDir = d.cfg.Socket, d.cfg.StateDir
	case idErr != nil && d.cfg.Device.ID != "":
		d.configHealth.Fail(idErr)
	default:
		d.configHealth.OK()
	}
	d.cfg = cfg
	d.transcripts.Store(cfg.MQTT.Transcripts)
	d.engine.Configure(cfg.Engine())
	d.restartParts()
	d.log.Info("reloaded the config", "config", cfg.File)
}

// restartParts brings the parts in line with the config, and has the engine forget what the old ones said.
func (d *daemon) restartParts() {
	replying := d.engine.Snapshot().Replying
	if !replying {
		d.playback = d.cfg.Playback
	}
	replaced := d.parts.restart(d.cfg.Config, replying, d.hostFor)
	d.outputs.errorText = d.cfg.MQTT.ErrorText
	d.outputs.showAll(d.engine.Snapshot())
	for _, r := range replaced {
		switch r.Role {
		case parts.Monitor:
			d.tell(r.origin(), engine.Message{HangUp: true})
		case parts.Control:
			d.tell(r.origin(), engine.Message{Decoded: protocol.Message{Inputs: r.Reset(r.cfg)}})
		case parts.Source:
			// A link that was down stays down until the source's new settings have been tried.
			forget := []state.Input{{Kind: state.SetMuted}, {Kind: state.Clear}, {Kind: state.DropIndicators}}
			if r.task == nil || d.engine.Linked(r.origin().Name) {
				forget[1].Kind = state.ReleaseLink
			}
			d.tell(r.origin(), engine.Message{Decoded: protocol.Message{Inputs: forget}})
		}
	}
	d.tell(engine.Origin{}, engine.Message{})
	d.reportHearing()
}

func (d *daemon) setID(id string) {
	d.cfg.Device.ID = id
	d.restartParts()
}
