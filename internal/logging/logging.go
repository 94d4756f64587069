// Package logging keeps the log from slowing the daemon or filling the journal.
package logging

import (
	"bytes"
	"context"
	"io"
	"log/slog"
	"os"
	"sync/atomic"
	"time"

	"golang.org/x/time/rate"
)

// backlog is how many lines may wait for a reader that has stalled. Later ones are dropped.
const backlog = 128

// New returns a logger that never blocks, and a function that waits briefly for it to be written out.
func New(out io.Writer) (log *slog.Logger, flush func()) {
	lines := make(queue, backlog)
	written := make(chan struct{})
	go func() {
		defer close(written)
		for line := range lines {
			if line == nil {
				return
			}
			_, _ = out.Write(line) // there is nowhere to report a log that fails
		}
	}()

	var options slog.HandlerOptions
	if os.Getenv("JOURNAL_STREAM") != "" {
		options.ReplaceAttr = withoutTime
	}
	return slog.New(slog.NewTextHandler(lines, &options)), func() {
		lines.offer(nil)
		select {
		case <-written:
		case <-time.After(250 * time.Millisecond):
		}
	}
}

// withoutTime leaves the time to the journal, which stamps each line itself.
func withoutTime(_ []string, attr slog.Attr) slog.Attr {
	if attr.Key == slog.TimeKey {
		return slog.Attr{}
	}
	return attr
}

type queue chan []byte

func (q queue) Write(line []byte) (int, error) {
	q.offer(bytes.Clone(line))
	return len(line), nil
}

func (q queue) offer(line []byte) {
	select {
	case q <- line:
	default:
	}
}

// Limit returns a logger that passes a burst of lines and then one each interval.
// The next line that passes says how many were suppressed.
func Limit(log *slog.Logger, burst int, interval time.Duration) *slog.Logger {
	return slog.New(limited{log.Handler(), rate.NewLimiter(rate.Every(interval), burst), new(atomic.Uint64)})
}

type limited struct {
	slog.Handler
	limiter    *rate.Limiter
	suppressed *atomic.Uint64
}

// Enabled spends the allowance, so that a suppressed line is never even built.
func (l limited) Enabled(ctx context.Context, level slog.Level) bool {
	if !l.Handler.Enabled(ctx, level) {
		return false
	}
	if l.limiter.Allow() {
		return true
	}
	l.suppressed.Add(1)
	return false
}

func (l limited) Handle(ctx context.Context, record slog.Record) error {
	if n := l.suppressed.Swap(0); n > 0 {
		record.AddAttrs(slog.Uint64("suppressed", n))
	}
	return l.Handler.Handle(ctx, record)
}

func (l limited) WithAttrs(attrs []slog.Attr) slog.Handler {
	return limited{l.Handler.WithAttrs(attrs), l.limiter, l.suppressed}
}

func (l limited) WithGroup(name string) slog.Handler {
	return limited{l.Handler.WithGroup(name), l.limiter, l.suppressed}
}
