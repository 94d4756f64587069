package source_test

import (
	"fmt"
	"time"

	"agentd/protocol"
	"agentd/source"
)

func ExampleTurn() {
	var turn source.Turn
	turn.Begin(time.Second)
	turn.AwaitAnswer() // The stack's event says that the user has finished.
	for _, input := range turn.Inputs() {
		fmt.Println(string(protocol.LineOf(input)))
	}
	// Output:
	// {"event_type":"state.thinking","payload":{"value":true,"remaining_ms":8000}}
	// {"event_type":"state.listening","payload":{"value":false}}
}
