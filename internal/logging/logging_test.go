package logging_test

import (
	"io"
	"log/slog"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"

	"agentd/internal/logging"
)

func TestLimitPassesABurstAndCountsTheRest(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var out strings.Builder
		log := logging.Limit(slog.New(slog.NewTextHandler(&out, nil)), 3, time.Minute).With("part", "x")
		for range 1000 {
			log.Warn("bad")
		}
		time.Sleep(time.Minute)
		log.Warn("bad")
		assert.Equal(t, 4, strings.Count(out.String(), "\n"))
		assert.Contains(t, out.String(), "suppressed=997")
	})
}

func TestAStalledReaderHoldsUpNobody(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		reader, writer := io.Pipe()
		log, flush := logging.New(writer)
		start := time.Now()
		for range 1000 {
			log.Info("line")
		}
		assert.Zero(t, time.Since(start))
		reader.Close()
		synctest.Wait()
		flush()
	})
}
