package daemon

import (
	"agentd/internal/health"
	"agentd/systemd"
)

// reload restarts the parts whose settings changed. The state, and every other part, carries on.
func (d *daemon) reload() {
	systemd.Reloading()
	defer systemd.Ready()
	configHealth := d.board.Part("config")
	cfg, err := d.load()
	if err != nil {
		configHealth.Fail(&health.Problem{Code: "bad_config", Message: "kept the old config: " + err.Error(), Fix: "mend the file, then reload again"})
		return
	}
	old := d.cfg
	if cfg.Socket != old.Socket || cfg.StateDir != old.StateDir {
		configHealth.Fail(&health.Problem{Code: "needs_restart", Message: "a reload cannot change socket or state_dir", Fix: "sudo systemctl restart agentd"})
		cfg.Socket, cfg.StateDir = old.Socket, old.StateDir
	} else {
		configHealth.OK()
	}
	d.cfg = cfg
	d.engine.Configure(cfg.Engine())

	// All stop before any starts, since a pin may be passing from one part to another.
	var stale []*running
	for i := range d.running {
		if r := &d.running[i]; r.changed(old, cfg) {
			r.cancel()
			r.wait()
			d.board.Part(r.name).Retire()
			stale = append(stale, r)
		}
	}
	for _, r := range stale {
		*r = d.startPart(r.part)
	}
	d.publish(d.engine.Advance(d.now()))
	d.orderMonitors()
	d.reportDeafness()
	d.log.Info("reloaded the config", "config", cfg.File)
}
