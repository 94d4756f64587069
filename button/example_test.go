package button_test

import (
	"context"
	"fmt"
	"log/slog"

	"agentd/button"
	"agentd/internal/health"
)

func ExampleWatch() {
	part := health.NewBoard(slog.Default()).Part("button")
	button.Watch(context.Background(), button.Config{Pin: "GPIO17"}, func() { fmt.Println("pressed") }, part)
}

func Example() {
	cfg := button.Config{Pin: "17"}
	fmt.Println(cfg.Validate(), cfg.Pin, cfg.Enabled())
	// Output: <nil> GPIO17 true
}
