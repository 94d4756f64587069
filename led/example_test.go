package led_test

import (
	"context"
	"fmt"
	"log/slog"

	"agentd/internal/health"
	"agentd/internal/retry"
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
	part := health.NewBoard(slog.Default()).Part("leds")
	display := led.NewOn(led.Config{}, pixels, part)
	ctx, stop := context.WithCancel(context.Background())
	defer stop()
	go retry.Supervise(ctx, display, part)
	fmt.Println("at start:", <-pixels)

	display.Show(led.Scene{State: state.Listening, Light: light.Default()})
	fmt.Println("listening:", <-pixels)
	// Output:
	// at start: {0 0 0}
	// listening: {0 44 255}
}
