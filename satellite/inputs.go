package satellite

import (
	"log/slog"
	"strings"
	"time"

	"golang.org/x/time/rate"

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
		return clip(text, maxWords)
	}
	return ""
}

// clip copies at most limit bytes of text, in whole characters, so that the frame it came from can be freed.
func clip(text string, limit int) string {
	return strings.Clone(strings.ToValidUTF8(text[:min(len(text), limit)], ""))
}

// complaints logs bad messages, seldom enough that a broken peer cannot fill the journal.
type complaints struct {
	log       *slog.Logger
	sometimes rate.Sometimes
}

func newComplaints(log *slog.Logger) *complaints {
	return &complaints{log: log, sometimes: rate.Sometimes{First: 5, Interval: time.Minute}}
}

func (c *complaints) add(what string, err error) {
	c.sometimes.Do(func() { c.log.Warn(what, "error", err) })
}
