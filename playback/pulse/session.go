package pulse

import (
	"cmp"
	"context"
	"strings"
	"time"

	"agentd/playback"
)

const (
	// tickLength paces the checks made while armed, or while an answer is owed. Otherwise no timer runs.
	tickLength = time.Second
	// frozenTicks is how many ticks a server may owe an answer and say nothing.
	frozenTicks = 2
)

// session is one connection to the server, and what is known through it.
type session struct {
	cfg     Config
	armed   bool
	speaker speaker
	report  func(error)

	conn     *conn
	server   string // its name and version, once it has admitted us
	pipewire bool
	listed   bool
	ready    bool
	sink     uint32 // the named sink, or else the default one
	streams  []*stream
	// pacer is a paused recorder on the sink. It receives nothing, but makes PulseAudio mix a batch at a time.
	// Otherwise the server may mix two seconds of a new stream before that stream's own recorder exists.
	pacer *recorder
	// lead is the last one measured, and the best guess for a new stream.
	lead       time.Duration
	quietTicks int
	// linksDue fires when pollLinks has work.
	linksDue <-chan time.Time
}

// run returns why the connection ended.
func (s *session) run(ctx context.Context, arm <-chan bool) (err error) {
	if s.conn, err = dial(ctx, s.cfg.servers()); err != nil {
		return err
	}
	defer s.conn.close()
	s.greet()

	var tick <-chan time.Time
	for s.conn.err == nil {
		if !s.armed && len(s.conn.pending) == 0 {
			tick = nil
		} else if tick == nil {
			tick = time.After(tickLength)
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case p, ok := <-s.conn.packets:
			s.receive(p, ok)
		case s.armed = <-arm:
			s.reconcile()
			s.refreshSinks()
		case <-s.linksDue:
			s.linksDue = nil
			s.pollLinks()
		case <-s.speaker.due():
			s.speaker.release()
		case <-tick:
			tick = nil
			s.tick()
		}
	}
	if s.ready {
		s.speaker.announce(playback.Lost)
	}
	return s.conn.err
}

func (s *session) greet() {
	s.conn.ask(opAuth, args{}.number(protocolVersion).blob(cookie()), func(_ *values, err error) {
		if err != nil {
			s.conn.fail(deniedProblem(s.conn.address))
			return
		}
		// PipeWire knows of no streams until it has answered this.
		s.conn.must(opSetClientName, args{}.properties("application.name", "agentd"), func(*values) { s.survey() })
	})
}

func (s *session) survey() {
	s.conn.must(opServerInfo, nil, func(v *values) {
		name, version := v.text(), v.text()
		// PipeWire names its own version, and then the PulseAudio that it imitates.
		if s.pipewire = strings.Contains(name, "PipeWire"); !s.pipewire {
			name += " " + version
		}
		s.server = name
	})
	s.conn.must(opSubscribe, args{}.number(1<<facilitySink|1<<facilitySinkInput|1<<facilityServer), nil)
	s.conn.must(opSinkInputList, nil, func(v *values) {
		for len(v.rest) > 0 {
			s.update(readSinkInput(v, s.cfg.Application))
		}
		s.listed = true
	})
	s.findSink()
}

func (s *session) receive(p packet, ok bool) {
	s.quietTicks = 0
	switch {
	case !ok:
		s.conn.fail(goneProblem(s.conn.address))
	case p.channel == none:
		s.conn.dispatch(p.body, s.notice)
	default:
		if st := s.streamOn(p.channel); st != nil {
			s.hear(st, p.body)
		}
	}
}

func (s *session) notice(op opcode, v *values) {
	switch op {
	case opRecorderKilled:
		s.killed(v.number())
	case opEvent:
		code, index := v.number(), v.number()
		switch facility, change := code&facilityMask, code&changeMask; {
		case facility == facilitySinkInput && change == changeRemoved:
			s.remove(index)
		case facility == facilitySinkInput:
			if change == changeAdded {
				s.anticipate(index)
			}
			s.refresh(index)
		case facility == facilityServer, change != changeUpdated:
			s.findSink()
		}
	}
}

func (s *session) tick() {
	if s.quietTicks++; len(s.conn.pending) == 0 {
		s.quietTicks = 0
	}
	if s.quietTicks >= frozenTicks {
		s.conn.fail(frozenProblem(s.conn.address))
	}
	if s.listed && (s.armed || len(s.conn.pending) > 0) {
		// The answer shows that the server is alive, and retries any recorder that it refused.
		s.findSink()
		s.refreshSinks()
		for _, st := range s.streams {
			s.measureLead(st)
		}
	}
}

func (s *session) findSink() {
	s.conn.ask(opLookupSink, args{}.text(cmp.Or(s.cfg.Sink, "@DEFAULT_SINK@")), func(v *values, err error) {
		sink := uint32(none)
		if err == nil {
			sink = v.number()
		}
		if sink != s.sink {
			s.sink = sink
			s.stop(&s.pacer)
		}
		s.setReady(sink != none)
		s.reconcile()
	})
}

func (s *session) setReady(ready bool) {
	switch {
	case ready && !s.ready:
		s.speaker.announce(playback.Ready)
		s.report(nil)
	case !ready && s.ready:
		s.speaker.announce(playback.Lost)
		for _, st := range s.streams {
			st.open = false
		}
	}
	if s.ready = ready; !ready {
		s.report(sinkProblem(s.cfg.Sink))
	}
}

// reconcile brings the recorders, and what has been reported, in line with what is known.
func (s *session) reconcile() {
	if !s.armed || !s.ready || s.pipewire {
		s.stop(&s.pacer)
	} else if s.pacer == nil {
		monitor := "@DEFAULT_MONITOR@"
		if s.cfg.Sink != "" && s.cfg.Sink != "@DEFAULT_SINK@" {
			monitor = s.cfg.Sink + ".monitor"
		}
		s.start(&s.pacer, none, monitor)
	}
	for _, st := range s.streams {
		s.follow(st)
	}
}
