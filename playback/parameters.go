package playback

import "time"

// These are all of the detector's parameters. Levels are fractions of full scale.
const (
	// Segments.
	audible         = 0.00316                 // Above this, anything but noise is sound: -50 dBFS.
	farBelow        = 0.063                   // How far below a sound another is no longer part of it: 24 dB.
	noiseMargin     = 1.4                     // How far one stretch of a background may peak above another: 3 dB.
	standsOut       = 2.8                     // The least step in level that is more than a sound's own unevenness: 9 dB.
	toneRipple      = 0.03                    // How far a tone's level strays from a straight line in decibels.
	fadePerDecibel  = 6 * time.Millisecond    // How quickly a last word dies away.
	slowestSyllable = time.Second             // The longest that speech takes over a syllable, on average.
	shortestPause   = 100 * time.Millisecond  // The least silence that is more than the closure of a consonant.
	noiseLength     = 300 * time.Millisecond  // How long a faint sound must stay even to be noise.
	steadyLength    = 2500 * time.Millisecond // How long a sound without syllables must last to be the background.
	longestLeadIn   = 400 * time.Millisecond  // How long a voice's faint start may come before its first loud frame.
	loudnessMemory  = 3 * time.Second         // The silence after which the last sound's loudness is forgotten.

	// Delivery.
	jitter     = 50 * time.Millisecond  // How far apart two reports of one moment may arrive.
	levelDelay = 250 * time.Millisecond // How late a monitor's levels may come.

	// Attribution.
	earlyStart   = 400 * time.Millisecond  // How long before speaking=true a reply's sound, stream or player may begin.
	longestChime = 1200 * time.Millisecond // The longest sound that announces a reply.
	holdLimit    = 2500 * time.Millisecond // How long anything may pass for the voice without sounding like it.
	chimeWait    = 2500 * time.Millisecond // How long a reply is awaited after its chime.
	soundWait    = 3 * time.Second         // The least that a reply's first sound is awaited after the false.
	startLimit   = 14 * time.Second        // The longest that a working monitor waits for a reply's first sound.

	// Estimates.
	learnedReplies  = 24                     // How many of a source's replies are learned from.
	fitRounds       = 24                     // How many rounds of expectation maximisation fit the readings' weights.
	closeSpread     = 70 * time.Millisecond  // How far a good estimate misses by, until a source has shown its own.
	trailingSilence = 400 * time.Millisecond // What many voices leave after their last word.
	unlikely        = 0.1                    // The weight of an unusual explanation beside a usual one.
	learningTime    = 30 * time.Second       // How much of a voice must be heard to know its pauses.

	// The decision.
	caution      = 220                     // How many times likelier than a pause the end must be.
	briefGap     = 600 * time.Millisecond  // The longest that a player leaves inside one sound.
	closeWait    = 600 * time.Millisecond  // The longest that a player takes to close its stream after the sound.
	pauseCeiling = 2500 * time.Millisecond // The longest pause that is expected of any voice.
	longPause    = 2 * time.Second         // The silence that is more than a pause between sentences.
	resumeWindow = 3 * time.Second         // How long after an end the reply may resume.
)
