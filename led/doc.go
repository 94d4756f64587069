// Package led shows the agent's state on LEDs.
//
// It drives plain GPIO LEDs, APA102, WS2812 and SK6812 strips, kernel LEDs, a file and the terminal,
// set up by hand or by the name of a board. No call waits for the hardware: LEDs that are missing,
// failing or hung are reported and retried.
//
//	cfg := led.Config{Board: "respeaker-2mic"}
//	if err := cfg.Validate(); err != nil {
//		return err
//	}
//	part := board.Part("leds")
//	display := led.New(cfg, part)
//	go retry.Supervise(ctx, display, part)
//	display.Show(led.Scene{State: state.Listening, Light: light.Default()})
//
// Package render decides the picture from a table of layers, and package driver encodes it.
// The table of drivers is in drivers.go.
package led

//go:generate go run ../cmd/agentd leds preview ../docs/states.png
