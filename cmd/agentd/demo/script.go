package demo

import (
	"fmt"
	"time"
)

const ms = time.Millisecond

// cue is one moment of the conversation: something to say about it, and the lines that the server sends.
type cue struct {
	at    time.Duration
	who   string
	note  string
	lines []string
}

// sentence is a stretch of sound from the speaker.
type sentence struct{ from, to time.Duration }

var sentences = []sentence{
	{900 * ms, 2000 * ms}, {2350 * ms, 3500 * ms}, // the greeting
	{6700 * ms, 8400 * ms}, {8850 * ms, 9700 * ms}, // the answer, whose pause hides the server's false
	{12000 * ms, 13250 * ms}, // cut short
}

const length = 14600 * ms

func script() []cue {
	flag := func(at time.Duration, name string, on bool) string {
		return fmt.Sprintf(`{"event_type":"state.%s","payload":{"value":%t,"timestamp":%d}}`, name, on, at.Milliseconds())
	}
	set := func(at time.Duration, note, name string, on bool) cue {
		return cue{at, server, note, []string{flag(at, name, on)}}
	}
	next := func(at time.Duration, from, to string) cue {
		return cue{at, server, to, []string{flag(at, from, false), flag(at, to, true)}}
	}
	return []cue{
		{at: 300 * ms, who: heading, note: "A greeting"},
		set(300*ms, "speaking", "speaking", true),
		{at: 900 * ms, who: speaker, note: "starts"},
		set(2900*ms, `says "done" here...`, "speaking", false),
		{at: 3500 * ms, who: speaker, note: "...but stops here"},

		{at: 4400 * ms, who: heading, note: "A turn, with a pause before the last sentence"},
		set(4400*ms, "listening", "listening", true),
		next(5100*ms, "listening", "thinking"),
		next(5700*ms, "thinking", "speaking"),
		{at: 6700 * ms, who: speaker, note: "starts"},
		{at: 8400 * ms, who: speaker, note: "pauses"},
		set(8700*ms, `says "done" here...`, "speaking", false),
		{at: 8850 * ms, who: speaker, note: "goes on"},
		{at: 9700 * ms, who: speaker, note: "...but stops here"},

		{at: 10500 * ms, who: heading, note: "A barge-in"},
		set(10500*ms, "listening", "listening", true),
		next(11000*ms, "listening", "thinking"),
		next(11400*ms, "thinking", "speaking"),
		{at: 12000 * ms, who: speaker, note: "starts"},
		{13000 * ms, server, "hears the user interrupt", []string{`{"object":"message.interrupt"}`}},
		next(13020*ms, "speaking", "listening"),
		{at: 13250 * ms, who: speaker, note: "is cut off"},
		set(14000*ms, "the turn is over", "listening", false),
	}
}
