package wyoming

import (
	"log/slog"
	"time"

	"agentd/internal/health"
	"agentd/internal/logging"
	"agentd/state"
)

// maxName is the most of an outside name that is passed on, in bytes.
const maxName = 128

func raise(flag state.Kind) state.Input { return state.Input{Kind: flag, On: true} }

func lower(flag state.Kind) state.Input { return state.Input{Kind: flag} }

// complaints logs bad messages, seldom enough that a broken peer cannot fill the journal.
func complaints(part health.Part) *slog.Logger { return logging.Limit(part.Log, 5, time.Minute) }
