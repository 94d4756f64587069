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

const length = 24500 * ms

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
	send := func(at time.Duration, who, note, event, payload string) cue {
		return cue{at, who, note, []string{fmt.Sprintf(`{"event_type":%q,"payload":%s}`, event, payload)}}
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

		{at: 14600 * ms, who: heading, note: "A timer"},
		send(14600*ms, server, "sets 3 s: the arc shrinks", "timer.set", `{"id":"tea","total_s":3,"left_s":3}`),
		send(17600*ms, server, "rings it", "timer.ringing", `{"id":"tea"}`),
		send(19100*ms, button, "is pressed", "button.pressed", `{}`),
		send(19200*ms, server, "stops the bell", "timer.cleared", `{"id":"tea"}`),

		{at: 19600 * ms, who: heading, note: "The volume"},
		send(19600*ms, server, "says that it is at 25%", "device.volume", `{"value":0.25}`),
		send(19700*ms, server, "turns it up to 50%", "device.volume", `{"value":0.5}`),
		send(20100*ms, server, "and to 75%", "device.volume", `{"value":0.75}`),

		{at: 21700 * ms, who: heading, note: "Notices"},
		send(21700*ms, app, "updating, 30%", "notice.show", `{"id":"updating","progress":0.3}`),
		send(22100*ms, app, "updating, 70%", "notice.show", `{"id":"updating","progress":0.7}`),
		send(22500*ms, app, "a doorbell covers it for 1 s", "notice.show", `{"id":"doorbell","pattern":"blink","color":"green","seconds":1,"priority":1}`),
		send(24100*ms, app, "the update is done", "notice.clear", `{"id":"updating"}`),
	}
}
