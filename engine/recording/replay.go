package recording

import (
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"agentd/engine"
	"agentd/internal/lines"
	"agentd/playback"
	"agentd/protocol"
	"agentd/state"
)

const (
	// maxAtMS keeps a time inside what a Duration holds, with room for its deadlines.
	maxAtMS = 200 * 365 * 24 * 3600 * 1000
	// playOn is how long audio is still played after the last event, since speaking may resume for 3 s.
	playOn = 4 * time.Second
)

// viewer is told everything that happens in a replay, in order.
type viewer interface {
	input(at time.Duration, input state.Input)
	observation(at time.Duration, observation playback.Observation)
	event(event state.Event)
}

// player runs an engine in virtual time.
type player struct {
	engine *engine.Engine
	view   viewer
	now    time.Duration

	audio      *playback.WAVLevels // nil if the recording's own levels are used
	audioEnded bool
	frameEnd   time.Duration // when the next frame has been played
	lastEvent  time.Duration
	// requestedAt is when a button last asked for an interrupt, or state.Never.
	requestedAt time.Duration
}

// play runs a recording until no deadline is left. Audio, if there is any, takes the place of what the monitors heard.
// A bad line is given to reject, and the replay goes on without it.
func play(recording io.Reader, audio *playback.WAVLevels, settings engine.Settings, view viewer, reject func(line uint64, err error)) error {
	if audio != nil && (settings.Monitor == playback.Pulse || settings.Monitor == playback.ALSA) {
		settings.Monitor = playback.Tap
	}
	p := &player{engine: engine.New(settings), view: view, audio: audio, frameEnd: playback.FrameLength, requestedAt: state.Never}
	if audio != nil {
		p.observe(playback.Observation{Monitor: playback.Tap, Sign: playback.Ready})
		p.observe(playback.Observation{Monitor: playback.Tap, Sign: playback.Opened, Age: playback.UnknownAge})
	}

	reader := lines.NewReader(recording, protocol.MaxLine+1<<10)
	for {
		text, err := reader.Read()
		if errors.Is(err, io.EOF) && reader.Number() == 1 {
			return errors.New("the recording is empty")
		}
		if errors.Is(err, io.EOF) {
			p.runOut()
			return nil
		}
		if _, tooLong := errors.AsType[lines.TooLongError](err); tooLong {
			reject(reader.Number(), err)
			continue
		}
		if err != nil {
			return err
		}
		next, err := p.parse(text)
		if err == nil {
			p.advanceTo(next.at)
			err = p.play(next)
		}
		if err != nil && !errors.Is(err, protocol.ErrUnknown) {
			reject(reader.Number(), err)
		}
	}
}

// lossError is the daemon's note, in a recording, of how many lines it dropped there.
type lossError int64

func (e lossError) Error() string { return fmt.Sprintf("the recording lost %d line(s) here", int64(e)) }

// entry is one line of a recording.
type entry struct {
	at     time.Duration
	source state.Source
	line   protocol.Object
}

func (p *player) parse(text string) (entry, error) {
	object, err := protocol.Parse(text)
	if err != nil {
		return entry{}, err
	}
	if dropped := object.Int("dropped"); dropped > 0 && !object.Has("line") {
		return entry{}, lossError(dropped)
	}
	ms := object.Require("at_ms").Int("at_ms")
	e := entry{time.Duration(ms) * time.Millisecond, state.Source(strings.ToLower(strings.TrimSpace(object.ID("source")))), object.Require("line").Object("line")}
	if ms < 0 || ms > maxAtMS {
		object.Fail("at_ms", "want milliseconds since the start of the recording")
	} else if ms < p.now.Milliseconds() {
		object.Fail("at_ms", fmt.Sprintf("%d is earlier than the %d before it; sort the lines by time", ms, p.now.Milliseconds()))
	}
	return e, object.Err()
}

func (p *player) play(e entry) error {
	switch name := e.line.Value("event_type").Str; {
	case name == playback.LineType && p.audio != nil:
		_, err := playback.DecodeLine(e.line)
		return err
	case name == "interrupt.requested" && e.source == "" && (p.now-p.requestedAt).Abs() <= time.Millisecond:
		return nil // A recording without sources has a line for the request that a button makes, straight after the press.
	case e.source == sharedName:
		e.source = state.Shared
	}
	return p.handle(e.source, engine.Message{Line: &e.line})
}

// advanceTo plays every frame and deadline up to the given time.
func (p *player) advanceTo(at time.Duration) {
	for {
		deadline, frameEnd := p.engine.Snapshot().Deadline, state.Never
		if p.audio != nil {
			// Silence after the file's end changes nothing while no deadline is pending, so a long gap costs no time.
			if p.audioEnded && deadline == state.Never && at-p.frameEnd > playOn {
				p.frameEnd = (at - playOn).Truncate(playback.FrameLength)
			}
			frameEnd = p.frameEnd
		}
		switch {
		case min(deadline, frameEnd) > at:
			p.now = at
			return
		case frameEnd <= deadline:
			p.playFrame()
		default:
			p.now = deadline
			_ = p.handle(state.Shared, engine.Message{}) // only a line can be refused
		}
	}
}

// runOut goes on after the last line, until no deadline is left and the audio has had time to resume speaking.
func (p *player) runOut() {
	for {
		switch deadline := p.engine.Snapshot().Deadline; {
		case deadline != state.Never:
			p.advanceTo(deadline)
		case p.now < p.lastEvent+playOn:
			p.advanceTo(p.lastEvent + playOn)
		default:
			return
		}
	}
}

// playFrame plays silence once the audio has ended.
func (p *player) playFrame() {
	peak, ok := p.audio.Next()
	p.audioEnded = !ok
	p.now = p.frameEnd
	p.frameEnd += playback.FrameLength
	p.observe(playback.Observation{Monitor: playback.Tap, Sign: playback.Levels, Peaks: []float32{peak}})
}

func (p *player) observe(observation playback.Observation) {
	_ = p.handle(state.Shared, engine.Message{Observation: &observation}) // only a line can be refused
}

func (p *player) handle(from state.Source, message engine.Message) error {
	result, err := p.engine.Handle(p.now, engine.Origin{Name: from}, message)
	for _, observation := range result.Observations {
		p.view.observation(p.now, observation)
	}
	for _, input := range result.Inputs {
		p.view.input(p.now, input)
		if input.Kind == state.ButtonPress && len(result.Commands) > 0 {
			p.requestedAt = p.now
		}
	}
	for _, event := range result.Events {
		p.lastEvent = event.At
		p.view.event(event)
	}
	return err
}
