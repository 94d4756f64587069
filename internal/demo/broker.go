package demo

import (
	"errors"
	"log/slog"
	"net"
	"time"

	paho "github.com/eclipse/paho.mqtt.golang"
	mochi "github.com/mochi-mqtt/server/v2"
	"github.com/mochi-mqtt/server/v2/hooks/auth"
	"github.com/mochi-mqtt/server/v2/listeners"
)

const patience = 10 * time.Second

// startBroker runs an MQTT broker on a free loopback port.
func startBroker() (server *mochi.Server, url string, err error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, "", err
	}
	server = mochi.New(&mochi.Options{Logger: slog.New(slog.DiscardHandler)})
	err = errors.Join(
		server.AddHook(new(auth.AllowHook), nil),
		server.AddListener(listeners.NewNet("demo", listener)),
		server.Serve(),
	)
	return server, "tcp://" + listener.Addr().String(), err
}

// subscribe connects over the network, as home automation would.
func subscribe(url, filter string, receive func(topic string, payload []byte)) (paho.Client, error) {
	client := paho.NewClient(paho.NewClientOptions().AddBroker(url).SetAutoReconnect(false))
	if err := await(client.Connect()); err != nil {
		return nil, err
	}
	return client, await(client.Subscribe(filter, 0, func(_ paho.Client, message paho.Message) {
		receive(message.Topic(), message.Payload())
	}))
}

func await(token paho.Token) error {
	if !token.WaitTimeout(patience) {
		return errors.New("the demo's broker did not answer")
	}
	return token.Error()
}
