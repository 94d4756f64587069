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
	// longestStall is the longest gap that is attributed to audio arriving late.
	longestStall = 550 * time.Millisecond
	// roomToneGap is how long a faint room tone may stay under the floor while it is still playing.
	roomToneGap = 3 * FrameLength
	// hissLength is how long a faint sound must stay even to be noise.
	hissLength = 500 * time.Millisecond

	// voiceRange is how far below its loudest a voice is still speaking: 40 dB.
	voiceRange = 0.01
	// dipDepth is how far speech falls between its words, and music does not: 30 dB.
	dipDepth = 0.03
	// vowelRange is how far below its loudest a voice is still in a vowel: 14 dB.
	vowelRange = 0.2
	// cutOffMargin is how far above the noise a sound must stop to be told from one that faded into it: 18 dB.
	cutOffMargin = 8
	// noiseMargin is how far above the noise a reply must get, and musicMargin how far above music: 4.6 and 8 dB.
	noiseMargin, musicMargin = 1.7, 2.5
)

// background is what a stream was playing when a reply began.
type background uint8

const (
	// noBackground is silence or steady noise, so the next sound is the reply.
	noBackground background = iota
	// unknownSound is a sound that could be music, a long chime, or a reply whose speaking=true came late.
	// It counts as the reply once it has paused as speech does.
	unknownSound
	// music has gone on too long to be the reply, which can be heard only if it is much louder.
	music
	// stoppedMusic is music that has stopped since. It may come back.
	stoppedMusic
)

const (
	// musicLength is how long a sound must have gone on before the reply to be taken for music.
	musicLength = 1500 * time.Millisecond
	// musicRest is the longest gap inside one piece of music.
	musicRest = time.Second
	// musicStopLength is how long music must stay 20 dB down to have stopped.
	musicStopLength = 300 * time.Millisecond
	// assumedNoise is the noise allowed for in a stream that has yet to show its own: -40 dBFS.
	assumedNoise = 0.01
)

// track follows the sound on one stream through one reply.
type track struct {
	from       time.Duration // when the reply began
	openedAt   time.Duration
	fresh      bool // the stream was opened for this reply
	noHistory  bool // nothing is known of the stream's past
	background background
	// excluded is set once another stream has proved to be the reply's.
	excluded bool

	seen     int     // frames
	noise    float32 // what the stream stays under when nothing plays
	hiss     float32 // what the noise that came with the reply stays under
	loudness float32 // the reply's highest level
	// firstOnset is the onset of the first sound that was taken for a chime, if there was one.
	firstOnset time.Duration

	utterance
}

// utterance is the course of a track's sound since its onset.
type utterance struct {
	onset        time.Duration
	lastSound    time.Duration
	quiet        time.Duration // frames seen since lastSound
	empty        time.Duration // the end of quiet that held only noise, without even a recording's room tone
	longestEmpty time.Duration
	edge         float32       // the level from which the sound fell silent
	stalled      time.Duration // time lost to audio that arrived late
	longestPause time.Duration
	dipped       bool // it has fallen by dipDepth
	hasWordGaps  bool // it has come back from a brief dip, as speech does between words
	cutOffs      int  // times that the sound stopped abruptly
	sounding     int  // frames
	smooth       int  // sounding frames that were as smooth as a tone
}

// mayBeMusic reports whether the sound could be something that was playing before the reply.
// A sound that began shortly before it and has the gaps of words is the reply, whose speaking=true came late.
func (t *track) mayBeMusic() bool {
	return t.background != noBackground && (t.background != unknownSound || !t.hasWordGaps)
}

// floor is the level that the stream stays under when it is empty.
func (t *track) floor() float32 { return max(t.noise, t.hiss, dither) }

// threshold separates sound from silence. It follows a quiet reply down, as far as the floor allows.
func (t *track) threshold() float32 { return max(t.floor(), min(t.loudness*voiceRange, audible)) }

func (t *track) heard() bool {
	margin := float32(noiseMargin)
	if t.background == music {
		margin = musicMargin
	}
	return t.sounding > 0 && t.loudness >= max(margin*t.floor(), faintest)
}

// tonal reports whether two frames in three were smooth, leaving out the attack, which cannot be.
func (t *track) tonal() bool { return t.smooth > 2 && 3*t.smooth > 2*(t.sounding-3) }

// cutOff reports whether the sound stopped abruptly, where a word would have faded.
func (t *track) cutOff() bool {
	return t.edge > max(t.loudness*voiceRange, cutOffMargin*t.floor()) && t.empty >= t.quiet-FrameLength
}

// hasTrailingTone reports whether most of the quiet has held a recording's room tone, as a voice's own trailing silence does.
func (t *track) hasTrailingTone(quiet time.Duration) bool { return t.longestEmpty < quiet/2 }

// hasLeadIn reports whether room tone has come back after an empty gap, as it does ahead of the next sentence.
func (t *track) hasLeadIn() bool { return t.longestEmpty >= shortestPause && t.empty < roomToneGap }

// couldBeChime reports whether all that has sounded so far could be a chime or a click ahead of the reply.
func (t *track) couldBeChime() bool {
	span := t.lastSound - t.onset
	return span <= longestClick || span < longestChime && t.tonal() ||
		t.background == unknownSound && t.onset < t.from-earlyStart && t.lastSound < t.from+longestChime
}

// addFrame takes the newest frame of past, which ended at the given time.
func (t *track) addFrame(past levels, at time.Duration) {
	level := past[len(past)-1]
	if t.seen++; t.seen%blockFrames == 0 {
		t.adaptFloor(past, at)
	}
	t.noticeMusicStop(past)
	if t.noHistory && t.seen <= blockFrames && level > noiseMargin*assumedNoise {
		t.background = unknownSound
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
		t.longestEmpty = max(t.longestEmpty, t.empty)
		if t.quiet == 2*FrameLength && t.cutOff() {
			t.cutOffs++
		}
		return
	}

	switch paused := t.quiet >= shortestPause; {
	case !wasHeard:
		t.start(past, at)
	case paused && t.couldBeChime():
		t.firstOnset = cmp.Or(t.firstOnset, t.onset)
		t.start(past, at)
		if t.background == unknownSound {
			t.background = stoppedMusic
		}
	case paused:
		t.resume(level)
	case past.before(FrameLength).last(FrameLength).peak() < t.loudness*dipDepth && level >= t.loudness*dipDepth:
		t.hasWordGaps = true
	}
	t.lastSound, t.quiet, t.empty, t.longestEmpty = at, 0, 0, 0
	t.edge = past.last(2 * FrameLength).peak()
	t.sounding++
	if past.smooth() {
		t.smooth++
	}
}

// forgetSilence takes back frames that were wrongly heard as silence.
func (t *track) forgetSilence(span time.Duration) {
	t.quiet, t.empty, t.longestEmpty = max(0, t.quiet-span), max(0, t.empty-span), max(0, t.longestEmpty-span)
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
		t.onset = min(t.onset, t.openedAt) // The levels began after the sound did.
	}
}

// resume ends a pause. A word that was cut off and goes on is a stall, which the server's length does not include.
func (t *track) resume(level float32) {
	t.longestPause = max(t.longestPause, t.quiet)
	if t.cutOff() && level > t.edge/10 && t.quiet <= longestStall {
		t.stalled = min(t.stalled+t.quiet, longestStall)
	}
}

// adaptFloor lowers the noise floor to any quieter stretch, and raises it to a faint, even hiss.
func (t *track) adaptFloor(past levels, at time.Duration) {
	if t.background != music && t.noise > dither {
		t.noise = min(t.noise, past.noiseCeiling())
	}
	recent := past.last(hissLength)
	peak := recent.peak()
	farBelow := peak < t.loudness/16
	onlySound := peak < 2*audible && t.loudness < 2*peak
	switch {
	case recent.length() == hissLength && recent.steady() && (farBelow || onlySound) && peak > t.floor():
		t.hiss = 1.4 * peak
		if quiet := past.trailing(false, t.threshold()) - FrameLength; quiet > t.quiet {
			t.quiet, t.empty, t.lastSound, t.edge = quiet, quiet, at-FrameLength-quiet, 0
		}
	case past.last(shortestPause).peak() < t.hiss/5:
		t.hiss = 0
	}
}

// noticeMusicStop starts the track afresh once its music has stopped, as it does when an app pauses it for the reply.
func (t *track) noticeMusicStop(past levels) {
	if peak := past.last(musicStopLength).peak(); t.background == music && !t.heard() && peak < t.noise/10 {
		*t = track{from: t.from, openedAt: t.openedAt, seen: t.seen, background: stoppedMusic, noise: 2 * peak}
	}
}

// maskedFade is how much of a fading word is likely to have been played below the threshold.
func (t *track) maskedFade() time.Duration {
	if t.threshold() == audible {
		return 0
	}
	hidden := decibels(t.threshold()) - decibels(t.loudness*voiceRange/2)
	return min(time.Duration(max(0, hidden)*float64(fadePerDecibel)), longestFade)
}
