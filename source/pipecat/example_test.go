package pipecat_test

import (
	"fmt"

	"agentd/protocol"
	"agentd/source/pipecat"
)

func Example() {
	var decoder pipecat.Decoder
	for _, text := range []string{
		`{"label":"rtvi-ai","type":"bot-interrupted"}`,
		`{"label":"rtvi-ai","type":"bot-started-speaking"}`,
		`{"label":"rtvi-ai","type":"bot-interrupted"}`,
	} {
		event, _ := protocol.Parse(text)
		message, _ := decoder.Decode(0, event, false)
		fmt.Println(message.Type)
		for _, input := range message.Inputs {
			fmt.Println("-", string(protocol.LineOf(input)))
		}
	}
	// Output:
	// pipecat.bot-interrupted
	// - {"event_type":"state.thinking","payload":{"value":false}}
	// pipecat.bot-started-speaking
	// - {"event_type":"state.speaking","payload":{"value":true}}
	// - {"event_type":"state.listening","payload":{"value":false}}
	// - {"event_type":"state.thinking","payload":{"value":false}}
	// pipecat.bot-interrupted
	// - {"event_type":"state.thinking","payload":{"value":false}}
	// - {"event_type":"agent.interrupted","payload":{}}
	// - {"event_type":"state.speaking","payload":{"value":false}}
}
