package recording

import (
	"errors"
	"fmt"
	"io"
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
	// aftermath is how long audio is still played after the last event, to show whether the end came early.
	aftermath = 1500 * time.Millisecond
)

// View is told everything that happens in a replay, in order.
type View interface {
	Input(at time.Duration, input state.Input)
	Observation(at time.Duration, observation playback.Observation)
	Event(event state.Event)
}

// Audio gives the level of each frame that the speaker played, and then io.EOF.
type Audio interface {
	Next() (peak float32, err error)
}

// player runs an engine in virtual time.
type player struct {
	engine *engine.Engine
	view   View
	now    time.Duration

	audio      Audio // nil if the recording's own levels are used
	audioEnded bool
	frameEnd   time.Duration // when the next frame has been played
	peak       [1]float32
	lastEvent  time.Duration
}

// Replay runs a recording until no deadline is left. Audio, if there is any, takes the place of what the monitors heard.
// A bad line is given to reject, and the replay goes on without it.
func Replay(recording io.Reader, audio Audio, settings engine.Settings, view View, reject func(line uint64, err error)) error {
	if audio != nil && (settings.Monitor == playback.Pulse || settings.Monitor == playback.ALSA) {
		settings.Monitor = playback.Tap
	}
	p := &player{engine: engine.New(settings), view: view, audio: audio, frameEnd: playback.FrameLength}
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
			return p.runOut()
		}
		if _, tooLong := errors.AsType[lines.TooLongError](err); tooLong {
			reject(reader.Number(), err)
			continue
		}
		if err != nil {
			return err
		}
		at, line, err := p.parse(text)
		if err == nil {
			if err := p.advanceTo(at); err != nil {
				return err
			}
			err = p.apply(line)
		}
		if err != nil && !errors.Is(err, protocol.ErrUnknown) {
			reject(reader.Number(), err)
		}
	}
}

func (p *player) parse(text string) (time.Duration, protocol.Object, error) {
	entry, err := protocol.Parse(text)
	if err != nil {
		return 0, protocol.Object{}, err
	}
	ms := entry.Require("at_ms").Int("at_ms")
	line := entry.Require("line").Object("line")
	if ms < 0 || ms > maxAtMS {
		entry.Fail("at_ms", "want milliseconds since the start of the recording")
	} else if ms < p.now.Milliseconds() {
		entry.Fail("at_ms", fmt.Sprintf("%d is earlier than the %d before it; sort the lines by time", ms, p.now.Milliseconds()))
	}
	return time.Duration(ms) * time.Millisecond, line, entry.Err()
}

func (p *player) apply(object protocol.Object) error {
	line, err := p.engine.Decode(p.now, object)
	if err != nil {
		return err
	}
	if line.Observation != nil && p.audio == nil {
		p.observe(*line.Observation)
	}
	if line.Type == protocol.LinkConnected {
		p.engine.ResetDecoders()
	}
	for _, input := range line.Inputs {
		events, fresh := p.engine.Apply(p.now, input)
		if fresh {
			p.view.Input(p.now, input)
		}
		p.show(events)
	}
	return nil
}

// advanceTo plays every frame and deadline up to the given time.
func (p *player) advanceTo(at time.Duration) error {
	for {
		deadline, frameEnd := p.engine.Deadline(), state.Never
		if p.audio != nil {
			// Silence after the file's end changes nothing while no deadline is pending, so a long gap costs no time.
			if p.audioEnded && deadline == state.Never && at-p.frameEnd > aftermath {
				p.frameEnd = (at - aftermath).Truncate(playback.FrameLength)
			}
			frameEnd = p.frameEnd
		}
		switch {
		case min(deadline, frameEnd) > at:
			p.now = at
			return nil
		case frameEnd <= deadline:
			if err := p.playFrame(); err != nil {
				return err
			}
		default:
			p.now = deadline
			p.show(p.engine.Advance(p.now))
		}
	}
}

func (p *player) runOut() error {
	for p.engine.Deadline() != state.Never {
		if err := p.advanceTo(p.engine.Deadline()); err != nil {
			return err
		}
	}
	return p.advanceTo(max(p.now, p.lastEvent+aftermath))
}

func (p *player) playFrame() error {
	p.peak[0] = 0
	if !p.audioEnded {
		peak, err := p.audio.Next()
		if p.audioEnded = errors.Is(err, io.EOF); err != nil && !p.audioEnded {
			return err
		}
		p.peak[0] = peak
	}
	p.now = p.frameEnd
	p.frameEnd += playback.FrameLength
	p.observe(playback.Observation{Monitor: playback.Tap, Sign: playback.Levels, Peaks: p.peak[:]})
	return nil
}

func (p *player) observe(observation playback.Observation) {
	p.view.Observation(p.now, observation)
	p.show(p.engine.Observe(p.now, observation))
}

func (p *player) show(events []state.Event) {
	for _, event := range events {
		p.lastEvent = event.At
		p.view.Event(event)
	}
}
