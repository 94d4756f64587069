package led

import (
	"cmp"
	"maps"
	"reflect"
	"slices"

	"agentd/button"
	"agentd/internal/pins"
	"agentd/internal/setting"
)

// Board is a preset, built in or a file: the keys of a leds section, and what else the board has.
type Board struct {
	Config   `yaml:",inline"`
	Controls button.Controls `yaml:"controls"`
	// Reserved says what each pin is that no key may take, such as an amplifier's enable.
	Reserved map[pins.Pin]string `yaml:"reserved"`
}

// Validate tidies a board's values, and refuses those that no config could use.
// Whether they fit together is seen in the Config that they fill, which may give the rest.
func (b *Board) Validate() error {
	if b.Board != "" {
		return setting.Errorf("board", "a board cannot build on another; give its driver and that driver's keys")
	}
	reserved := map[pins.Pin]string{}
	for _, pin := range slices.Sorted(maps.Keys(b.Reserved)) {
		job := b.Reserved[pin]
		if err := pin.Normalize("reserved." + string(pin)); err != nil {
			return err
		}
		reserved[pin] = job
	}
	b.Reserved = reserved
	theme := b.Theme // Validate would name the default theme.
	return cmp.Or(
		b.normalize(), setting.Under("button", b.Button.Validate()), setting.Under("controls", b.Controls.Validate()),
		setting.Under("theme", theme.Validate()),
	)
}

// findBoard sets Preset, unless the board is a file that has been read.
func (c *Config) findBoard() error {
	if IsFile(c.Board) && c.Preset != nil {
		return nil
	}
	if c.Preset = nil; c.Board == "" {
		return nil
	}
	board, err := loadPreset[Board]("boards", "board", &c.Board)
	c.Preset = &board
	return err
}

// fillFromBoard takes from the board whatever is not set and suits the driver, which the user may have changed.
func (c *Config) fillFromBoard() error {
	if err := c.findBoard(); err != nil || c.Preset == nil {
		return err
	}
	board := c.Preset.Config
	fill(&c.Driver, board.Driver)
	// The user's choice between SPI and two pins replaces the board's.
	if c.SPI != "" && board.SPI == "" {
		board.DataPin, board.ClockPin = "", ""
	}
	if c.DataPin.Used() || c.ClockPin.Used() {
		board.SPI = ""
	}
	ownDriver := board.Driver == "" || c.Driver == board.Driver
	written := *c
	for _, key := range c.driverKeys() {
		// Another driver keeps only the shape of the board's LEDs and what they may draw, and none of their wiring.
		if ownDriver || c.Driver.spec().takes(key.name) && slices.Contains([]string{"count", "rotation", "max_current_ma"}, key.name) {
			key.inherit(&board)
		}
	}
	if ownDriver {
		c.separateMutePolarity(&written, &board)
	} else {
		c.keepMuteLED(&board)
	}
	fill(&c.Brightness, board.Brightness)
	fill(&c.I2S, board.I2S)
	fill(&c.TimerArc, board.TimerArc)
	c.Button = c.Button.Over(board.Button)
	if c.Theme.Name == "" {
		c.Theme.Name, c.Theme.File = board.Theme.Name, board.Theme.File
	}
	if !reflect.ValueOf(board.Theme).IsZero() {
		c.Theme.board = &c.Preset.Theme
	}
	return nil
}
