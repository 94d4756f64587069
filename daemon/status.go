package daemon

import (
	"runtime"

	"agentd/internal/version"
	"agentd/protocol"
	"agentd/rtm/login"
)

func (d *daemon) status() protocol.Status {
	d.watchers.prune()
	status := protocol.Status{
		State:        d.published,
		Device:       d.cfg.Device.ID,
		Version:      version.Version,
		Config:       d.cfg.File,
		ConfigDigest: d.cfg.Digest,
		UptimeS:      int64(d.now().Seconds()),
		Goroutines:   runtime.NumGoroutine(),
		Problems:     d.board.Problems(),
		Playback:     d.engine.Detector.Status(),
		LEDs:         d.display.Status(),
		MQTT:         d.mqtt.Status(),
		Socket:       protocol.SocketStatus{Clients: d.server.Clients(), Watchers: len(d.watchers), LineCounts: d.lines, Dropped: d.server.Dropped()},
		Sources:      []protocol.SourceStatus{},
		SourceSeen:   d.sourceSeen.seen,
	}
	for _, live := range d.sources {
		entry := live.status
		entry.Connected = d.links.owns(origin{live: live}) && !live.standingBy()
		if client, ok := live.Live.(*login.Client); ok {
			entry.Login = new(client.Status())
		}
		status.Sources = append(status.Sources, entry)
	}
	return status
}
