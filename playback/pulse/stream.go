package pulse

import (
	"slices"
	"time"

	"agentd/playback"
)

const (
	// maxStreams bounds the playback streams that are followed at once.
	maxStreams = 64
	// A stream with no sink is asked about every linkPoll, up to maxLinkPolls times. After that, ticks ask.
	linkPoll     = 10 * time.Millisecond
	maxLinkPolls = 100
)

// stream is one sink input.
type stream struct {
	sinkInput
	// since is when it began to play, or zero if it was playing before we connected.
	since time.Time
	// open is whether it has been reported as Opened.
	open bool
	// delay is how long its sound takes from the recorder to the speaker.
	delay    time.Duration
	recorder *recorder
	// linkPolls is how often it has been asked about since it last had a sink.
	linkPolls int
}

func (s *session) find(index uint32) *stream {
	for _, st := range s.streams {
		if st.index == index {
			return st
		}
	}
	return nil
}

func (s *session) refresh(index uint32) {
	s.conn.request(opSinkInputInfo, args{}.number(index), func(v *values, err error) {
		if err == nil { // Otherwise the stream has gone, and an event will say so.
			s.update(readSinkInput(v, s.cfg.Application))
		}
	})
}

// pollLinks asks again about the streams that have no sink yet. PipeWire sends an event when a stream changes,
// but none when it is linked. Most streams start to run once linked, which is a change. mpv's runs before that.
func (s *session) pollLinks() {
	for _, st := range s.streams {
		if st.awaitsLink() {
			st.linkPolls++
			s.refresh(st.index)
		}
	}
}

func (st *stream) awaitsLink() bool {
	return st.sink == none && !st.corked && st.linkPolls < maxLinkPolls
}

// refreshSinks finds the streams that PipeWire has linked or moved without an event.
func (s *session) refreshSinks() {
	if s.pipewire {
		for _, st := range s.streams {
			s.refresh(st.index)
		}
	}
}

// findOrAdd returns the stream, which starts as corked if it is new, or nil if there is no room.
func (s *session) findOrAdd(index uint32) *stream {
	st := s.find(index)
	if st == nil && len(s.streams) < maxStreams {
		st = &stream{sinkInput: sinkInput{index: index, sink: none, corked: true}, delay: s.lastDelay}
		s.streams = append(s.streams, st)
	}
	return st
}

// recordEarly records a new stream before asking whose it is, since PulseAudio may mix its first sound meanwhile.
func (s *session) recordEarly(index uint32) {
	if st := s.findOrAdd(index); st != nil && st.recorder == nil && s.pausedRecorder != nil {
		s.start(&st.recorder, index, "")
	}
}

func (s *session) update(in sinkInput) {
	st := s.findOrAdd(in.index)
	if st == nil {
		return
	}
	if st.corked && !in.corked && s.listed {
		st.since = time.Now()
	}
	st.sinkInput = in
	if st.sink != none {
		st.linkPolls = 0
	} else if st.awaitsLink() && s.linksDue == nil {
		s.linksDue = time.After(linkPoll)
	}
	s.follow(st)
}

func (s *session) remove(index uint32) {
	if st := s.find(index); st != nil {
		s.setOpen(st, false)
		s.stop(&st.recorder)
		s.streams = slices.DeleteFunc(s.streams, func(other *stream) bool { return other == st })
	}
}

// wanted is whether a reply could be played through st. A pass-through stream only repeats other streams,
// mixed together, so it counts only where the config points at it.
func (s *session) wanted(st *stream) bool {
	switch {
	case !s.ready, s.cfg.Sink != "" && st.sink != s.sink:
		return false
	case s.cfg.Application != "":
		return st.named
	}
	return s.cfg.Sink != "" || !st.passThrough
}

// follow records a corked stream too, so that its recorder is in place for the first frame.
func (s *session) follow(st *stream) {
	wanted := s.wanted(st)
	if !wanted || !s.armed {
		s.stop(&st.recorder)
	} else if st.recorder == nil && st.sink != none {
		// The sink comes first, since WirePlumber settles a stream's channels at its first link.
		s.start(&st.recorder, st.index, "")
	}
	s.setOpen(st, wanted && !st.corked)
}

func (s *session) setOpen(st *stream, open bool) {
	if open == st.open {
		return
	}
	if !open {
		s.flushLevels(st)
		st.open = false
		s.output.add(playback.Observation{Sign: playback.Closed, Stream: st.index}, st.delay)
		return
	}
	st.open = true
	age := playback.UnknownAge
	if !st.since.IsZero() {
		age = time.Since(st.since)
	}
	s.output.add(playback.Observation{Sign: playback.Opened, Stream: st.index, Age: age}, st.delay)
	s.flushLevels(st)
}
