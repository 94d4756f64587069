// Package button reports presses of a push button on a GPIO pin.
//
// It sleeps on the kernel's edge events, so an untouched button costs no wake-ups.
// Contact bounce and spikes are filtered out, and a pin that cannot be had is reported and retried.
//
//	part := board.Part("button")
//	go retry.Supervise(ctx, button.New(button.Config{Pin: "GPIO17"}, func() { fmt.Println("pressed") }, part), part)
package button
