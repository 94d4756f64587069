package daemon

import (
	"slices"

	"agentd/daemon/socket"
	"agentd/protocol"
	"agentd/state"
)

// origin is where a message came from: a socket client or a live source.
type origin struct {
	client *socket.Client
	live   *liveSource
}

func (o origin) isLinkedSource() bool { return o.live != nil && !o.live.standingBy() }

func (o origin) inUse() bool { return o.client != nil || o.isLinkedSource() }

// links knows who holds a link to an agent, since the machine has only one link and a device may have several.
type links struct {
	owners []origin
	// driver is whoever raised a flag last, and muter whoever last set the mute.
	driver, muter origin
}

func (l *links) owns(from origin) bool { return slices.Contains(l.owners, from) }

func (l *links) set(from origin, up bool) {
	l.owners = slices.DeleteFunc(l.owners, func(owner origin) bool { return owner == from })
	if up {
		l.owners = append(l.owners, from)
	}
}

func (d *daemon) handleMessage(from origin, message protocol.Message) {
	if from.live != nil {
		from.live.status.Messages++
	}
	if len(message.Inputs) > 0 && !d.testers.has(from.client) {
		d.sourceSeen.set()
	}
	fresh := len(message.Inputs) == 0
	for _, input := range message.Inputs {
		if input.Kind.SetsFlag() && input.On {
			d.links.driver = from
		}
		if input.Kind == state.SetMuted {
			d.links.muter = from
		}
		if input.Kind == state.SetLink {
			fresh = d.setLink(from, message.Type, input) || fresh
		} else {
			fresh = d.apply(input) || fresh
		}
	}
	if fresh && message.Echo != nil {
		d.mqtt.Source(message.Type, message.Echo())
	}
}

func (d *daemon) setLink(from origin, messageType string, input state.Input) (fresh bool) {
	// A vendor's word on the link, forwarded over the socket, does not make the client that forwards it an owner.
	ownWord := from.live != nil || messageType == protocol.LinkConnected
	if from.client != nil && ownWord && input.On != d.links.owns(from) {
		d.engine.ResetDecoders()
	}
	switch {
	case input.On:
		if from.live != nil {
			from.live.down = false
		}
		if ownWord {
			d.links.set(from, true)
		}
	case from.live != nil:
		if !from.live.down {
			from.live.down = true
			d.loseLink(from)
		}
		return true
	case ownWord && d.links.owns(from):
		d.loseLink(from)
		return true
	case slices.ContainsFunc(d.links.owners, origin.isLinkedSource):
		// It speaks for the apps on the socket, but not for a source that has a connection of its own.
		if d.links.driver.live == nil {
			d.apply(state.Input{Kind: state.Clear})
		}
		return true
	}
	return d.apply(input)
}

// loseLink goes offline only if no other link is left. Otherwise it drops just the flags that the lost one raised.
func (d *daemon) loseLink(from origin) {
	d.links.set(from, false)
	switch {
	case !slices.ContainsFunc(d.links.owners, origin.inUse):
		d.apply(state.Input{Kind: state.SetLink})
	case d.links.driver == from:
		d.apply(state.Input{Kind: state.Clear})
	}
}
