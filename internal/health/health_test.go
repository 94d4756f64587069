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

func TestRetireClearsOnlyThePart(t *testing.T) {
	board := health.NewBoard(slog.New(slog.DiscardHandler))
	board.Part("playback").Fail(errors.New("x"))
	board.Part("playback.pulse").Fail(errors.New("x"))
	board.Part("playback").Retire()
	assert.Equal(t, []health.Problem{{Part: "playback.pulse", Code: "failed", Message: "x"}}, board.Problems())
}

func TestAFilledInProblemIsStillTheDeclaredOne(t *testing.T) {
	declared := &health.Problem{Code: "busy", Message: "{2} holds {1}", Fix: "stop {2}"}
	err := fmt.Errorf("opening: %w", declared.With("GPIO5", "{1}"))
	assert.ErrorIs(t, err, declared)
	assert.NotErrorIs(t, err, &health.Problem{Code: "busy"})
	assert.EqualError(t, err, "opening: {1} holds GPIO5; to fix: stop {1}")
}

func TestANoisyPartHidesNoProblem(t *testing.T) {
	var log strings.Builder
	board := health.NewBoard(slog.New(slog.NewTextHandler(&log, nil)))
	noisy, flapping := board.Part("wyoming"), board.Part("lva")
	for range 200 {
		noisy.Log.Warn("skipped an event")
		flapping.Fail(errors.New("lost"))
		flapping.OK()
	}
	noisy.Fail(errors.New("its own problem"))
	board.Part("config").Fail(errors.New("another's problem"))
	assert.Contains(t, log.String(), "its own problem")
	assert.Contains(t, log.String(), "another's problem")
	assert.Less(t, strings.Count(log.String(), "\n"), 40)
}
