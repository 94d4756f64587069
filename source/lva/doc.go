// Package lva follows linux-voice-assistant through its peripheral API: its turns, mute, errors and link.
// It can also stop a reply.
//
//	client := lva.New(lva.Config{URL: "ws://127.0.0.1:6055"}, host)
//	go retry.Supervise(ctx, client, host.Health)
//	client.Command(state.AskInterrupt)
package lva
