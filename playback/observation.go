package playback

import (
	"time"

	"agentd/protocol"
)

// FrameLength is the span of audio that one level covers.
const FrameLength = 10 * time.Millisecond

// Monitor names a way of hearing the speaker.
type Monitor = protocol.Monitor

// The monitors. Auto and None are only ever settings.
const (
	Auto   Monitor = "auto"
	Pulse  Monitor = "pulse"
	ALSA   Monitor = "alsa"
	Tap    Monitor = "tap"
	Player Monitor = "player"
	None   Monitor = "none"
)

// Selects reports whether choice, the config's playback.monitor, calls for the monitor.
func Selects(choice, monitor Monitor) bool { return choice == Auto || choice == monitor }

// Sign is what an Observation reports.
type Sign string

// The signs.
const (
	// Ready means that the monitor works, and would notice a reply if one were played through it.
	Ready Sign = "ready"
	// Lost means that the monitor no longer works. Its streams are forgotten, which is not the same as closed.
	// With a Stream other than zero, only that stream is forgotten.
	Lost Sign = "lost"
	// Opened means that a stream began to play, or was found playing.
	Opened Sign = "opened"
	// Levels carries the next frames of an open stream. ALSA status has none.
	Levels Sign = "levels"
	// Rewound means that the player took back the queued sound that is more than Ahead from being played.
	Rewound Sign = "rewound"
	// Closed means that a stream drained, closed or was paused. What it had queued is never played.
	Closed Sign = "closed"
)

// Observation is one report from a monitor. Only levels ever leave a monitor, never audio.
type Observation struct {
	Monitor Monitor
	Sign    Sign
	// Stream tells apart the streams that one monitor has open at the same time.
	Stream uint32
	// Age goes with Opened: how long the stream had been playing when it was found.
	// A monitor that cannot tell, for a stream that was there before it looked, gives UnknownAge.
	Age time.Duration
	// Peaks goes with Levels: the highest magnitude in each FrameLength, from 0 to 1 (full scale).
	// The receiver owns the slice.
	Peaks []float32
	// Ahead is how long it is until the last of Peaks has been played. It is negative for levels of the past.
	Ahead time.Duration
	// Timed is set by a monitor that knows when its levels play. On its stream, time with no levels is silence.
	Timed bool
}

// UnknownAge is the Age of a stream that was already open when its monitor first looked.
const UnknownAge = time.Hour
