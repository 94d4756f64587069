package led

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"agentd/internal/pins"
)

func TestAnotherDriverKeepsTheBoardsCurrentLimit(t *testing.T) {
	assert.Equal(t, 500, value(valid(t, "{board: pi5-pio, driver: ws2812}").MaxCurrentMA))
	assert.Zero(t, value(valid(t, "{board: pi5-pio, driver: ws2812, max_current_ma: 0}").MaxCurrentMA))
	assert.Zero(t, value(valid(t, "{board: pi5-pio, driver: terminal}").MaxCurrentMA))
}

// onBoard validates a section over a board's file, twice as the daemon does.
func onBoard(t *testing.T, board, text string) Config {
	cfg := parse(t, text)
	cfg.Board, cfg.Preset = "board.yaml", &Board{Config: parse(t, board)}
	require.NoError(t, cfg.Preset.Validate())
	require.NoError(t, cfg.Validate())
	require.NoError(t, cfg.Validate())
	return cfg
}

func TestAnotherDriverKeepsTheBoardsMuteLED(t *testing.T) {
	const board = "{driver: apa102, count: 12, pins: {muted: 6}, active_low: true}"
	mute, _ := onBoard(t, board, "driver: ws2812").MuteLED()
	assert.Equal(t, Config{Driver: GPIO, Pins: Roles[pins.Pin]{Muted: "GPIO6"}, ActiveLow: new(true)}, mute)
	mute, _ = onBoard(t, "{driver: apa102, count: 12, names: {muted: micmute}}", "driver: ws2812").MuteLED()
	assert.Equal(t, "micmute", mute.Names.Muted)

	for _, text := range []string{"driver: none", "{driver: ws2812, pins: {muted: none}}", "{driver: gpio, pins: {led: 4}}"} {
		_, ok := onBoard(t, board, text).MuteLED()
		assert.False(t, ok, text)
	}
}

func TestAMuteLEDBesideABoardsLEDHasItsOwnPolarity(t *testing.T) {
	const high, low = "{driver: gpio, pins: {led: 25}}", "{driver: gpio, pins: {led: 25}, active_low: true}"
	for _, test := range []struct {
		board, text     string
		ledLow, muteLow bool
	}{
		{high, "{pins: {muted: 6}, active_low: true}", false, true},
		{low, "{pins: {muted: 6}}", true, false},
		{high, "{pins: {led: 25, muted: 6}, active_low: true}", true, true},
		{"{driver: gpio, pins: {led: 25, muted: 6}, active_low: true}", "{pins: {muted: 6}}", true, true},
	} {
		cfg := onBoard(t, test.board, test.text)
		mute, ok := cfg.MuteLED()
		require.True(t, ok)
		assert.Equal(t, test.ledLow, value(cfg.ActiveLow), "the LED of %s over %s", test.text, test.board)
		assert.Equal(t, test.muteLow, value(mute.ActiveLow), "the mute LED of %s over %s", test.text, test.board)
	}
}

func TestAReservedPinIsRefusedByChipAndLineToo(t *testing.T) {
	cfg := valid(t, "board: mycroft-mark2")
	for _, pin := range []pins.Pin{"gpiochip0:27", "gpiochip4:27", "gpiochip0:gpio27", "pinctrl-bcm2711:GPIO27"} {
		assert.ErrorContains(t, cfg.CheckFree(pin), "the microphone processor's reset", pin)
	}
	for _, pin := range []pins.Pin{"gpiochip0:26", "gpiochip2:27", "mcp23017:4"} {
		assert.NoError(t, cfg.CheckFree(pin))
	}
	cfg = onBoard(t, "{}", "{}")
	cfg.Preset.Reserved = map[pins.Pin]string{"gpiochip0:16": "the amplifier"}
	assert.ErrorContains(t, cfg.CheckFree("GPIO16"), "the amplifier")
}
