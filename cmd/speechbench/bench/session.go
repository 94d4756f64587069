package bench

import (
	"cmp"
	"fmt"
	"slices"
	"time"
)

const (
	// afterReply is how long a turn goes on after both its audio and its false, so it is about the most that an end can be late.
	afterReply = 5 * time.Second
	// earlyBy is how far before the true end an end must be to be early.
	earlyBy = 50 * time.Millisecond
	// maxTurnLines is more than the lines of one turn.
	maxTurnLines = 32
)

// session is everything that happens to one device, on one clock.
type session struct {
	device
	random
	turns []turn
	lines []line
	// speaker is what the app plays, and otherStream what another program does.
	speaker, otherStream clip
	// threshold tells the voice from the background, for the fixed timer.
	threshold float32
}

// line is a socket line and when it arrives.
type line struct {
	at   time.Duration
	text string
	// sent is earlier than at by the line's delay.
	sent time.Duration
}

// turn is the truth about one reply.
type turn struct {
	// trueAt and falseAt are when the server's speaking flags arrive.
	trueAt, falseAt time.Duration
	audio           interval
	// streams has the frames of each stream that closes.
	streams []interval
	// phrases are the stretches of speech, before any gain or noise. The last one ends at the true end.
	phrases  []interval
	toolCall span
	// due is the moment that lateness counts from: the true end, or else when the world's evidence came.
	due  time.Duration
	over time.Duration
}

func (t turn) trueEnd() time.Duration { return length(t.phrases[len(t.phrases)-1].end) }

func (t turn) isEarly(end time.Duration) bool { return end < t.trueEnd()-earlyBy }

func drawSession(r random, d device, replies int) *session {
	s := &session{device: d, random: r}
	s.send(0, s.Server.flag("listening", true, 0, ""))
	for range replies {
		s.addTurn()
	}
	slices.SortStableFunc(s.lines, func(a, b line) int { return cmp.Compare(a.at, b.at) })
	s.addBackground()
	return s
}

// send sends lines together, and returns when they arrive. They do not overtake lines that were sent before them.
func (s *session) send(at time.Duration, texts ...string) time.Duration {
	arrives := at + s.within(span{0, s.Server.Jitter})
	for _, other := range s.lines[max(0, len(s.lines)-maxTurnLines):] {
		if other.sent <= at {
			arrives = max(arrives, other.at)
		}
	}
	for _, text := range texts {
		s.lines = append(s.lines, line{arrives, text, at})
	}
	return arrives
}

func (s *session) addTurn() {
	flag := s.Server.flag
	thinks := length(len(s.speaker)) + s.ms(1200, 3000)
	speaks := thinks + s.ms(300, 2000)
	s.send(thinks, flag("listening", false, thinks, ""), flag("thinking", true, thinks, ""))
	t := turn{trueAt: s.send(speaks, flag("thinking", false, speaks, ""), flag("speaking", true, speaks, ""))}

	made := drawReply(s.random, s.device)
	played := made.played(s.random, s.device)
	t.audio.start = frames(speaks + s.within(s.Wait))
	start := length(t.audio.start)
	stops := speaks + s.Server.falseAfter(s.random, made, start-speaks, length(len(played.audio)))
	if s.Player == interrupted {
		stops, played.audio = s.bargeIn(&t, played.audio)
	}
	t.findSpeech(played)
	if played.resumes > 0 { // A source is not done until the voice is back from its tool call.
		stops = max(stops, t.toolCall.high+s.ms(50, 150))
	}
	var exact string
	if s.Server.ExactLength {
		exact = fmt.Sprintf(`,"audio_ms":%d`, length(len(made.audio)).Milliseconds())
	}
	t.falseAt = s.send(stops, flag("speaking", false, stops, exact), flag("listening", true, stops, ""))
	if s.Server.WordLead > 0 {
		s.sendWords(made, speaks, start)
	}

	t.audio.end = t.audio.start + len(played.audio)
	t.over = (max(length(t.audio.end), t.falseAt) + afterReply).Truncate(frame)
	s.speaker = append(s.speaker, make(clip, frames(t.over)-len(s.speaker))...)
	copy(s.speaker[t.audio.start:], played.audio)
	s.addPlayer(&t, played)
	s.turns = append(s.turns, t)
}

func (t *turn) findSpeech(played reply) {
	for _, phrase := range played.audio.above(audible, 150*time.Millisecond) {
		t.phrases = append(t.phrases, interval{t.audio.start + phrase.start, t.audio.start + phrase.end})
	}
	t.due = max(t.due, t.trueEnd())
	if played.resumes > 0 {
		call := played.sentences[played.resumes].start
		_, before := played.audio[:call].speech()
		after, _ := played.audio[call:].speech()
		t.toolCall = span{length(t.audio.start + before), length(t.audio.start + call + after)}
	}
}

// bargeIn interrupts the speech. The app stops within 150 ms of the message, and what it has queued plays out.
func (s *session) bargeIn(t *turn, audio clip) (at time.Duration, played clip) {
	first, last := audio.speech()
	at = s.within(span{length(t.audio.start + first + 1), length(t.audio.start + last)})
	t.due = s.send(at, fmt.Sprintf(`{"object":"message.interrupt","turn_id":%d}`, len(s.turns)+1))
	return at, audio[:min(len(audio), frames(t.due+s.ms(0, 150)+s.Monitor.Buffer)-t.audio.start)]
}

func (s *session) sendWords(made reply, speaks, start time.Duration) {
	var words []string
	var at time.Duration
	for i, more := range s.Server.wordTimes(s.random, made) {
		words, at = append(words, more...), max(speaks, start+length(made.sentences[i].start)-s.Server.WordLead)
		s.send(at, transcription(len(s.turns)+1, 0, words))
	}
	s.send(at+s.ms(0, 100), transcription(len(s.turns)+1, 1, words))
}

// addPlayer adds the evidence that the player gives, from which lateness then counts.
func (s *session) addPlayer(t *turn, played reply) {
	switch s.Player {
	case reports:
		t.due = length(t.audio.end) + s.ms(0, 30)
		s.lines = append(s.lines,
			line{at: length(t.audio.start), text: `{"event_type":"playback.started"}`},
			line{at: t.due, text: `{"event_type":"playback.finished"}`})
	case closesAfterReply:
		t.streams = []interval{{t.audio.start, t.audio.end + frames(s.ms(0, 100))}}
	case closesAfterClip:
		for _, sentence := range played.sentences {
			t.streams = append(t.streams, interval{t.audio.start + sentence.start, t.audio.start + sentence.end})
		}
	}
	if len(t.streams) > 0 {
		t.due = max(s.Monitor.heard(t.streams[len(t.streams)-1].end), t.falseAt)
	}
}
