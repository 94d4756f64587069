package bench

// device is all that stays the same for one simulated device: its voice, its server, its player and its monitor.
// Each reply draws from its spans and shares. Its fields are exported so that fmt prints them readably.
type device struct {
	Voice Voice
	// RoomToneDB is the level of the noise that ends each clip, or zero if the clips are left as they are.
	RoomToneDB float64

	// A reply has up to Sentences, and goes on until it is MinLength long.
	Sentences int
	MinLength span
	// OneWord and Closers are the shares of replies that are one word, and that end in a short sentence.
	OneWord, Closers float64
	// Wait is from the server's true to the audio's start, and Gap is the silence between two clips.
	Wait, Gap span
	// Stalls is the share of replies whose playback stops once, for Stall.
	Stalls float64
	Stall  span
	// ToolCall is a silence in the middle of the reply, before the server is done.
	ToolCall span

	Server server
	Player player

	GainDB       float64
	Background   background
	BackgroundDB float64
	Monitor      levelMonitor
}

// player is what the app does with its stream, beyond playing the audio.
type player string

const (
	staysOpen        player = "stays open"
	stopsWriting     player = "stops writing"
	closesAfterReply player = "closes after the reply"
	closesAfterClip  player = "closes after each sentence"
	reports          player = "reports"
	interrupted      player = "is interrupted"
)

// drawDevice draws a device of the plainest world, where the server's false is a close estimate.
func drawDevice(r random, voice Voice) device {
	d := device{
		Voice:     voice,
		Sentences: 2 + r.IntN(3),
		OneWord:   r.between(0, 0.15),
		Closers:   r.between(0, 0.3),
		Wait:      r.span(ms(100, 500), ms(50, 1000)),
		Gap:       r.span(ms(100, 300), ms(0, 500)),
		Stalls:    r.between(0, 0.15),
		Stall:     r.span(ms(50, 100), ms(100, 400)),
		Server: server{
			False:      estimate,
			Ratio:      1,
			Offset:     r.ms(-50, 50),
			Error:      r.ms(10, 100),
			Speed:      r.logBetween(2, 10),
			WaitShare:  r.between(0, 1),
			Jitter:     r.ms(5, 80),
			Timestamps: r.chance(0.5),
		},
		Player:  staysOpen,
		Monitor: drawMonitor(r, pick(r, Pulse, Tap, Timed)),
	}
	if voice.dry && r.chance(0.5) {
		d.RoomToneDB = r.between(-70, -54)
	}
	return d
}
