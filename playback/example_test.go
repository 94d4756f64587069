package playback_test

import (
	"fmt"
	"time"

	"agentd/playback"
	"agentd/state"
)

// The server speaks from second 1 to second 3, but the speaker plays that reply 700 ms later.
func Example() {
	detector := playback.NewDetector(playback.Auto)
	machine := state.New(detector, 30*time.Second)

	for now := time.Duration(0); now < 5*time.Second; now += playback.FrameLength {
		if now == time.Second || now == 3*time.Second {
			machine.Apply(now, state.Input{Kind: state.SetSpeaking, On: now == time.Second})
		}
		var peak float32
		if now > 1700*time.Millisecond && now <= 3700*time.Millisecond {
			peak = 0.5
		}
		detector.Observe(now, playback.Observation{Monitor: playback.Tap, Sign: playback.Levels, Peaks: []float32{peak}})
		for _, event := range machine.Advance(now) {
			fmt.Println(event.Type, "at", event.At, "by", event.EndedBy, "with a tail of", event.Tail)
		}
	}
	// Output: speaking_ended at 3.87s by silence with a tail of 700ms
}
