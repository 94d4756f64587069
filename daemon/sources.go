package daemon

import (
	"context"
	"errors"
	"runtime"
	"slices"

	"agentd/daemon/config"
	"agentd/internal/health"
	"agentd/protocol"
	"agentd/rtm/login"
	"agentd/state"
)

// liveSource is a running source with a connection of its own.
type liveSource struct {
	protocol.Live
	status protocol.SourceStatus
	// down is set from the source's report of a lost link until it has one again.
	down bool
}

// standingBy reports whether the source is an RTM login between conversations, which neither has a link nor misses one.
func (live *liveSource) standingBy() bool {
	client, ok := live.Live.(*login.Client)
	return ok && client.Status().Phase == protocol.Waiting
}

// livePart wires in a source that runs whenever the config has its section.
func livePart[C any, L protocol.Live](name string, section func(config.Sources) *C, open func(C, bool, health.Part) L) part {
	type setup struct {
		section     *C
		transcripts bool
	}
	changed := differ(func(c config.Config) setup { return setup{section(c.Sources), c.MQTT.Transcripts} })
	return part{name, changed, func(d *daemon, ctx context.Context, health health.Part) func() {
		cfg := section(d.cfg.Sources)
		wasDown := d.forgetSource(name, cfg == nil)
		if cfg == nil {
			return func() {}
		}
		live := &liveSource{Live: open(*cfg, d.cfg.MQTT.Transcripts, health), status: protocol.SourceStatus{Name: name}, down: wasDown}
		d.sources = append(d.sources, live)
		return spawn(func() {
			live.Run(ctx, func(message protocol.Message) {
				d.post(ctx, func() { d.handleMessage(origin{live: live}, message) })
				runtime.Gosched() // on one processor, the message would otherwise wait for the source's next read
			})
		})
	}}
}

// forgetSource undoes what a source that a reload has stopped did to the state.
func (d *daemon) forgetSource(name string, forGood bool) (wasDown bool) {
	i := slices.IndexFunc(d.sources, func(live *liveSource) bool { return live.status.Name == name })
	if i < 0 {
		return false
	}
	from := origin{live: d.sources[i]}
	d.sources = slices.Delete(d.sources, i, i+1)
	d.links.set(from, false)
	if d.links.driver == from {
		d.apply(state.Input{Kind: state.Clear})
	}
	if forGood && d.links.muter.live != nil && d.links.muter.live.status.Name == name {
		d.apply(state.Input{Kind: state.SetMuted})
	}
	if forGood && from.live.down && len(d.sources) == 0 {
		d.apply(state.Input{Kind: state.SetLink, On: true}) // nothing is left to be offline from
	}
	return from.live.down
}

func (d *daemon) rtmLogin() (*login.Client, error) {
	for _, live := range d.sources {
		if client, ok := live.Live.(*login.Client); ok {
			return client, nil
		}
	}
	return nil, errors.New("agentd has no RTM login of its own; set library and app_id under sources.rtm in the config")
}
