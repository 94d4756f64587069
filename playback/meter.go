package playback

import (
	"fmt"
	"time"
)

const (
	framesPerSecond = int(time.Second / FrameLength)
	maxRate         = 1_536_000
	maxChannels     = 256
)

// Format describes interleaved PCM.
type Format struct {
	Rate     int
	Channels int
	Encoding Encoding
}

// Meter turns PCM into the Peaks of an Observation, in constant memory.
type Meter struct {
	format     Format
	sampleSize int
	measure    peakFunc

	frame   int     // the current frame's place in its second
	missing int     // samples that the current frame still lacks
	peak    float32 // of the current frame so far
	split   []byte  // the start of a sample that the last call cut in two
}

// NewMeter returns a Meter, or says what is wrong with the format.
func NewMeter(format Format) (*Meter, error) {
	size, measure := format.Encoding.layout()
	switch {
	case size == 0:
		return nil, fmt.Errorf("unknown sample format %q; use S16_LE, S24_LE, S24_3LE, S32_LE, FLOAT_LE, FLOAT64_LE, "+
			"their BE forms, U8 or S8", format.Encoding)
	case format.Rate < framesPerSecond || format.Rate > maxRate:
		return nil, fmt.Errorf("the sample rate is %d; it must be from %d to %d", format.Rate, framesPerSecond, maxRate)
	case format.Channels < 1 || format.Channels > maxChannels:
		return nil, fmt.Errorf("there are %d channels; there must be from 1 to %d", format.Channels, maxChannels)
	}
	m := &Meter{format: format, sampleSize: size, measure: measure, split: make([]byte, 0, size)}
	m.startFrame(0)
	return m, nil
}

// Peaks returns the level of each frame that pcm completes. The rest counts towards the next call,
// so pcm may be cut anywhere. The caller owns the result.
func (m *Meter) Peaks(pcm []byte) []float32 {
	var peaks []float32
	if len(m.split) > 0 {
		n := min(m.sampleSize-len(m.split), len(pcm))
		m.split, pcm = append(m.split, pcm[:n]...), pcm[n:]
		if len(m.split) < m.sampleSize {
			return nil
		}
		peaks = m.appendPeaks(peaks, m.split)
	}
	whole := len(pcm) - len(pcm)%m.sampleSize
	m.split = append(m.split[:0], pcm[whole:]...)
	return m.appendPeaks(peaks, pcm[:whole])
}

func (m *Meter) appendPeaks(peaks []float32, samples []byte) []float32 {
	for len(samples) > 0 {
		n := min(m.missing, len(samples)/m.sampleSize)
		m.peak = max(m.peak, m.measure(samples[:n*m.sampleSize]))
		samples = samples[n*m.sampleSize:]
		if m.missing -= n; m.missing == 0 {
			peaks = append(peaks, m.peak)
			m.startFrame((m.frame + 1) % framesPerSecond)
		}
	}
	return peaks
}

// startFrame shares each second's samples among its frames, so that a rate such as 22050 does not drift.
func (m *Meter) startFrame(frame int) {
	rate := m.format.Rate
	m.frame, m.peak = frame, 0
	m.missing = ((frame+1)*rate/framesPerSecond - frame*rate/framesPerSecond) * m.format.Channels
}
