package pulse

import (
	"cmp"
	"context"
	"strconv"
	"strings"
	"time"

	"agentd/playback"
	"agentd/protocol/problem"
)

const (
	// tickLength paces the checks made while armed, or while an answer is owed. Otherwise no timer runs.
	tickLength = time.Second
	// frozenTicks is how many ticks a server may owe an answer and say nothing.
	frozenTicks = 2
)

// session is one connection to the server, and what is known through it.
type session struct {
	cfg    Config
	armed  bool
	output delayQueue
	// report is told whether there is a sink to follow: nil, or the problem.
	report func(error)

	conn     *conn
	server   string // its name and version, once it has admitted us
	pipewire bool
	listed   bool
	ready    bool
	sink     uint32 // the named sink, or else the default one
	streams  []*stream
	// pausedRecorder is attached to the sink. It receives nothing, but makes PulseAudio mix a batch at a time.
	// Otherwise the server may mix two seconds of a new stream before that stream's own recorder exists.
	pausedRecorder *recorder
	// lastDelay is the delay that was measured last, and the best guess for a new stream.
	lastDelay       time.Duration
	unansweredTicks int
	// linksDue fires when pollLinks has work.
	linksDue <-chan time.Time
}

// run returns why the connection ended. It calls armed at the start, and whenever changed signals.
func (s *session) run(ctx context.Context, changed <-chan struct{}, armed func() bool) (err error) {
	if s.conn, err = dial(ctx, s.cfg.servers()); err != nil {
		return err
	}
	defer s.conn.close()
	s.armed = armed()
	s.authenticate()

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
		case <-changed:
			s.armed = armed()
			if s.listed && !s.ready {
				s.findSink() // The missing sink is reported again, since it may now be expected, or no longer be.
			}
			s.reconcile()
			s.refreshSinks()
		case <-s.linksDue:
			s.linksDue = nil
			s.pollLinks()
		case <-s.output.due():
			s.output.release()
		case <-tick:
			tick = nil
			s.tick()
		}
	}
	if s.ready {
		s.output.announce(playback.Lost)
	}
	return s.conn.err
}

func (s *session) authenticate() {
	s.conn.request(opAuth, args{}.number(protocolVersion).blob(cookie()), func(_ *values, err error) {
		if err != nil {
			s.conn.fail(problem.SoundServerDenied.With(s.conn.address))
			return
		}
		// PipeWire knows of no streams until it has answered this.
		s.conn.mustRequest(opSetClientName, args{}.properties("application.name", "agentd"), func(*values) { s.subscribe() })
	})
}

func (s *session) subscribe() {
	s.conn.mustRequest(opServerInfo, nil, func(v *values) {
		name, version := v.text(), v.text()
		// PipeWire names its own version, and then the PulseAudio that it imitates.
		if s.pipewire = strings.Contains(name, "PipeWire"); !s.pipewire {
			name += " " + version
		}
		s.server = name
	})
	s.conn.mustRequest(opSubscribe, args{}.number(1<<facilitySink|1<<facilitySinkInput|1<<facilityServer), nil)
	s.conn.mustRequest(opSinkInputList, nil, func(v *values) {
		for len(v.rest) > 0 {
			s.update(readSinkInput(v, s.cfg.Application))
		}
		s.listed = true
	})
	s.findSink()
}

func (s *session) receive(p packet, ok bool) {
	s.unansweredTicks = 0
	switch {
	case !ok:
		s.conn.fail(problem.SoundServerHungUp.With(s.conn.address))
	case p.channel == none:
		s.conn.dispatch(p.body, s.handleEvent)
	default:
		if st := s.streamOn(p.channel); st != nil {
			s.receiveLevels(st, p.body)
		}
	}
}

func (s *session) handleEvent(op opcode, v *values) {
	switch op {
	case opRecorderKilled:
		s.recorderKilled(v.number())
	case opEvent:
		code, index := v.number(), v.number()
		switch facility, change := code&facilityMask, code&changeMask; {
		case facility == facilitySinkInput && change == changeRemoved:
			s.remove(index)
		case facility == facilitySinkInput:
			if change == changeAdded {
				s.recordEarly(index)
			}
			s.refresh(index)
		case facility == facilityServer, change != changeUpdated:
			s.findSink()
		}
	}
}

func (s *session) tick() {
	if s.unansweredTicks++; len(s.conn.pending) == 0 {
		s.unansweredTicks = 0
	}
	if s.unansweredTicks >= frozenTicks {
		s.conn.fail(problem.SoundServerFrozen.With(s.conn.address))
	}
	if s.listed && (s.armed || len(s.conn.pending) > 0) {
		// The answer shows that the server is alive, and retries any recorder that it refused.
		s.findSink()
		s.refreshSinks()
		for _, st := range s.streams {
			s.measureDelay(st)
		}
	}
}

func (s *session) findSink() {
	s.conn.request(opLookupSink, args{}.text(cmp.Or(s.cfg.Sink, "@DEFAULT_SINK@")), func(v *values, err error) {
		sink := uint32(none)
		if err == nil {
			sink = v.number()
		}
		if sink != s.sink {
			s.sink = sink
			s.stop(&s.pausedRecorder)
		}
		s.setReady(sink != none)
		s.reconcile()
	})
}

func (s *session) setReady(ready bool) {
	switch {
	case ready && !s.ready:
		s.output.announce(playback.Ready)
		s.report(nil)
	case !ready && s.ready:
		s.output.announce(playback.Lost)
		for _, st := range s.streams {
			st.open = false
		}
	}
	s.ready = ready
	if !ready && s.cfg.Sink == "" {
		s.report(problem.NoSink)
	} else if !ready {
		s.report(problem.NoNamedSink.With(strconv.Quote(s.cfg.Sink)))
	}
}

// reconcile brings the recorders, and what has been reported, in line with what is known.
func (s *session) reconcile() {
	if !s.armed || !s.ready || s.pipewire {
		s.stop(&s.pausedRecorder)
	} else if s.pausedRecorder == nil {
		monitor := "@DEFAULT_MONITOR@"
		if s.cfg.Sink != "" && s.cfg.Sink != "@DEFAULT_SINK@" {
			monitor = s.cfg.Sink + ".monitor"
		}
		s.start(&s.pausedRecorder, none, monitor)
	}
	for _, st := range s.streams {
		s.follow(st)
	}
}
