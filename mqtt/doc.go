// Package mqtt publishes the agent's state and events, announces the device to Home Assistant, and takes commands.
//
//	publisher := mqtt.New(mqtt.DefaultConfig(), device, commands, part)
//	go retry.Supervise(ctx, publisher, part)
//	publisher.SetState([]byte(`{"state":"speaking"}`))
//	publisher.Event([]byte(`{"event_type":"speaking_started"}`))
//
// Callers only ever fill an outbox, so no broker can hold them up. Run empties it, through a new paho client for
// each connection: paho's own reconnect replays old messages in any order, and leaves a stale state.
//
// Check and Remove make one short connection, for the command line.
package mqtt
