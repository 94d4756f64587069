package alibaba_test

import (
	"fmt"

	"agentd/protocol"
	"agentd/source/alibaba"
)

func Example() {
	var decoder alibaba.Decoder
	for _, text := range []string{
		`{"type":1001,"data":{"state":3},"senderId":"robot_1"}`,
		`{"event_type":"aichat.response_state","payload":{"value":"Replying"}}`,
		`{"type":1006,"data":{"token":"secret"}}`,
	} {
		line, _ := protocol.Parse(text)
		if message, err := decoder.Decode(0, line); err != nil {
			fmt.Println(err)
		} else {
			fmt.Println(message.Type, string(message.Echo()))
		}
	}
	// Output:
	// aicall.state {"type":1001,"data":{"state":3}}
	// aichat.response_state {"event_type":"aichat.response_state","payload":{"value":3}}
	// unknown message type
}
