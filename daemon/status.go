package daemon

import (
	"runtime"

	"agentd/internal/health"
	"agentd/internal/version"
	"agentd/led"
	"agentd/mqtt"
	"agentd/playback"
	"agentd/protocol"
	"agentd/rtm"
)

// Status answers a status request: the state, and the health and counters of every part.
type Status struct {
	protocol.State
	Device       string           `json:"device"`
	Version      string           `json:"version"`
	Config       string           `json:"config"`
	ConfigDigest uint32           `json:"config_digest"`
	UptimeS      int64            `json:"uptime_s"`
	Goroutines   int              `json:"goroutines"`
	Problems     []health.Problem `json:"problems"`
	Playback     playback.Status  `json:"playback"`
	LEDs         led.Status       `json:"leds"`
	MQTT         mqtt.Status      `json:"mqtt"`
	Socket       SocketStatus     `json:"socket"`
	Sources      []SourceStatus   `json:"sources"`
	// SourceSeen is set once any source has sent an event to this device, also before the daemon last started.
	SourceSeen bool `json:"source_seen"`
}

// LineCounts count what became of the socket's lines.
type LineCounts struct {
	Accepted uint64 `json:"accepted"`
	Unknown  uint64 `json:"unknown"`
	Rejected uint64 `json:"rejected"`
}

// SocketStatus describes the socket.
type SocketStatus struct {
	Clients  int `json:"clients"`
	Watchers int `json:"watchers"`
	LineCounts
	// Dropped counts lines that clients did not read in time.
	Dropped uint64 `json:"dropped"`
}

// SourceStatus describes one of the optional sources.
type SourceStatus struct {
	Name      string      `json:"name"`
	Connected bool        `json:"connected"`
	Messages  uint64      `json:"messages"`
	RTM       *rtm.Status `json:"rtm,omitempty"`
}

func (d *daemon) status() Status {
	d.watchers.prune()
	status := Status{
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
		Socket:       SocketStatus{d.server.Clients(), len(d.watchers), d.lines, d.server.Dropped()},
		Sources:      []SourceStatus{},
		SourceSeen:   d.sourceSeen.seen,
	}
	for _, live := range d.sources {
		entry := live.status
		entry.Connected = d.links.owns(origin{live: live}) && !live.standingBy()
		if login, ok := live.Live.(*rtm.Client); ok {
			entry.RTM = new(login.Status())
		}
		status.Sources = append(status.Sources, entry)
	}
	return status
}
