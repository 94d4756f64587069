package demo

import (
	"context"
	"encoding/binary"
	"io"
	"math"
	"time"

	"agentd/internal/retry"
)

const (
	sampleRate = 16000
	period     = 20 * time.Millisecond
	// warmUp is how long the speaker's stream has been open before the conversation, as an RTC app's is.
	warmUp = 400 * time.Millisecond
)

// playVoice writes what the speaker plays, silence included, as 16-bit PCM in real time.
func playVoice(ctx context.Context, start time.Time, out io.WriteCloser) {
	defer out.Close()
	var pcm []byte
	for at := -warmUp; retry.Sleep(ctx, time.Until(start.Add(at+period))); at += period {
		pcm = pcm[:0]
		for t := at; t < at+period; t += time.Second / sampleRate {
			pcm = binary.LittleEndian.AppendUint16(pcm, uint16(int16(sample(t)*math.MaxInt16)))
		}
		if _, err := out.Write(pcm); err != nil {
			return
		}
	}
}

// sample is a rough hum that swells with each syllable, which is all of speech that a level meter can tell.
func sample(t time.Duration) float64 {
	for _, s := range sentences {
		if t >= s.from && t < s.to {
			x := (t - s.from).Seconds()
			syllables := math.Abs(math.Sin(math.Pi*4.3*x)) * (0.6 + 0.4*math.Sin(2*math.Pi*37*x))
			fade := min(1, math.Pow(10, 30*(s.to-t).Seconds()-3)) // 60 dB over the last 100 ms
			return 0.3 * fade * syllables * (math.Sin(2*math.Pi*140*x) + 0.5*math.Sin(2*math.Pi*420*x))
		}
	}
	return 0
}
