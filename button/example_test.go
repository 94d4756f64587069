package button_test

import (
	"context"
	"fmt"
	"log/slog"

	"agentd/button"
	"agentd/internal/health"
	"agentd/internal/retry"
	"agentd/state"
)

func ExampleNew() {
	part := health.NewBoard(slog.Default()).Part("button")
	show := func(inputs ...state.Input) { fmt.Println(inputs) }
	retry.Supervise(context.Background(), button.New(button.Wiring{Pin: "GPIO17"}, button.ActionButton, show, part), part)
}

func Example() {
	cfg := button.Config{Wiring: button.Wiring{Pin: "17"}, Actions: button.Actions{Long: "Toggle mute"}}
	fmt.Println(cfg.Validate(), cfg.Pin, cfg.Of(state.Single), cfg.Of(state.Long))
	// Output: <nil> GPIO17 auto toggle_mute
}
