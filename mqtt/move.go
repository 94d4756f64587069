package mqtt

import (
	"context"
	"slices"
	"sync"

	"agentd/mqtt/homeassistant"
)

// address is where a device has been published.
type address struct {
	cfg Config
	id  string
}

// leftovers are the addresses that reloads have moved a device from, and that may still have retained topics.
// Each Publisher shares them with the one that replaces it.
type leftovers struct {
	mu        sync.Mutex
	addresses []address
}

func (l *leftovers) add(a address) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if !slices.Contains(l.addresses, a) {
		l.addresses = append(l.addresses, a)
	}
}

func (l *leftovers) take() (all []address) {
	l.mu.Lock()
	defer l.mu.Unlock()
	all, l.addresses = l.addresses, nil
	return all
}

// Replace has p clear, once it is connected, what old retained under another id or prefix. Call it before p runs.
func (p *Publisher) Replace(old *Publisher) {
	p.leftovers = old.leftovers
	if !old.off() {
		p.leftovers.add(address{old.cfg, old.device.ID})
	}
}

// clearLeftovers keeps an address for the next connection if its broker is away.
func (p *Publisher) clearLeftovers(ctx context.Context) {
	for _, old := range p.leftovers.take() {
		err := p.clear(ctx, old)
		if err != nil && (ctx.Err() != nil || isOutage(err)) {
			p.leftovers.add(old)
		} else if err != nil {
			p.part.Log.Warn("could not clear the old retained topics", "under", newTopics(old.cfg, old.id).base, "error", err)
		}
	}
}

// clear logs in with the old settings, since an access list may keep the new ones from the old topics.
func (p *Publisher) clear(ctx context.Context, old address) error {
	stale := slices.DeleteFunc(newTopics(old.cfg, old.id).retained(), func(topic string) bool {
		return slices.Contains(p.topics.retained(), topic)
	})
	if len(stale) == 0 {
		return nil
	}
	probe, err := probeBroker(ctx, old.cfg, old.id, p.clientID)
	if err != nil {
		return err
	}
	defer probe.client.disconnect()
	defer context.AfterFunc(ctx, probe.client.abort)()
	// A clone that shared the old id still needs its topics.
	if probe.readUntil(&probe.daemonSeen) {
		return nil
	}
	if homeassistant.AvailabilityTopic([]byte(probe.retained[probe.topics.discovery])) != probe.topics.Availability {
		// It is gone already, or belongs to a device under another prefix.
		stale = slices.DeleteFunc(stale, func(topic string) bool { return topic == probe.topics.discovery })
	}
	return probe.clear(stale)
}
