package gemini_test

import (
	"fmt"

	"agentd/protocol"
	"agentd/source/gemini"
)

func Example() {
	var decoder gemini.Decoder
	for _, text := range []string{
		`{"voiceActivity":{"type":"ACTIVITY_END"}}`,
		`{"serverContent":{"modelTurn":{"parts":[{"inlineData":{"mimeType":"audio/pcm;rate=24000","data":96000}}]}}}`,
		`{"server_content":{"generation_complete":true}}`,
	} {
		event, _ := protocol.Parse(text)
		message, _ := decoder.Decode(0, event, false)
		fmt.Println(message.Type)
		for _, input := range message.Inputs {
			fmt.Println("-", string(protocol.LineOf(input)))
		}
	}
	// Output:
	// gemini.activityEnd
	// - {"event_type":"state.thinking","payload":{"value":true,"remaining_ms":8000}}
	// - {"event_type":"state.listening","payload":{"value":false}}
	// gemini.modelTurn
	// - {"event_type":"state.speaking","payload":{"value":true}}
	// - {"event_type":"state.listening","payload":{"value":false}}
	// - {"event_type":"state.thinking","payload":{"value":false}}
	// gemini.generationComplete
	// - {"event_type":"state.speaking","payload":{"value":false,"remaining_ms":2000,"audio_ms":2000}}
}
