package state_test

import (
	"fmt"
	"time"

	"agentd/playback"
	"agentd/state"
)

func Example() {
	machine := state.New(playback.NewDetector(playback.Player), 30*time.Second)
	apply := func(at time.Duration, input state.Input) {
		events, _ := machine.Apply(at, input)
		for _, event := range events {
			fmt.Println(event.At, event.Type, event.Tail)
		}
	}
	apply(1*time.Second, state.Input{Kind: state.SetSpeaking, On: true})
	apply(2*time.Second, state.Input{Kind: state.PlayerStarted})
	apply(3*time.Second, state.Input{Kind: state.SetSpeaking, On: false})
	apply(4*time.Second, state.Input{Kind: state.PlayerFinished})
	// Output:
	// 1s speaking_started 0s
	// 4s speaking_ended 1s
}
