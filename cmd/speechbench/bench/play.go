package bench

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"agentd/engine"
	"agentd/playback"
	"agentd/playback/monitor"
	"agentd/protocol"
	"agentd/state"
)

// play gives the session to the daemon's own engine in virtual time, and returns the events.
func (s *session) play() (events []state.Event, err error) {
	config := monitor.DefaultConfig()
	e := engine.New(engine.Settings{Monitor: config.Monitor, MaxTail: config.MaxTail, BlindTail: config.BlindTail})
	var now time.Duration
	handle := func(from engine.Origin, message engine.Message) {
		var result engine.Result
		result, err = e.Handle(now, from, message)
		events = append(events, result.Events...)
	}
	name, reporter := s.Monitor.source()
	handle(reporter, engine.Message{Observation: &playback.Observation{Monitor: name, Sign: playback.Ready}})

	lines := append(slices.Clip(s.lines), line{at: state.Never})
	feeds := s.feeds()
	slices.SortStableFunc(feeds, func(a, b *feed) int { return cmp.Compare(a.at, b.at) })
	for err == nil {
		snapshot := e.Snapshot()
		now = max(now, min(snapshot.Deadline, lines[0].at, feeds[0].at))
		switch {
		case now >= length(len(s.speaker)):
			return events, nil
		case lines[0].at <= now:
			var object protocol.Object
			if object, err = protocol.Parse(lines[0].text); err == nil {
				handle(engine.Origin{Client: 1}, engine.Message{Line: &object})
			}
			lines = lines[1:]
		case feeds[0].at <= now:
			if o, ok := feeds[0].next(snapshot.ExpectsSound); ok {
				handle(reporter, engine.Message{Observation: &o})
			}
			for i := 1; i < len(feeds) && feeds[i].at < feeds[i-1].at; i++ {
				feeds[i-1], feeds[i] = feeds[i], feeds[i-1]
			}
		default:
			if handle(engine.Origin{}, engine.Message{}); e.Snapshot().Deadline <= now {
				err = fmt.Errorf("the engine's deadline stays at %v", e.Snapshot().Deadline)
			}
		}
	}
	return nil, fmt.Errorf("at %v: %w", now, err)
}
