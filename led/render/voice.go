package render

import "time"

const (
	// A level older than this means that no monitor is giving any.
	voiceStale = 400 * time.Millisecond
	// The light falls from full to nothing in this time, which bridges the gaps between levels.
	voiceRelease = 220 * time.Millisecond
	// The loudest peak is forgotten at this share for each level heard: by half in about 4 s of speech.
	voiceForget = 0.997
	// Peaks are never measured against less than this (-66 dBFS), so that dither does not light up.
	voiceQuietest = 0.0005

	// Levels that come about as often as frames are drawn as they come, which saves waking for both. These bound the time
	// between such frames. They take in one and two of PipeWire's usual periods of 21.3 ms.
	voiceShortestStep = 21 * time.Millisecond
	voiceLongestStep  = 45 * time.Millisecond
)

// voice turns peaks at any gain into a loudness from 0 to 1.
type voice struct {
	loudest  float32
	loudness float32
	heardAt  time.Duration
	// frequent is set if the last level came within voiceLongestStep of the one before.
	frequent bool
}

func (v *voice) hear(now time.Duration, peak float32) {
	if !(peak > 0) { // NaN too
		peak = 0
	}
	peak = min(peak, 1)
	fallen := v.at(now)
	v.loudest = max(peak, v.loudest*voiceForget, voiceQuietest)
	// Most syllables peak well under the loudest, and should still be bright.
	share := peak / v.loudest
	v.frequent = now-v.heardAt < voiceLongestStep
	v.loudness, v.heardAt = max(fallen, share*(2-share)), now
}

// paces reports whether the next level can be expected in time for the next frame.
func (v *voice) paces(now time.Duration) bool { return v.frequent && now-v.heardAt < voiceShortestStep }

// begin makes a reply start bright, whatever has been heard so far.
func (v *voice) begin(now time.Duration) { v.loudness, v.heardAt = 1, now }

// at is the loudness, or negative if unknown.
func (v *voice) at(now time.Duration) float32 {
	age := now - v.heardAt
	if v.loudest == 0 || age > voiceStale {
		return -1
	}
	return max(0, v.loudness-float32(age)/float32(voiceRelease))
}
