package bench

import (
	"math"
	"slices"
)

// background is sound other than the reply.
type background string

const (
	whiteNoise  background = "white noise"
	codecNoise  background = "codec noise"
	gatedNoise  background = "codec noise around replies"
	chimeBefore background = "chime before"
	chimeAfter  background = "chime after"
	duckedMusic background = "ducked music"
	otherMusic  background = "music on another stream"
	askedMusic  background = "music that starts with the reply"
)

const (
	loopFrames   = 2000
	frameSamples = 160 // at 16 kHz
)

// loop repeats some frames of a sound, which is much quicker than drawing them all.
func loop(total int, peak func(i int) float32) clip {
	c := make(clip, loopFrames)
	for i := range c {
		c[i] = peak(i)
	}
	return slices.Repeat(c, total/loopFrames+1)[:total]
}

// noise is white noise with an RMS of one.
func noise(r random, total int) clip {
	return loop(total, func(int) float32 {
		// This inverts the distribution of the highest magnitude among a frame's samples.
		return float32(math.Sqrt2 * math.Erfinv(math.Pow(r.Float64(), 1.0/frameSamples)))
	})
}

// wandering is a noise whose peaks drift within 8 dB below one.
func wandering(r random, total int) clip {
	drift := -3.0
	return loop(total, func(int) float32 {
		drift = min(0, max(-6, drift+0.4*r.NormFloat64()))
		return amplitude(drift - 2*r.Float64())
	})
}

// music has a beat that dies away and a slow swell, and peaks at one.
func music(r random, total int) clip {
	beat, decay, swell := frames(r.ms(350, 900)), r.between(3, 15), r.between(0, 3)
	return loop(total, func(i int) float32 {
		phase := float64(i%beat) / float64(beat)
		return amplitude(-decay*phase - swell*(1+math.Sin(8*math.Pi*float64(i)/loopFrames)) - 3*r.Float64())
	})
}

// chime is a steady beep or a bell that dies away, and peaks at one.
func chime(r random) clip {
	c, decay := silence(r.ms(150, 700)), pick(r, 0, r.between(10, 40))
	for i := range c {
		c[i] = amplitude(-decay * float64(i) / float64(len(c)))
	}
	return c
}

// addBackground applies the device's gain and background to the speaker, and sets the timer's threshold to suit them.
func (s *session) addBackground() {
	gain, level, total := amplitude(s.GainDB), amplitude(s.BackgroundDB), len(s.speaker)
	for i := range s.speaker {
		s.speaker[i] *= gain
	}
	var floor clip
	switch s.Background {
	case whiteNoise:
		floor = noise(s.random, total)
		s.speaker.mix(floor, level)
	case codecNoise:
		floor = wandering(s.random, total)
		s.speaker.mix(floor, level)
	case gatedNoise:
		floor = wandering(s.random, total)
		for _, t := range s.turns {
			s.speaker[t.audio.start:t.audio.end+frames(s.ms(100, 1000))].mix(floor[t.audio.start:], level)
		}
	case duckedMusic:
		floor = music(s.random, total)
		s.speaker.mix(s.unduck(floor), level)
	case chimeBefore, chimeAfter:
		s.addChimes(level)
	case otherMusic, askedMusic:
		s.otherStream = make(clip, total)
		s.otherStream.mix(music(s.random, total), level)
	}
	s.threshold = audible * gain
	if floor != nil {
		s.threshold = max(s.threshold, 1.1*level*slices.Max(floor))
	}
	const fullScale = 1 << 15
	for i, peak := range s.speaker {
		s.speaker[i] = float32(int(peak*fullScale+0.5)) / fullScale
	}
}

// unduck turns the music up between each reply and the next turn.
func (s *session) unduck(ducked clip) clip {
	c, louder, after := slices.Clone(ducked), amplitude(s.between(12, 24)), s.span(ms(500, 2000), ms(0, 500))
	for _, t := range s.turns {
		for i := frames(max(length(t.audio.end), t.falseAt) + s.within(after)); i < frames(t.over); i++ {
			c[i] *= louder
		}
	}
	return c
}

func (s *session) addChimes(level float32) {
	sound, gap := chime(s.random), s.span(ms(50, 600), ms(0, 200))
	for _, t := range s.turns {
		at := t.audio.end + frames(s.within(gap))
		if s.Background == chimeBefore {
			at = t.audio.start - frames(s.within(gap)) - len(sound)
		}
		s.speaker[at:].mix(sound, level)
	}
}

// withRoomTone replaces a clip's trailing silence with faint noise, as a neural voice has.
func withRoomTone(r random, c clip, db float64) clip {
	_, end := c.speech()
	tone := silence(r.ms(300, 500))
	for i := range tone {
		tone[i] = amplitude(db - 6*r.Float64())
	}
	return slices.Concat(c[:end], tone)
}
