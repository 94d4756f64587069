package openai_test

import (
	"fmt"

	"agentd/protocol"
	"agentd/source/openai"
)

func Example() {
	var decoder openai.Decoder
	for _, text := range []string{
		`{"type":"response.created","response":{"id":"r1"}}`,
		`{"type":"response.output_audio.delta","response_id":"r1","delta":96000}`,
		`{"type":"response.done","response":{"id":"r1","status":"completed"}}`,
	} {
		event, _ := protocol.Parse(text)
		message, _ := decoder.Decode(0, event, false)
		fmt.Println(message.Type)
		for _, input := range message.Inputs {
			fmt.Println("-", string(protocol.LineOf(input)))
		}
	}
	// Output:
	// openai.response.created
	// - {"event_type":"state.thinking","payload":{"value":true,"remaining_ms":90000}}
	// openai.audio
	// - {"event_type":"state.speaking","payload":{"value":true}}
	// - {"event_type":"state.listening","payload":{"value":false}}
	// - {"event_type":"state.thinking","payload":{"value":false}}
	// openai.response.done
	// - {"event_type":"state.thinking","payload":{"value":false}}
	// - {"event_type":"state.speaking","payload":{"value":false,"remaining_ms":2000,"audio_ms":2000}}
}
