package health_test

import (
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"agentd/internal/health"
)

func Example() {
	board := health.NewBoard(slog.New(slog.DiscardHandler))
	board.Part("leds").Fail(&health.Problem{Code: "no_spi", Message: "SPI is off", Fix: "turn it on"})
	for _, problem := range board.Problems() {
		fmt.Println(problem.Part, problem.Code, problem.Error())
	}
	// Output: leds no_spi SPI is off; to fix: turn it on
}

func TestAProblemIsLoggedOnceWhenItComesAndOnceWhenItGoes(t *testing.T) {
	var log strings.Builder
	board := health.NewBoard(slog.New(slog.NewTextHandler(&log, nil)))
	part := board.Part("mqtt")
	part.OK()
	assert.Empty(t, board.Changed())

	part.Fail(errors.New("first"))
	part.Fail(errors.New("second"))
	assert.Len(t, board.Changed(), 1)
	assert.Equal(t, []health.Problem{{Part: "mqtt", Code: "failed", Message: "second"}}, board.Problems())

	part.OK()
	assert.Empty(t, board.Problems())
	assert.Equal(t, 2, strings.Count(log.String(), "\n"))
}

func TestRetireClearsOnlyThePartAndThoseUnderIt(t *testing.T) {
	board := health.NewBoard(slog.New(slog.DiscardHandler))
	board.Part("led").Sub("view").Fail(errors.New("x"))
	board.Part("led").Fail(errors.New("x"))
	board.Part("leds").Fail(errors.New("x"))
	board.Part("led").Retire()
	assert.Equal(t, []health.Problem{{Part: "leds", Code: "failed", Message: "x"}}, board.Problems())
}
