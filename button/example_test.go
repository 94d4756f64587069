package button_test

import (
	"context"
	"fmt"
	"log/slog"

	"agentd/button"
	"agentd/internal/health"
	"agentd/internal/retry"
)

func ExampleNew() {
	part := health.NewBoard(slog.Default()).Part("button")
	action := button.New(button.Config{Pin: "GPIO17"}, func() { fmt.Println("pressed") }, part)
	retry.Supervise(context.Background(), action, part)
}

func Example() {
	cfg := button.Config{Pin: "17"}
	fmt.Println(cfg.Validate(), cfg.Pin, cfg.Enabled())
	// Output: <nil> GPIO17 true
}
