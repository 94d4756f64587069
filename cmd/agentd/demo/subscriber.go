package demo

import (
	"encoding/json"
	"errors"
	"fmt"
	"time"

	paho "github.com/eclipse/paho.mqtt.golang"

	"agentd/protocol"
)

const eventTopic = "agentd/demo/event"

// subscribe follows the daemon's events over the network, as home automation would.
func subscribe(url string, view *screen) (paho.Client, error) {
	client := paho.NewClient(paho.NewClientOptions().AddBroker(url).SetAutoReconnect(false))
	if err := await(client.Connect()); err != nil {
		return nil, err
	}
	return client, await(client.Subscribe(eventTopic, 0, func(_ paho.Client, message paho.Message) {
		view.say(broker, summary(message.Payload()))
	}))
}

func await(token paho.Token) error {
	if !token.WaitTimeout(10 * time.Second) {
		return errors.New("the demo's broker did not answer")
	}
	return token.Error()
}

// summary shortens an event to what fits a line.
func summary(message []byte) string {
	var event protocol.Event
	if err := json.Unmarshal(message, &event); err != nil {
		return err.Error()
	}
	if event.TailMS == nil {
		return string(event.Type)
	}
	return fmt.Sprintf("%s  ended_by=%s tail_ms=%d", event.Type, event.EndedBy, *event.TailMS)
}
