package daemon

import (
	"slices"

	"agentd/internal/socket"
	"agentd/source"
	"agentd/state"
)

// origin is where a message came from: a socket client or a live source.
type origin struct {
	client *socket.Client
	live   *liveSource
}

func (o origin) inUse() bool { return o.live == nil || !o.live.standingBy() }

// links knows who holds a link to an agent, since the machine has only one link and a device may have several.
type links struct {
	owners []origin
	// driver is whoever set a flag last.
	driver origin
}

func (l *links) owns(from origin) bool { return slices.Contains(l.owners, from) }

func (l *links) set(from origin, up bool) {
	l.owners = slices.DeleteFunc(l.owners, func(owner origin) bool { return owner == from })
	if up {
		l.owners = append(l.owners, from)
	}
}

func (d *daemon) handleMessage(from origin, message source.Message) {
	fresh := len(message.Inputs) == 0
	if from.live != nil {
		from.live.status.Messages++
	}
	for _, input := range message.Inputs {
		if input.Kind.SetsFlag() {
			d.links.driver = from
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
	switch {
	case from.live != nil && !input.On:
		if !from.live.down {
			from.live.down = true
			d.loseLink(from)
		}
		return true
	case from.live != nil:
		from.live.down = false
		d.links.set(from, true)
	case messageType == source.LinkConnected:
		// A vendor's word on the link passes through, but does not make the client that forwards it the owner.
		if input.On != d.links.owns(from) {
			d.engine.ResetDecoders()
		}
		d.links.set(from, input.On)
	}
	return d.apply(input)
}

// loseLink goes offline only if no other link is left. Otherwise it drops just the flags that the lost one set.
func (d *daemon) loseLink(from origin) {
	d.links.set(from, false)
	switch {
	case !slices.ContainsFunc(d.links.owners, origin.inUse):
		d.apply(state.Input{Kind: state.SetLink})
	case d.links.driver == from:
		d.apply(state.Input{Kind: state.Clear})
	}
}
