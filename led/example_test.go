package led_test

import (
	"fmt"
	"log/slog"

	"agentd/internal/health"
	"agentd/led"
	"agentd/light"
	"agentd/state"
)

// firstPixel is a strip that passes on the colour of its first LED.
type firstPixel chan led.Pixel

func (p firstPixel) Write(frame led.Frame) error {
	p <- frame[0]
	return nil
}

func Example() {
	pixels := make(firstPixel, 64)
	display := led.StartOn(led.Config{}, pixels, health.NewBoard(slog.Default()).Part("leds"))
	defer display.Close()
	fmt.Println("at start:", <-pixels)

	display.Show(led.Scene{State: state.Listening, Light: light.Default()})
	fmt.Println("listening:", <-pixels)
	// Output:
	// at start: {0 0 0}
	// listening: {0 44 255}
}
