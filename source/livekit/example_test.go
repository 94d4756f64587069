package livekit_test

import (
	"fmt"

	"agentd/protocol"
	"agentd/source/livekit"
)

func Example() {
	var decoder livekit.Decoder
	for _, text := range []string{
		`{"type":"agent_state_changed","new_state":"speaking"}`,
		`{"type":"close","reason":"user_initiated"}`,
	} {
		event, _ := protocol.Parse(text)
		message, _ := decoder.Decode(0, event, false)
		fmt.Println(message.Type)
		for _, input := range message.Inputs {
			fmt.Println("-", string(protocol.LineOf(input)))
		}
	}
	// Output:
	// livekit.agent_state_changed
	// - {"event_type":"state.speaking","payload":{"value":true}}
	// - {"event_type":"state.listening","payload":{"value":false}}
	// - {"event_type":"state.thinking","payload":{"value":false}}
	// livekit.close
	// - {"event_type":"conversation.ended","payload":{}}
}
