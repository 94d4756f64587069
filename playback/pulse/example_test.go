package pulse_test

import (
	"context"
	"fmt"
	"log"
	"time"

	"agentd/playback"
	"agentd/playback/pulse"
)

// Print the levels of whatever mpv plays in the next ten seconds.
func Example() {
	ctx, cancel := context.WithTimeout(context.Background(), 10*time.Second)
	defer cancel()
	arm := make(chan bool, 1)
	arm <- true
	pulse.Run(ctx, pulse.Config{Application: "mpv"}, arm,
		func(o playback.Observation) { fmt.Println(o.Stream, o.Sign, o.Peaks) },
		func(err error) { log.Println("problem:", err) })
}
