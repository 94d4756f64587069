package playback

import (
	"cmp"
	"time"
)

const (
	// shortestPause is the least silence that is more than the closure of a consonant.
	shortestPause = 100 * time.Millisecond
	// longestLeadIn is the most near-silence that a voice puts before its first word.
	longestLeadIn = 300 * time.Millisecond
	// longestChime and longestClick bound the sounds that may come before a reply without being it.
	longestChime = 1200 * time.Millisecond
	longestClick = 60 * time.Millisecond
	// longestStall is the longest gap that is put down to audio arriving late.
	longestStall = 550 * time.Millisecond
	// roomToneGap is how long a faint room tone may stay under the floor while it is still playing.
	roomToneGap = 3 * FrameLength
	// hissLength is how long a faint sound must stay even to be noise.
	hissLength = 500 * time.Millisecond

	// voiceRange is how far below its loudest a voice is still speaking: 40 dB.
	voiceRange = 0.01
	// dipDepth is how far speech falls between its words, and music does not: 30 dB.
	dipDepth = 0.03
	// fullVoice is how far below its loudest a voice is still in a vowel: 14 dB.
	fullVoice = 0.2
	// sheerDrop is how far above the noise a sound must stop to be told from one that faded into it: 18 dB.
	sheerDrop = 8
	// standsOut is how far above the noise a reply must get, and outshouts how far above music: 4.6 and 8 dB.
	standsOut, outshouts = 1.7, 2.5
)

// track follows the sound on one stream through one reply.
type track struct {
	from     time.Duration // when the reply began
	openedAt time.Duration
	fresh    bool // the stream was opened for this reply
	blind    bool // nothing is known of the stream's past
	backdrop backdrop
	// bystander is set once another stream has proved to be the reply's.
	bystander bool

	seen     int     // frames
	noise    float32 // what the stream stays under when nothing plays
	hiss     float32 // the same, for noise that came with the reply
	loudness float32 // the reply's highest level
	// firstOnset is that of the first sound that was put down as a chime, if there was one.
	firstOnset time.Duration

	utterance
}

// utterance is the course of a track's sound since its onset.
type utterance struct {
	onset     time.Duration
	lastSound time.Duration
	quiet     time.Duration // frames seen since lastSound
	empty     time.Duration // of which the last held nothing but noise, not even a recording's room tone
	emptiest  time.Duration // the longest that empty has been
	edge      float32       // the level from which the sound fell silent
	stalled   time.Duration
	longest   time.Duration // pause
	dipped    bool
	worded    bool // it has come back from a brief dip, as speech does between words
	drops     int  // times that the sound stopped dead
	sounding  int  // frames
	smooth    int  // of those, the ones that ran as a tone does
}

// floor is the level that the stream stays under when it is empty.
func (t *track) floor() float32 { return max(t.noise, t.hiss, dither) }

// threshold parts sound from silence. It follows a quiet reply down, as far as the floor allows.
func (t *track) threshold() float32 { return max(t.floor(), min(t.loudness*voiceRange, audible)) }

func (t *track) heard() bool {
	margin := float32(standsOut)
	if t.backdrop == music {
		margin = outshouts
	}
	return t.sounding > 0 && t.loudness >= max(margin*t.floor(), faintest)
}

// tonal reports whether two frames in three were smooth, leaving out the attack, which cannot be.
func (t *track) tonal() bool { return t.smooth > 2 && 3*t.smooth > 2*(t.sounding-3) }

// cutOff reports whether the sound stopped dead, where a word would have faded.
func (t *track) cutOff() bool {
	return t.edge > max(t.loudness*voiceRange, sheerDrop*t.floor()) && t.empty >= t.quiet-FrameLength
}

// trails reports whether most of the quiet has held a recording's room tone, as a voice's own trailing silence does.
func (t *track) trails(quiet time.Duration) bool { return t.emptiest < quiet/2 }

// leadsIn reports whether room tone has come back after an empty gap, as it does ahead of the next sentence.
func (t *track) leadsIn() bool { return t.emptiest >= shortestPause && t.empty < roomToneGap }

// prelude reports whether all that has sounded so far could be a chime or a click ahead of the reply.
func (t *track) prelude() bool {
	span := t.lastSound - t.onset
	return span <= longestClick || span < longestChime && t.tonal() ||
		t.backdrop == unsure && t.onset < t.from-earlyStart && t.lastSound < t.from+longestChime
}

// hear takes the newest frame of past, which ended at the given time.
func (t *track) hear(past levels, at time.Duration) {
	level := past[len(past)-1]
	if t.seen++; t.seen%blockFrames == 0 {
		t.adapt(past, at)
	}
	t.noticeHush(past)
	if t.blind && t.seen <= blockFrames && level > standsOut*assumedNoise {
		t.backdrop = unsure
	}

	wasHeard := t.heard()
	t.loudness = max(t.loudness, level)
	t.dipped = t.dipped || wasHeard && level < t.loudness*dipDepth
	if level <= t.threshold() {
		t.quiet += FrameLength
		t.empty += FrameLength
		if level > t.floor() {
			t.empty = 0
		}
		t.emptiest = max(t.emptiest, t.empty)
		if t.quiet == 2*FrameLength && t.cutOff() {
			t.drops++
		}
		return
	}

	switch paused := t.quiet >= shortestPause; {
	case !wasHeard:
		t.start(past, at)
	case paused && t.prelude():
		t.firstOnset = cmp.Or(t.firstOnset, t.onset)
		t.start(past, at)
		if t.backdrop == unsure {
			t.backdrop = hushed
		}
	case paused:
		t.resume(level)
	case past.before(FrameLength).last(FrameLength).peak() < t.loudness*dipDepth && level >= t.loudness*dipDepth:
		t.worded = true
	}
	t.lastSound, t.quiet, t.empty, t.emptiest = at, 0, 0, 0
	t.edge = past.last(2 * FrameLength).peak()
	t.sounding++
	if past.smooth() {
		t.smooth++
	}
}

// forgetSilence takes back frames that were wrongly heard as silence.
func (t *track) forgetSilence(span time.Duration) {
	t.quiet, t.empty, t.emptiest = max(0, t.quiet-span), max(0, t.empty-span), max(0, t.emptiest-span)
}

// start puts the onset where the audio began, before any lead-in, since the server's length counts from there.
func (t *track) start(past levels, at time.Duration) {
	leadIn := past.last(longestLeadIn+FrameLength).trailing(true, t.floor())
	if leadIn > longestLeadIn {
		leadIn = FrameLength
	}
	t.loudness = past[len(past)-1]
	t.utterance = utterance{onset: at - leadIn}
	if t.fresh && leadIn == past.length() {
		t.onset = min(t.onset, t.openedAt) // the levels began after the sound did
	}
}

// resume ends a pause. A word that was cut off and goes on is a stall, which the server's length knows nothing of.
func (t *track) resume(level float32) {
	t.longest = max(t.longest, t.quiet)
	if t.cutOff() && level > t.edge/10 && t.quiet <= longestStall {
		t.stalled = min(t.stalled+t.quiet, longestStall)
	}
}

// adapt lowers the noise floor to any quieter stretch, and raises it to a faint, even hiss.
func (t *track) adapt(past levels, at time.Duration) {
	if t.backdrop != music && t.noise > dither {
		t.noise = min(t.noise, past.noiseCeiling())
	}
	recent := past.last(hissLength)
	peak := recent.peak()
	farBelow := peak < t.loudness/16
	allThereIs := peak < 2*audible && t.loudness < 2*peak
	switch {
	case recent.length() == hissLength && recent.steady() && (farBelow || allThereIs) && peak > t.floor():
		t.hiss = 1.4 * peak
		if quiet := past.trailing(false, t.threshold()) - FrameLength; quiet > t.quiet {
			t.quiet, t.empty, t.lastSound, t.edge = quiet, quiet, at-FrameLength-quiet, 0
		}
	case past.last(shortestPause).peak() < t.hiss/5:
		t.hiss = 0
	}
}
