package playback

import (
	"slices"
	"time"
)

const (
	// maxSegments bounds what is kept of one stream. It is about ten minutes of speech.
	maxSegments = 1024
	// blockFrames is how often the floor is looked at, which saves doing so for every frame.
	blockFrames = 10
)

// kind is what a segment sounds like.
type kind uint8

const (
	unclear kind = iota // It is too short or too faint to tell.
	speech
	tone
	steady // It has gone on for steadyLength with too few syllables, as music does.
)

// segment is a stretch of sound with no pause in it. The time between two is silence.
type segment struct {
	from, to time.Duration
	// pause is the silence before it. It is a stall if the sound stopped dead and came back at full level.
	pause time.Duration
	stall bool
	// reopened is set if its stream opened in that silence, and ranDry if its player had run dry.
	reopened, ranDry bool
	// underway is set if it was sounding when the levels began.
	underway bool

	// first is the level of its first 20 ms.
	peak, first float32
	// cutOff is set if it stopped dead, where a word would have faded.
	cutOff                    bool
	frames, smooth, syllables int
	// swelled is set if it was still rising after that, as a voice does and a chime does not.
	swelled, steady bool
}

func (s *segment) kind() kind {
	voiced := s.syllables > 0 || s.swelled
	switch {
	case s.steady:
		return steady
	case s.frames >= blockFrames && 3*s.smooth > 2*(s.frames-3) && (!voiced || 6*s.smooth > 5*(s.frames-3)):
		// The attack cannot be smooth. Some synthesisers' vowels nearly are, so what sounds voiced must be smoother.
		return tone
	case voiced:
		return speech
	}
	return unclear
}

// segmenter is the first stage. It cuts one stream's levels into segments, and knows nothing of replies.
type segmenter struct {
	segments []segment
	// recent ends at clock, which is in the future while sound is queued.
	recent levels
	clock  time.Duration
	count  int64
	// quiet is the silence since the last segment. It is counted in frames, since those arrive unevenly.
	// RanDry is set if some of it was a lack of levels.
	quiet  time.Duration
	ranDry bool
	// floor is the level that noise or music stays under, and loudness the highest since the last long silence.
	floor, loudness float32
	// inDip is set from a syllable's end, when low is the level that it has fallen to.
	// Run is for how long the sound has gone on with too few syllables for speech.
	inDip bool
	low   float32
	run   time.Duration
}

// music reports whether the background is louder than any noise.
func (g *segmenter) music() bool { return g.floor > standsOut*audible }

// faintest is the level down to which the voice is still speaking. It follows a quiet voice down.
func (g *segmenter) faintest() float32 { return min(g.loudness*farBelow*farBelow, audible) }

// threshold separates sound from silence.
func (g *segmenter) threshold() float32 { return max(g.floor, g.faintest()) }

// hiddenFade is how much of a fading word is played below the floor.
func (g *segmenter) hiddenFade() time.Duration {
	return time.Duration(max(0, decibels(g.floor)-decibels(g.faintest())) * float64(fadePerDecibel))
}

// last is the newest segment, or nil.
func (g *segmenter) last() *segment {
	if len(g.segments) == 0 {
		return nil
	}
	return &g.segments[len(g.segments)-1]
}

// add takes the frame that ends at the given time.
func (g *segmenter) add(level float32, at time.Duration) {
	g.recent, g.clock = append(g.recent, level), max(g.clock, at)
	g.classify(g.recent, g.clock)
	g.count++
	if g.count%blockFrames == 0 {
		g.adaptFloor()
	}
}

// classify adds the newest frame of past to a segment, or to the silence.
func (g *segmenter) classify(past levels, at time.Duration) {
	level, earlier, s := past[len(past)-1], past.before(FrameLength), g.last()
	if g.quiet >= loudnessMemory {
		g.loudness = 0
	}
	g.loudness = max(g.loudness, level)
	begins := s == nil || s.steady || g.quiet >= shortestPause
	if g.nextSyllable(past) && !begins && level > g.threshold() {
		s.syllables, g.run = s.syllables+1, max(0, g.run-slowestSyllable)
	}
	tooFaint := g.loudness < max(audible*farBelow, noiseMargin*g.floor) || g.music() && level < standsOut*g.floor
	switch {
	case s != nil && s.steady && g.quiet == 0 && g.music() && tooFaint && level > g.floor*farBelow:
		s.to = at
	case level <= g.threshold() || begins && tooFaint:
		if s != nil && g.quiet == 0 {
			s.cutOff = g.abrupt(earlier.last(2*FrameLength).peak(), level)
		}
		g.quiet += FrameLength
	case begins:
		// After speech that stopped dead, an abrupt start is the same voice: it has stalled, or it never fades.
		same := s != nil && s.cutOff && s.kind() == speech && g.abrupt(level, earlier.last(FrameLength).peak())
		g.begin(segment{from: at - FrameLength, stall: same && g.quiet < longPause, swelled: same, underway: len(past) == 1})
		fallthrough
	default:
		g.extend(g.last(), past, at)
	}
}

// nextSyllable reports whether the newest frame begins one. In speech a level is held, falls quickly and comes back.
// Music and chimes die away more slowly, and a drum is not held.
func (g *segmenter) nextSyllable(past levels) bool {
	if len(past) <= blockFrames {
		return false
	}
	level, held := past[len(past)-1], slices.Min(past.last(blockFrames * FrameLength)[:blockFrames/2])
	if g.inDip {
		g.low = min(g.low, level)
		g.inDip = level <= standsOut*g.low
		return !g.inDip
	}
	deep := level <= max(held*farBelow, min(held/standsOut, g.threshold())) // One frame of such a dip is enough.
	g.inDip, g.low = deep || standsOut*past.last(2*FrameLength).peak() < held, level
	return false
}

// extend adds the newest frame of past to a segment.
func (g *segmenter) extend(s *segment, past levels, at time.Duration) {
	for s.frames > 0 && s.frames < len(past) && at-s.from < longestLeadIn && past[len(past)-1-s.frames] <= g.threshold() {
		s.from, s.pause, s.frames = s.from+FrameLength, s.pause+FrameLength, s.frames-1 // That was a louder voice's faint lead-in.
	}
	level := past[len(past)-1]
	g.run += FrameLength
	if s.frames < 2 {
		s.first = max(s.first, level)
	}
	inNoise := !g.music() && g.loudness*farBelow < g.floor // Noise hides how a quiet voice begins.
	s.swelled = s.swelled || inNoise || at-s.from <= 2*shortestPause && level > standsOut*s.first
	s.to, s.peak, s.frames, g.quiet, g.ranDry = at, max(s.peak, level), s.frames+1, 0, false
	s.cutOff = g.abrupt(past.last(2*FrameLength).peak(), 0) // It stays so if no more levels come.
	if past.smooth() {
		s.smooth++
	}
}

// abrupt reports whether a step between two frames is one that no voice makes: from well above the threshold to nothing.
func (g *segmenter) abrupt(loud, quiet float32) bool {
	return loud > max(standsOut*standsOut*g.threshold(), g.floor/farBelow) && quiet <= max(g.floor, loud*farBelow*farBelow)
}

func (g *segmenter) begin(s segment) {
	if len(g.segments) == maxSegments {
		g.segments = slices.Delete(g.segments, 0, maxSegments/2)
	}
	s.to, s.pause, s.ranDry = s.from, g.quiet, g.ranDry
	g.segments, g.run, g.quiet = append(g.segments, s), 0, 0
}

// adaptFloor follows the background down when it falls, and up when what seemed to be a sound proves to be background.
func (g *segmenter) adaptFloor() {
	noise, window := g.recent.last(noiseLength), g.recent.last(steadyLength)
	peak, ceiling := noise.peak(), noiseMargin*window.quietest(steadyLength/2)
	switch {
	case peak < min(g.floor*farBelow, audible):
		g.floor = noiseMargin * peak
	case ceiling < g.floor, g.music() && window.peak() < standsOut*g.floor:
		g.floor = ceiling
	}
	faint := peak < g.loudness*farBelow || g.loudness < 2*audible && g.loudness < noiseMargin*peak
	switch {
	case faint && noise.length() == noiseLength && slices.Min(noise) > g.floor && peak < standsOut*slices.Min(noise):
		g.redo(noiseLength+shortestPause, noiseMargin*peak, false)
	case g.run >= steadyLength:
		g.redo(g.run, ceiling, true)
	case g.run > noiseLength && g.last() != nil && g.last().underway && g.last().syllables == 0:
		// What was sounding when the levels began is the background to anything much louder.
		if before := g.recent.last(g.run).before(2 * shortestPause).peak(); peak > standsOut*before {
			g.redo(g.run, noiseMargin*before, true)
		}
	}
}

// redo cuts the newest levels into segments again, under a new floor. If that is a steady sound's, they begin its segment.
func (g *segmenter) redo(span time.Duration, floor float32, steady bool) {
	all, end, redone := g.recent, g.clock, g.recent.last(span)
	underway := g.last() != nil && g.last().underway
	g.rewind(end - redone.length())
	if s := g.last(); steady && (s == nil || time.Duration(s.syllables)*slowestSyllable > s.to-s.from+span) {
		g.begin(segment{from: g.clock, underway: underway, steady: true})
	} else if steady {
		s.steady = true
	}
	g.floor = floor
	for i := range redone {
		g.classify(all[:len(all)-len(redone)+i+1], end-redone[i+1:].length())
	}
	g.recent, g.clock, g.run = all, end, 0
}

// rewind forgets the levels after the given time.
func (g *segmenter) rewind(to time.Duration) {
	span := max(0, g.clock-to).Truncate(FrameLength)
	g.recent, g.clock, g.quiet = g.recent.before(span), g.clock-span, max(0, g.quiet-span)
	for s := g.last(); s != nil && s.from >= g.clock; s = g.last() {
		g.quiet = max(0, s.pause-(s.from-g.clock))
		g.segments = g.segments[:len(g.segments)-1]
	}
	if s := g.last(); s != nil && s.to > g.clock {
		s.to, s.cutOff = g.clock, false
	}
}
