package pulse_test

import (
	"context"
	"fmt"
	"log/slog"
	"time"

	"agentd/internal/health"
	"agentd/internal/retry"
	"agentd/playback"
	"agentd/playback/pulse"
)

// Print the levels of whatever mpv plays in the next ten seconds.
func Example() {
	ctx, cancel := context.WithTimeout(context.Background(), 10*time.Second)
	defer cancel()
	part := health.NewBoard(slog.Default()).Part("playback.pulse")
	show := func(o playback.Observation) { fmt.Println(o.Stream, o.Sign, o.Peaks) }
	monitor := pulse.New(pulse.Config{Application: "mpv"}, playback.Pulse, show, part)
	monitor.Arm(true)
	retry.Supervise(ctx, monitor, part)
}
