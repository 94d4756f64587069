package xiaozhi_test

import (
	"fmt"

	"agentd/protocol"
	"agentd/source/xiaozhi"
)

func Example() {
	var decoder xiaozhi.Decoder
	for _, text := range []string{
		`{"type":"listen","state":"start","mode":"realtime"}`,
		`{"type":"tts","state":"start"}`,
	} {
		event, _ := protocol.Parse(text)
		message, _ := decoder.Decode(0, event, false)
		fmt.Println(message.Type)
		for _, input := range message.Inputs {
			fmt.Println("-", string(protocol.LineOf(input)))
		}
	}
	// Output:
	// xiaozhi.listen
	// - {"event_type":"state.listening","payload":{"value":true}}
	// - {"event_type":"state.thinking","payload":{"value":false}}
	// xiaozhi.tts
	// - {"event_type":"state.speaking","payload":{"value":true}}
	// - {"event_type":"state.thinking","payload":{"value":false}}
}
