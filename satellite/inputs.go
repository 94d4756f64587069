package satellite

import (
	"log/slog"
	"time"

	"agentd/health"
	"agentd/internal/logging"
	"agentd/source"
	"agentd/state"
)

// The most of an outside string that is passed on, in bytes.
const (
	maxName  = 128
	maxFault = 512
	maxWords = 4096
)

func raise(flag state.Kind) state.Input { return state.Input{Kind: flag, On: true} }

func lower(flag state.Kind) state.Input { return state.Input{Kind: flag} }

// words reads what somebody said, if that may be passed on.
func words(data source.Object, transcripts bool) string {
	if text := data.String("text"); transcripts {
		return source.Clip(text, maxWords)
	}
	return ""
}

// complaints logs bad messages, seldom enough that a broken peer cannot fill the journal.
func complaints(part health.Part) *slog.Logger { return logging.Limit(part.Log, 5, time.Minute) }
