package bench

import (
	"time"

	"agentd/engine"
	"agentd/playback"
	"agentd/protocol"
	"agentd/state"
)

// device is the daemon's own engine, in virtual time.
type device struct {
	now    time.Duration
	engine *engine.Engine
	// firstEnd is when speaking first ended in this turn.
	firstEnd time.Duration
}

func newDevice() *device {
	d := &device{engine: engine.New(engine.Settings{Monitor: playback.Auto, MaxTail: 30 * time.Second})}
	d.observe(playback.Ready, nil)
	return d
}

// play runs a turn and returns when in it speaking ended. With ownStream, a stream is open only for the reply.
func (d *device) play(t turn, ownStream bool) (time.Duration, error) {
	start, lines := d.now, t.lines
	d.firstEnd = state.Never
	for i := range t.speaker {
		at := length(i + 1)
		for ; len(lines) > 0 && lines[0].at < at; lines = lines[1:] {
			d.advance(start + lines[0].at)
			if err := d.read(lines[0].text); err != nil {
				return 0, err
			}
		}
		d.advance(start + at)
		if !ownStream || at > t.audioStart && at <= t.audioEnd {
			d.observe(playback.Levels, t.speaker[i:i+1])
		}
		switch {
		case ownStream && at == t.audioStart:
			d.observe(playback.Opened, nil)
		case ownStream && at == t.audioEnd:
			d.observe(playback.Closed, nil)
		}
	}
	return min(d.firstEnd, d.now) - start, nil
}

func (d *device) advance(to time.Duration) {
	for d.now = d.engine.Snapshot().Deadline; d.now < to; d.now = d.engine.Snapshot().Deadline {
		_ = d.handle(engine.Message{}) // only a line can be refused
	}
	d.now = to
}

func (d *device) observe(sign playback.Sign, peaks []float32) {
	_ = d.handle(engine.Message{Observation: &playback.Observation{Monitor: playback.Tap, Sign: sign, Peaks: peaks}})
}

func (d *device) read(text string) error {
	line, err := protocol.Parse(text)
	if err != nil {
		return err
	}
	return d.handle(engine.Message{Line: &line})
}

func (d *device) handle(message engine.Message) error {
	result, err := d.engine.Handle(d.now, engine.Origin{}, message)
	for _, event := range result.Events {
		if event.Type == state.SpeakingEnded {
			d.firstEnd = min(d.firstEnd, event.At)
		}
	}
	return err
}
