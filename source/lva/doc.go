// Package lva follows linux-voice-assistant through its peripheral API: its turns, timers, volume, mute, errors and link.
// It also sends it commands, such as to listen or to stop a bell.
//
//	client := lva.New(lva.Config{URL: "ws://127.0.0.1:6055"}, host)
//	go retry.Supervise(ctx, client, host.Health)
//	client.Command(state.AskInterrupt)
package lva
