package recording

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"os"
	"time"

	"agentd/engine"
	"agentd/internal/encode"
	"agentd/internal/lines"
	"agentd/playback"
	"agentd/protocol"
	"agentd/state"
)

// maxReported is how many bad lines are named, so that a file of another kind does not fill the screen.
const maxReported = 20

// Files names what to replay, and how to show it.
type Files struct {
	Recording string
	// Audio is an optional WAV of what the speaker played, from the recording's start.
	Audio    string
	Settings engine.Settings
	JSON     bool
}

// ReplayFiles is `agentd replay`. It names each bad line on errOut, and fails at the end if there was one, or if lines were lost.
func ReplayFiles(files Files, out, errOut io.Writer) error {
	recording, err := os.Open(files.Recording)
	if err != nil {
		return err
	}
	defer recording.Close()

	var audio *playback.WAVLevels
	if files.Audio != "" {
		wav, err := os.Open(files.Audio)
		if err != nil {
			return err
		}
		defer wav.Close()
		if audio, err = playback.OpenWAV(wav); err != nil {
			return fmt.Errorf("%s: %w", files.Audio, err)
		}
	}

	buffered := bufio.NewWriter(out)
	drawing := newTimeline(buffered)
	var view viewer = drawing
	if files.JSON {
		view = eventLines{buffered}
	}
	var rejected int
	var lost lossError
	err = play(lines.UTF8(recording), audio, files.Settings, view, func(line uint64, err error) {
		loss, _ := errors.AsType[lossError](err)
		lost += loss
		if rejected++; rejected <= maxReported {
			fmt.Fprintf(errOut, "%s:%d: %v\n", files.Recording, line, err)
		}
	})
	if err == nil && audio != nil {
		err = audio.Err()
	}
	if err == nil && !files.JSON {
		drawing.finish()
	}
	if err == nil && lost > 0 {
		err = fmt.Errorf("%s: lost %d line(s) as it was recorded, so this replay may not be what happened", files.Recording, int64(lost))
	}
	if err == nil && rejected > 0 {
		err = fmt.Errorf("%s: left out %d bad line(s)", files.Recording, rejected)
	}
	return errors.Join(err, buffered.Flush())
}

// eventLines is a viewer that prints each event's payload. Its wall clock starts at the Unix epoch.
type eventLines struct{ out io.Writer }

func (eventLines) input(time.Duration, state.Input)                {}
func (eventLines) observation(time.Duration, playback.Observation) {}

func (v eventLines) event(event state.Event) {
	line := protocol.NewEvent(event, protocol.Time(time.Unix(0, 0).Add(event.At)))
	line.AtMS = new(event.At.Milliseconds())
	fmt.Fprintf(v.out, "%s\n", encode.JSON(line))
}
