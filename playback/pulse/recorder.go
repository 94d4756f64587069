package pulse

import (
	"time"

	"agentd/playback"
)

const (
	// maxDelay is above the latency of a Bluetooth or network sink.
	maxDelay = 2500 * time.Millisecond
	// keepPeaks is how long levels are kept for a stream that is not yet known to be playing.
	keepPeaks = 200 * time.Millisecond
)

// recorder is one of our record streams.
type recorder struct {
	// channel carries its levels, and output is its index on the server. Both are none until the server answers.
	channel, output uint32
	meter           *playback.Meter
	// received is set by its first levels, and measured once its stream's delay is known.
	received, measured bool
	// peaks arrived at receivedAt, and have not been passed on.
	peaks      []float32
	receivedAt time.Time
}

// start puts a new recorder in slot. If the server refuses it, the slot is empty again.
func (s *session) start(slot **recorder, input uint32, monitor string) {
	sampling := peakSampling
	if s.pipewire {
		sampling = pcmSampling
	}
	meter, _ := playback.NewMeter(sampling.Format) // Both formats are valid.
	r := &recorder{channel: none, output: none, meter: meter}
	*slot = r
	s.conn.request(opCreateRecorder, sampling.recorderArgs(input, monitor), func(v *values, err error) {
		if err == nil {
			r.channel, r.output = v.number(), v.number()
		}
		if *slot != r { // It was stopped in the meantime.
			s.stop(&r)
		} else if err != nil {
			*slot = nil
		}
	})
}

func (s *session) stop(slot **recorder) {
	if r := *slot; r != nil && r.channel != none {
		s.conn.request(opDeleteRecorder, args{}.number(r.channel), nil)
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

// recorderKilled handles the server ending a recorder, as it does when the stream ends or moves to another sink.
func (s *session) recorderKilled(channel uint32) {
	if s.pausedRecorder != nil && s.pausedRecorder.channel == channel {
		s.pausedRecorder = nil
	}
	if st := s.streamOn(channel); st != nil {
		st.recorder = nil
		s.refresh(st.index)
	}
}

func (s *session) receiveLevels(st *stream, data []byte) {
	r, now := st.recorder, time.Now()
	if now.Sub(r.receivedAt) > keepPeaks || len(r.peaks) > backlogFrames {
		r.peaks = nil
	}
	r.receivedAt = now
	for _, peak := range r.meter.Peaks(data) {
		if peak > 0 || st.open {
			r.peaks = append(r.peaks, peak)
		} else { // A corked stream records as silence.
			r.peaks = nil
		}
	}
	if !r.received {
		r.received = true
		s.measureDelay(st)
	}
	if len(r.peaks) > 1 { // Beside a low-latency player PulseAudio sends single frames, which are passed on in pairs.
		s.flushLevels(st)
	}
}

// flushLevels sends on the levels that have arrived, once the stream is open and their time is known.
func (s *session) flushLevels(st *stream) {
	r := st.recorder
	if r == nil || !r.measured || !st.open || len(r.peaks) == 0 {
		return
	}
	if waited := time.Since(r.receivedAt); waited <= keepPeaks {
		s.output.add(playback.Observation{Sign: playback.Levels, Stream: st.index, Peaks: r.peaks}, st.delay-waited)
	}
	r.peaks = nil
}

// measureDelay finds the part of the sink's latency that the server does not already make recorders wait for.
// It waits only for sound that it could still rewrite, which a Bluetooth or network sink has none of.
func (s *session) measureDelay(st *stream) {
	r := st.recorder
	if r == nil || !r.received {
		return
	}
	var heldBack time.Duration
	s.conn.request(opSourceOutputInfo, args{}.number(r.output), func(v *values, err error) {
		if err == nil {
			heldBack = readHeldBack(v)
		}
	})
	s.conn.request(opSinkInputInfo, args{}.number(st.index), func(v *values, err error) {
		if err != nil || st.recorder != r {
			return
		}
		// A delay shorter than a batch is not worth an extra wake-up for every batch.
		if st.delay = min(readSinkInput(v, "").sinkLatency-heldBack, maxDelay); st.delay <= batchLength {
			st.delay = 0
		}
		s.lastDelay, r.measured = st.delay, true
		s.flushLevels(st)
	})
}
