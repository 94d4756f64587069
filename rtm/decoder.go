package rtm

import (
	"slices"
	"strings"
	"time"

	"agentd/protocol"
)

// Decoder turns Agora's lines into state inputs. The zero value is ready to use.
// It is pure, and not safe for concurrent use.
type Decoder struct {
	// AgentID, if set, is the only publisher that is heard. Lines that name no publisher always are.
	AgentID string
	// Transcripts lets what people say into Message.Echo.
	Transcripts bool

	agent    agent
	flags    flags
	bargeIns bargeIns
	chunks   assembler
}

// Decode reads one line at the given time. It returns protocol.ErrUnknown, and leaves the line
// free of faults for the next decoder, if the line is not Agora's or its type is not known.
func (d *Decoder) Decode(now time.Duration, line protocol.Object) (protocol.Message, error) {
	switch {
	case line.Value("event_type").Str == "rtc.stream_message":
		return d.streamMessage(now, line)
	case typeKey.isIn(line):
		return d.event(now, "", line)
	case isPresence(line):
		return d.presence(now, line)
	case isEnvelope(line):
		return d.envelope(now, line)
	}
	return protocol.Message{}, protocol.ErrUnknown
}

// Reset forgets the conversation, for when a link comes up or goes down.
// It remembers who the agent was, to know it when it comes back.
func (d *Decoder) Reset() {
	d.flags, d.bargeIns, d.chunks = flags{}, bargeIns{}, assembler{}
	d.agent.heldUntil = 0
}

// Agent is the agent's user id: the configured one, or else the last publisher of state. It may be empty.
func (d *Decoder) Agent() string {
	if d.AgentID != "" {
		return d.AgentID
	}
	return d.agent.id
}

// Busy reports whether the agent last said that it is listening, thinking or speaking.
func (d *Decoder) Busy() bool { return slices.Contains(d.flags.levels[:], high) }

func (d *Decoder) filtersOut(publisher string) bool {
	return d.AgentID != "" && publisher != "" && publisher != d.AgentID
}

// agentHold is how long after the agent's last word nobody else's presence is taken for an agent's.
const agentHold = 30 * time.Second

// agent is what is known of the user who publishes state.
type agent struct {
	id        string
	heldUntil time.Duration
	left      bool
}

func (a *agent) heard(now time.Duration, publisher string) {
	if publisher != "" && publisher != a.id && len(publisher) <= maxName {
		a.id = strings.Clone(publisher)
	}
	a.heldUntil = now + agentHold
}
