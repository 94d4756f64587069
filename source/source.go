package source

import (
	"agentd/internal/health"
	"agentd/protocol"
	"agentd/protocol/problem"
	"agentd/state"
)

// Host is the daemon, as a source sees it. Its functions are safe for concurrent use.
type Host struct {
	// Emit passes a message on. It waits while the daemon is busy, and does nothing once the source is being stopped.
	Emit func(protocol.Message)
	// Transcripts reports whether what people say may go into a message's echo. A reload can change that.
	Transcripts func() bool
	Health      health.Part
}

// ReportListening sets the problem of a source that otherwise works, by whether its listening is stuck.
func (h Host) ReportListening(stuck bool) {
	if stuck {
		h.Health.Fail(problem.ListeningStuck)
	} else {
		h.Health.OK()
	}
}

// Commander is a source that can ask things of its agent. Command never blocks, and ignores an action that the source cannot take.
type Commander interface {
	Command(state.Action)
}

// Raise returns the input that sets a flag, the mute or the link.
func Raise(kind state.Kind) state.Input { return state.Input{Kind: kind, On: true} }

// Lower returns the input that clears one.
func Lower(kind state.Kind) state.Input { return state.Input{Kind: kind} }

// MaxName is the most of an outside name or id that is kept, in bytes.
const MaxName = 128

// Name reads such a name.
func Name(o protocol.Object, key string) string { return protocol.Clip(o.String(key), MaxName) }

// PlainName reads a name that is only republished, such as a metric's. It gives "" for one that is not plain.
func PlainName(o protocol.Object, key string) string { return protocol.PlainName(Name(o, key)) }
