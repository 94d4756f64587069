package protocol

import (
	"slices"

	"agentd/internal/health"
	"agentd/state"
)

// Status answers a status request: the state, and the health and counters of every part.
type Status struct {
	State
	Device       string           `json:"device"`
	Version      string           `json:"version"`
	Config       string           `json:"config"`
	ConfigDigest uint32           `json:"config_digest"`
	UptimeS      int64            `json:"uptime_s"`
	Goroutines   int              `json:"goroutines"`
	Problems     []health.Problem `json:"problems"`
	Totals       Totals           `json:"totals"`
	Playback     PlaybackStatus   `json:"playback"`
	LEDs         LEDStatus        `json:"leds"`
	MQTT         MQTTStatus       `json:"mqtt"`
	Socket       SocketStatus     `json:"socket"`
	Sources      []SourceStatus   `json:"sources"`
	Timers       []Timer          `json:"timers"`
	// Volume is missing until a source has reported it.
	Volume *Volume `json:"volume,omitempty"`
	// Notices has the one that is shown first, and the seconds that each has left.
	Notices []Notice `json:"notices"`
	// SourceSeen is set once any source has sent an event to this device, also before the daemon last started.
	SourceSeen bool `json:"source_seen"`
	// NothingSaved is set where the daemon has no place for its state, so SourceSeen counts only from its start.
	NothingSaved bool `json:"nothing_saved"`
}

// Connected reports whether the named source has a link to its agent.
func (s Status) Connected(source string) bool {
	return slices.ContainsFunc(s.Sources, func(entry SourceStatus) bool { return entry.Name == source && entry.Connected })
}

// Monitor names a way of hearing the speaker.
type Monitor string

// PlaybackStatus is the detector's part of the daemon's status.
type PlaybackStatus struct {
	// Monitor is the evidence in use for the current or last reply, or None.
	Monitor Monitor `json:"monitor"`
	Why     string  `json:"why"`
	// EndedBy and Reason are those of the last end. Resumed counts the ends after which the voice went on.
	EndedBy  state.EndedBy   `json:"ended_by,omitempty"`
	Reason   state.Reason    `json:"reason,omitempty"`
	Resumed  int             `json:"resumed"`
	Learned  Learned         `json:"learned,omitzero"`
	Monitors []MonitorStatus `json:"monitors"`
}

// Of is one monitor's status. That of a monitor which is not chosen is zero.
func (s PlaybackStatus) Of(monitor Monitor) MonitorStatus {
	for _, m := range s.Monitors {
		if m.Monitor == monitor {
			return m
		}
	}
	return MonitorStatus{}
}

// Learned is what recent replies from the latest source have shown. It is zero until one has been heard.
type Learned struct {
	Replies int `json:"replies"`
	// DelayMS is from the server's true to the start of the audio.
	DelayMS int64 `json:"delay_ms"`
	// BiasMS is how much longer replies sound than the server says. Trailing silence makes it negative.
	BiasMS int64 `json:"bias_ms"`
	// Estimate is the one that has foretold most of their ends, and PauseMS the longest pause that is expected.
	Estimate state.Reason `json:"estimate"`
	PauseMS  int64        `json:"pause_ms"`
	// FloorDBFS is what the stream's noise stays under; -100 is digital silence.
	FloorDBFS    int `json:"floor_dbfs"`
	LoudnessDBFS int `json:"loudness_dbfs"`
}

// MonitorStatus is how one monitor is doing.
type MonitorStatus struct {
	Monitor Monitor `json:"monitor"`
	// Ready means for the player that it reported the last reply.
	Ready   bool `json:"ready"`
	Streams int  `json:"streams"`
	// Heard and Missed count replies.
	Heard  int `json:"heard"`
	Missed int `json:"missed"`
	// Deaf is set while it has missed the last few, and is not waited for.
	Deaf bool `json:"deaf"`
}

// LEDStatus describes the LEDs, and counts their writes.
type LEDStatus struct {
	Driver       string `json:"driver"`
	Board        string `json:"board,omitempty"`
	Count        int    `json:"count"`
	Frames       uint64 `json:"frames"`
	FailedWrites uint64 `json:"failed_writes"`
}

// MQTTStatus is the broker connection's state and counters.
type MQTTStatus struct {
	// Broker is the URL without credentials, or "" when MQTT is off.
	Broker    string `json:"broker"`
	Connected bool   `json:"connected"`
	// Published counts messages of every kind.
	Published uint64 `json:"published"`
	// Dropped and Queued count events.
	Dropped       uint64 `json:"dropped"`
	DroppedSource uint64 `json:"dropped_source"`
	Queued        int    `json:"queued"`
	Reconnects    uint64 `json:"reconnects"`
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
	Name      string `json:"name"`
	Connected bool   `json:"connected"`
	Messages  uint64 `json:"messages"`
	// Login is set for a source that logs in to a service. Its key is that of the only one.
	Login *LoginStatus `json:"rtm,omitempty"`
}

// Phase is how far a login has come.
type Phase string

// The phases.
const (
	// Waiting is without a channel, until one is named.
	Waiting    Phase = "waiting"
	Connecting Phase = "connecting"
	Connected  Phase = "connected"
	Retrying   Phase = "retrying"
)

// LoginStatus describes a login of agentd's own. It holds no token.
type LoginStatus struct {
	Phase     Phase  `json:"phase"`
	Channel   string `json:"channel,omitempty"`
	UserID    string `json:"user_id,omitempty"`
	AgentID   string `json:"agent_id,omitempty"`
	Version   string `json:"sdk_version,omitempty"`
	BridgePID int    `json:"bridge_pid,omitempty"`
	Logins    uint64 `json:"logins"`
	Failures  uint64 `json:"failures"`
	// Each channel message counts as one of these three.
	Accepted uint64 `json:"accepted"`
	Unknown  uint64 `json:"unknown"`
	Rejected uint64 `json:"rejected"`
	// LastRejection is the cause of the latest rejected message.
	LastRejection string `json:"last_rejection,omitempty"`
}
