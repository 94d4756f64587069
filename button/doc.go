// Package button reads the device's buttons and its mute switch from GPIO pins or input devices, and reports them as state.Inputs.
// What a press then does is the engine's choice.
//
// It sleeps on the kernel's events, so an untouched control costs no wake-ups.
// Contact bounce and spikes are filtered out, and a pin that cannot be had is reported and retried.
//
//	part := board.Part("button")
//	show := func(inputs ...state.Input) { fmt.Println(inputs) }
//	go retry.Supervise(ctx, button.New(button.Wiring{Pin: "GPIO17"}, button.ActionButton, show, part), part)
package button
