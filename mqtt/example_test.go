package mqtt_test

import (
	"context"
	"fmt"
	"log/slog"

	"agentd/internal/health"
	"agentd/internal/retry"
	"agentd/light"
	"agentd/mqtt"
	"agentd/state"
)

func Example() {
	cfg := mqtt.DefaultConfig()
	cfg.Broker = "" // Or "mqtt://192.168.1.10", to really publish.
	commands := mqtt.Commands{
		Light: func(change light.Change) { fmt.Println(light.Default().With(change)) },
		Input: func(input state.Input) { fmt.Println(input.Action) },
	}
	part := health.NewBoard(slog.Default()).Part("mqtt")
	publisher := mqtt.New(cfg, mqtt.Device{ID: "kitchen"}, commands, part)
	ctx, stop := context.WithCancel(context.Background())
	defer stop()
	go retry.Supervise(ctx, publisher, part)

	publisher.SetState([]byte(`{"state":"speaking","muted":false,"seq":7}`))
	publisher.Event([]byte(`{"event_type":"speaking_started","state":"speaking","seq":7}`))
	fmt.Println("connected:", publisher.Status().Connected)
	// Output: connected: false
}
