package recording

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"agentd/playback"
	"agentd/state"
)

const (
	columns = 60
	// audibleRatio is how far below a turn's loudest frame a frame still counts as audible: 36 dB.
	audibleRatio = 64
	// aftermath is the silence that ends a turn's sound once agentd has ended it. Sound before that shows that the end came early.
	aftermath = 1500 * time.Millisecond
	// headStart is how long before its true a reply's sound may begin.
	headStart = 300 * time.Millisecond
	// reportDelay is how old a monitor's newest levels may be while the sound goes on.
	reportDelay = 120 * time.Millisecond
	// longestBreak is how long a turn is kept in case it resumes. It bounds the memory for what is heard meanwhile.
	longestBreak = 3 * time.Minute
)

// span is a stretch of time. One that has not ended ends at state.Never.
type span struct{ from, to time.Duration }

// turn is one reply, as agentd, the server and the speaker each have it.
type turn struct {
	from time.Duration
	// agentd has several spans if speaking resumed, and ends has the event that ended each.
	agentd []span
	ends   []state.Event
	server []span
	// loudness has the loudest stream's level.
	loudness loudness
	// streams are when a monitor with no levels had a stream open.
	streams []span
	// later is what was heard after the aftermath. It is the turn's only if speaking resumes, or the sound never stopped.
	later []timedObservation
}

type timedObservation struct {
	at time.Duration
	playback.Observation
}

func (u *turn) resume(at time.Duration) {
	u.agentd = append(u.agentd, span{at, state.Never})
	u.hearAll(u.later)
	u.later = nil
}

func (u *turn) hearAll(observations []timedObservation) {
	for _, heard := range observations {
		u.hear(heard.at, heard.Observation)
	}
}

func (u *turn) hear(at time.Duration, observation playback.Observation) {
	last := int64((at + observation.Ahead - u.from) / playback.FrameLength)
	if observation.Monitor == playback.Tap && (observation.Sign == playback.Rewound || observation.Sign == playback.Closed) {
		u.loudness.cut(last) // what was queued beyond this was never played
	}
	for i, peak := range observation.Peaks {
		u.loudness.raise(last-int64(len(observation.Peaks)-i), peak)
	}
	switch {
	case observation.Monitor != playback.ALSA:
	case observation.Sign == playback.Opened && observation.Age <= at-u.from:
		u.streams = append(u.streams, span{at - observation.Age, at})
	case observation.Sign == playback.Closed && len(u.streams) > 0:
		u.streams[len(u.streams)-1].to = at
	}
}

// audible is the turn's own sound, up to the start of the next turn at the latest.
func (u *turn) audible(next time.Duration) (own []span) {
	ended := end(u.agentd)
	for _, sound := range u.sounds() {
		if sound.from-aftermath > max(ended, end(own)) || sound.from >= max(ended, next-headStart) {
			break
		}
		own = append(own, span{sound.from, min(sound.to, next)})
	}
	return own
}

// sounds finds all sound in hindsight, by a plain threshold that owes nothing to the detector, nor to what was heard later.
func (u *turn) sounds() []span {
	if u.loudness.empty() {
		u.hearAll(u.later)
		return u.streams
	}
	threshold := u.loudness.threshold()
	u.hearAll(u.later)
	return u.loudness.above(threshold, u.from)
}

// timeline is a viewer that draws each turn: the server's span, the audible span and agentd's.
type timeline struct {
	out   io.Writer
	turns int
	turn  *turn
	// serverSince is when the server's current true came, or state.Never.
	serverSince time.Duration
	// lastTrue is when the newest true came, even if it was not the first since a false.
	lastTrue time.Duration
	// recent is what was heard within the last headStart, which may have queued the next turn's sound.
	recent []timedObservation
}

func newTimeline(out io.Writer) *timeline { return &timeline{out: out, serverSince: state.Never} }

// input follows the server's flag.
func (t *timeline) input(at time.Duration, input state.Input) {
	switch {
	case input.Kind == state.SetSpeaking && input.On:
		t.serverSince, t.lastTrue = min(t.serverSince, at), at
	case input.Kind == state.SetSpeaking || input.Kind == state.Interrupt:
		if t.turn != nil && t.serverSince != state.Never {
			t.turn.server = append(t.turn.server, span{t.serverSince, max(at+input.Remaining, t.lastTrue+input.Audio)})
		}
		t.serverSince = state.Never
	}
}

// observation collects what was audible during a turn, and after it.
func (t *timeline) observation(at time.Duration, observation playback.Observation) {
	observation.Peaks = slices.Clone(observation.Peaks)
	for len(t.recent) > 0 && t.recent[0].at < at-headStart {
		t.recent = t.recent[1:]
	}
	t.recent = append(t.recent, timedObservation{at, observation})
	switch u := t.turn; {
	case u == nil:
	case at-aftermath <= end(u.agentd):
		u.hear(at, observation)
	case at-longestBreak <= end(u.agentd):
		u.later = append(u.later, timedObservation{at, observation})
	default:
		t.draw(end(u.agentd) + longestBreak)
	}
}

// event follows agentd's own speaking.
func (t *timeline) event(event state.Event) {
	switch u := t.turn; {
	case event.Type == state.SpeakingStarted && u != nil && t.lastTrue < end(u.agentd) && event.At-longestBreak <= end(u.agentd):
		u.resume(event.At)
	case event.Type == state.SpeakingStarted:
		if u != nil {
			since := t.serverSince
			if since == event.At {
				t.serverSince = state.Never // this true is the new turn's
			}
			t.draw(event.At)
			t.serverSince = since
		}
		t.turn = &turn{from: event.At, agentd: []span{{event.At, state.Never}}}
		t.turn.hearAll(t.recent)
	case event.Type == state.SpeakingEnded:
		u.agentd[len(u.agentd)-1].to, u.ends = event.At, append(u.ends, event)
	}
}

// finish draws the last turn.
func (t *timeline) finish() {
	if t.turn != nil {
		t.draw(state.Never)
	}
	if t.turns == 0 {
		fmt.Fprintln(t.out, "The agent never speaks in this recording. Use --json to see its other events.")
	}
}

// draw shows the turn, whose sound is not followed past next.
func (t *timeline) draw(next time.Duration) {
	u := t.turn
	t.turn = nil
	t.turns++
	audible := u.audible(next)
	whole := span{u.from, max(end(u.agentd), end(u.server), end(audible))}

	serverNote := "never said that it was done"
	if t.serverSince != state.Never {
		u.server = append(u.server, span{t.serverSince, whole.to})
	} else if len(u.server) > 0 {
		serverNote = "done at " + seconds(end(u.server))
	}
	audibleNote, agentdNote := "nothing heard", ending(u.ends[len(u.ends)-1])
	switch {
	case len(audible) == 0:
	case end(audible) > max(end(u.agentd), next-reportDelay):
		audibleNote = "still sounding at " + seconds(end(audible))
	default:
		audibleNote = "stopped at " + seconds(end(audible))
		agentdNote += fmt.Sprintf(", %+d ms", (end(u.agentd) - end(audible)).Milliseconds())
	}

	fmt.Fprintf(t.out, "turn %d, from %s\n", t.turns, seconds(whole.from))
	fmt.Fprintf(t.out, "  server   %s  %s\n", bar(u.server, whole), serverNote)
	fmt.Fprintf(t.out, "  audible  %s  %s\n", bar(audible, whole), audibleNote)
	fmt.Fprintf(t.out, "  agentd   %s  %s\n", bar(u.agentd, whole), agentdNote)
	for i, resumed := range u.agentd[1:] {
		note := ending(u.ends[i])
		if u.ends[i].State == state.Thinking {
			note += ", showed thinking"
		}
		fmt.Fprintf(t.out, "           %s, and resumed at %s\n", note, seconds(resumed.from))
	}
}

func ending(event state.Event) string {
	note := fmt.Sprintf("ended at %s by %s", seconds(event.At), event.EndedBy)
	if event.Reason != "" {
		note += fmt.Sprintf(" (%s)", event.Reason)
	}
	return note
}

func end(spans []span) time.Duration {
	if len(spans) == 0 {
		return 0
	}
	return spans[len(spans)-1].to
}

func bar(spans []span, whole span) string {
	cells := slices.Repeat([]string{"·"}, columns)
	width := (whole.to-whole.from)/columns + 1
	for _, s := range spans {
		for column := max(0, s.from-whole.from) / width; column < columns && whole.from+column*width < s.to; column++ {
			cells[column] = "█"
		}
	}
	return strings.Join(cells, "")
}

func seconds(d time.Duration) string { return fmt.Sprintf("%.2f s", d.Seconds()) }
