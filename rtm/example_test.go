package rtm_test

import (
	"fmt"
	"log"

	"agentd/protocol"
	"agentd/rtm"
)

func ExampleDecoder() {
	line, err := protocol.Parse(`{"channelName":"kitchen","publisher":"7",
		"message":"{\"event_type\":\"state.speaking\",\"payload\":{\"value\":true}}"}`)
	if err != nil {
		log.Fatal(err)
	}
	var decoder rtm.Decoder
	message, err := decoder.Decode(0, line)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(message.Type, message.Inputs[0].On, "from", decoder.Agent())
	// Output: state.speaking true from 7
}
