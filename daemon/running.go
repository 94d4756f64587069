package daemon

import (
	"context"
	"time"

	"agentd/daemon/parts"
	"agentd/engine"
	"agentd/internal/retry"
	"agentd/mqtt"
	"agentd/protocol"
	"agentd/state"
)

// stopTimeout is how long a part may take to stop. One that hangs on its hardware or its peer is then left behind.
const stopTimeout = time.Second

// runningParts has a runningPart for each row of the table.
type runningParts struct {
	all []*runningPart
	// postponed is set while a part waits for the end of a reply to restart.
	postponed bool
}

// runningPart is one part, from its start until a reload replaces it.
type runningPart struct {
	parts.Part
	cfg parts.Config
	// task is nil if the part is off.
	task     retry.Task
	cancel   context.CancelFunc
	stopped  chan struct{}
	messages uint64
}

func (r *runningPart) origin() engine.Origin {
	return engine.Origin{Name: state.Source(r.Name), Monitor: r.Role == parts.Monitor}
}

// restart opens the parts that have not started, or whose settings have changed, and returns those that replace a running one.
// It does not wait: a new part takes its input at once, and begins to run when all the old ones have stopped,
// since a pin or a port may be passing from one part to another.
func (p *runningParts) restart(cfg parts.Config, replying bool, hostFor func(context.Context, *runningPart) parts.Host) (replaced []*runningPart) {
	if p.all == nil {
		p.all = make([]*runningPart, len(parts.Table))
	}
	p.postponed = false
	var stopping []*runningPart
	listed := make(chan struct{})
	defer close(listed)
	for i, part := range parts.Table {
		old := p.all[i]
		if old != nil && (part.Changed == nil || !part.Changed(old.cfg, cfg)) {
			continue
		}
		if old != nil && replying && (part.Role == parts.Source || part.Role == parts.Monitor) {
			p.postponed = true // restarting it would lose the reply
			continue
		}
		ctx, cancel := context.WithCancel(context.Background())
		r := &runningPart{Part: part, cfg: cfg, cancel: cancel, stopped: make(chan struct{})}
		host := hostFor(ctx, r)
		if p.all[i] = r; part.Open != nil {
			r.task = part.Open(cfg, host)
		}
		if old != nil {
			handOver(old.task, r.task)
			old.cancel()
			stopping = append(stopping, old)
			if old.task != nil || part.Role == parts.Monitor {
				replaced = append(replaced, r)
			}
		}
		go func() {
			defer close(r.stopped)
			<-listed
			awaitStop(stopping)
			if r.task != nil {
				retry.Supervise(ctx, r.task, host.Health)
			}
		}()
	}
	return replaced
}

// handOver tells a new publisher where the old one published.
func handOver(old, next retry.Task) {
	from, _ := old.(*mqtt.Publisher)
	if to, ok := next.(*mqtt.Publisher); ok && from != nil {
		to.Replace(from)
	}
}

// stop stops them all at once, so that a hung broker cannot keep the LEDs lit.
func (p *runningParts) stop() {
	for _, r := range p.all {
		r.cancel()
	}
	awaitStop(p.all)
}

func awaitStop(stopping []*runningPart) {
	ctx, cancel := context.WithTimeout(context.Background(), stopTimeout)
	defer cancel()
	for _, r := range stopping {
		select {
		case <-r.stopped:
		case <-ctx.Done():
		}
	}
}

// each calls do with every running part that is a T.
func each[T any](p *runningParts, do func(T)) {
	for _, r := range p.all {
		if task, ok := r.task.(T); ok {
			do(task)
		}
	}
}

// report fills in what the parts say of themselves.
func (p *runningParts) report(status *protocol.Status, linked func(state.Source) bool) {
	status.Sources = []protocol.SourceStatus{}
	for _, r := range p.all {
		if r.Role == parts.Source && r.task != nil {
			status.Sources = append(status.Sources, protocol.SourceStatus{Name: r.Name, Connected: linked(r.origin().Name), Messages: r.messages})
		}
		switch task := r.task.(type) {
		case display:
			status.LEDs = task.Status()
		case publisher:
			status.MQTT = task.Status()
		case loginSource:
			status.Sources[len(status.Sources)-1].Login = new(task.Status())
		}
	}
}
