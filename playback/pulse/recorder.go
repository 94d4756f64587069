package pulse

import (
	"time"

	"agentd/playback"
)

const (
	// maxLead is above the latency of a Bluetooth or network sink.
	maxLead = 2500 * time.Millisecond
	// keepPeaks is how long levels may wait for the news that their stream is playing.
	keepPeaks = 200 * time.Millisecond
)

// recorder is one of our record streams.
type recorder struct {
	// channel carries its levels, and output is its index on the server. Both are none until the server answers.
	channel, output uint32
	meter           *playback.Meter
	heard, measured bool
	// peaks arrived at heardAt, and have not been passed on.
	peaks   []float32
	heardAt time.Time
}

// start puts a new recorder in slot. If the server refuses it, the slot is empty again.
func (s *session) start(slot **recorder, input uint32, monitor string) {
	sampling := peakSampling
	if s.pipewire {
		sampling = pcmSampling
	}
	meter, _ := playback.NewMeter(sampling.Format) // both formats are valid
	r := &recorder{channel: none, output: none, meter: meter}
	*slot = r
	s.conn.ask(opCreateRecorder, sampling.recorderArgs(input, monitor), func(v *values, err error) {
		if err == nil {
			r.channel, r.output = v.number(), v.number()
		}
		if *slot != r { // stopped in the meantime
			s.stop(&r)
		} else if err != nil {
			*slot = nil
		}
	})
}

func (s *session) stop(slot **recorder) {
	if r := *slot; r != nil && r.channel != none {
		s.conn.ask(opDeleteRecorder, args{}.number(r.channel), nil)
	}
	*slot = nil
}

func (s *session) streamOn(channel uint32) *stream {
	for _, st := range s.streams {
		if st.recorder != nil && st.recorder.channel == channel {
			return st
		}
	}
	return nil
}

// killed handles the server ending a recorder, as it does when the stream ends or moves to another sink.
func (s *session) killed(channel uint32) {
	if s.pacer != nil && s.pacer.channel == channel {
		s.pacer = nil
	}
	if st := s.streamOn(channel); st != nil {
		st.recorder = nil
		s.refresh(st.index)
	}
}

func (s *session) hear(st *stream, data []byte) {
	r, now := st.recorder, time.Now()
	if now.Sub(r.heardAt) > keepPeaks || len(r.peaks) > backlogFrames {
		r.peaks = nil
	}
	r.heardAt = now
	for _, peak := range r.meter.Peaks(data) {
		if peak > 0 || st.open {
			r.peaks = append(r.peaks, peak)
		} else { // a corked stream records as silence
			r.peaks = nil
		}
	}
	if !r.heard {
		r.heard = true
		s.measureLead(st)
	}
	if len(r.peaks) > 1 { // beside a player that wants low latency, PulseAudio sends each frame by itself
		s.pass(st)
	}
}

// pass sends on the levels that have arrived, once the stream is open and their time is known.
func (s *session) pass(st *stream) {
	r := st.recorder
	if r == nil || !r.measured || !st.open || len(r.peaks) == 0 {
		return
	}
	if waited := time.Since(r.heardAt); waited <= keepPeaks {
		s.speaker.play(playback.Observation{Sign: playback.Levels, Stream: st.index, Peaks: r.peaks}, st.lead-waited)
	}
	r.peaks = nil
}

// measureLead finds the part of the sink's latency that the server does not already make recorders wait for.
// It waits only for sound that it could still rewrite, which a Bluetooth or network sink has none of.
func (s *session) measureLead(st *stream) {
	r := st.recorder
	if r == nil || !r.heard {
		return
	}
	var heldBack time.Duration
	s.conn.ask(opSourceOutputInfo, args{}.number(r.output), func(v *values, err error) {
		if err == nil {
			heldBack = readHeldBack(v)
		}
	})
	s.conn.ask(opSinkInputInfo, args{}.number(st.index), func(v *values, err error) {
		if err != nil || st.recorder != r {
			return
		}
		// A lead within one batch is not worth a second wake-up for each.
		if st.lead = min(readSinkInput(v, "").sinkLatency-heldBack, maxLead); st.lead <= batchLength {
			st.lead = 0
		}
		s.lead, r.measured = st.lead, true
		s.pass(st)
	})
}
