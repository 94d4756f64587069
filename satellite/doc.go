// Package satellite follows the voice satellites of Home Assistant: their turns, mute, errors and link.
//
// Wyoming listens for the events that wyoming-satellite sends to its --event-uri.
// LVA dials the peripheral API of linux-voice-assistant, and can also stop its reply.
// Each is a protocol.Live around a pure decoder, and reports what goes wrong to its health.Part.
//
//	lva := satellite.NewLVA(satellite.LVAConfig{URL: "ws://127.0.0.1:6055"}, false, board.Part("lva"))
//	go lva.Run(ctx, func(message protocol.Message) { fmt.Println(message.Type) })
//	lva.Interrupt()
package satellite
