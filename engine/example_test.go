package engine_test

import (
	"fmt"
	"time"

	"agentd/engine"
	"agentd/playback"
	"agentd/protocol"
)

func Example() {
	e := engine.New(engine.Settings{Monitor: playback.None, MaxTail: time.Hour})
	handle := func(now time.Duration, from engine.Origin, message engine.Message) {
		result, _ := e.Handle(now, from, message)
		for _, event := range result.Events {
			fmt.Println(event.At, event.Type)
		}
	}
	line, _ := protocol.Parse(`{"event_type":"state.thinking","payload":{"value":true}}`)
	handle(time.Second, engine.Origin{Client: 7}, engine.Message{Line: &line})
	// An empty message only lets time pass.
	handle(e.Snapshot().Deadline, engine.Origin{}, engine.Message{})
	// Output:
	// 1s thinking_started
	// 1m31s thinking_ended
}
