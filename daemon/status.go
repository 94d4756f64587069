package daemon

import (
	"runtime"

	"agentd/internal/version"
	"agentd/protocol"
)

func (d *daemon) status() protocol.Status {
	status := protocol.Status{
		State: d.outputs.state, Device: d.cfg.Device.ID, Version: version.Version, Config: d.cfg.File, ConfigDigest: d.cfg.Digest,
		UptimeS: int64(d.now().Seconds()), Goroutines: runtime.NumGoroutine(), Problems: d.board.Problems(),
		Playback: d.engine.Playback(), Socket: d.clients.status(), SourceSeen: d.sourceSeen.seen, NothingSaved: d.sourceSeen.unsaved,
	}
	status.Totals = protocol.Totals{EndedBy: d.outputs.diagnostics.Totals.EndedBy, Resumed: status.Playback.Resumed}
	d.parts.report(&status, d.engine.Linked)
	d.reportIndicators(&status)
	return status
}

func (d *daemon) reportIndicators(status *protocol.Status) {
	now := d.now()
	status.Timers, status.Notices = []protocol.Timer{}, []protocol.Notice{}
	for _, timer := range d.engine.Timers(now) {
		status.Timers = append(status.Timers, protocol.NewTimer(timer.Timer))
	}
	for _, notice := range d.engine.Notices(now) {
		status.Notices = append(status.Notices, protocol.NewNotice(notice))
	}
	if indicators := d.engine.Indicators(now); indicators.VolumeKnown {
		status.Volume = new(protocol.Volume(indicators.Volume))
	}
}
