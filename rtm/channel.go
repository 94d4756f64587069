package rtm

import (
	"strings"
	"time"

	"agentd/protocol"
	"agentd/source"
)

// litHold is how long a conversation with a flag raised keeps its channel, with no word from the agent and no sign of a move.
const litHold = 3 * time.Minute

// channel is where the conversation is. An app may subscribe to other channels too, and forwards their presence alike.
type channel struct {
	name    string // empty until a line that names its channel shows the agent
	heardAt time.Duration
	// ended is set once the conversation is over, and until the agent is heard again.
	ended bool
	// subscribed is the last other channel to send a snapshot since the agent was heard. Each subscription starts with one.
	subscribed string
}

// channelOf is the channel that a line names, if any.
func channelOf(line protocol.Object) string {
	name := line.Value(channelKey.in(line)).String()
	return name[:min(len(name), source.MaxName)]
}

// heard notes that the agent reported its state in a channel.
func (c *channel) heard(now time.Duration, name string) {
	if name == "" {
		return
	}
	if name != c.name {
		c.name = strings.Clone(name)
	}
	c.heardAt, c.ended, c.subscribed = now, false, ""
}

func (c *channel) isOther(name string) bool { return name != "" && c.name != "" && name != c.name }

// mayMove reports whether the conversation may follow an agent in another channel. Nothing announces a move,
// so the wait is shorter for each sign of one: the app has just subscribed there, and no flag is raised here.
func (c *channel) mayMove(now time.Duration, to string, busy bool) bool {
	switch subscribed, quiet := to == c.subscribed, now-c.heardAt; {
	case c.ended, subscribed && !busy:
		return true
	case subscribed, !busy:
		return quiet >= agentHold
	default:
		return quiet >= litHold
	}
}
