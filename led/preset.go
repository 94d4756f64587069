package led

import (
	"cmp"
	"path"
	"strings"

	"go.yaml.in/yaml/v3"

	"agentd/configs"
	"agentd/internal/setting"
)

// Boards lists the names of the board presets.
func Boards() []string { return presetNames("boards") }

// Themes lists the names of the built-in themes.
func Themes() []string { return presetNames("themes") }

func presetNames(folder string) []string {
	files, _ := configs.Presets.ReadDir(folder)
	names := make([]string, len(files))
	for i, file := range files {
		names[i] = strings.TrimSuffix(file.Name(), ".yaml")
	}
	return names
}

// loadPreset reads the preset that the setting key names.
func loadPreset[T any](folder, key string, name *string) (preset T, err error) {
	if err := setting.OneOf(key, name, presetNames(folder)...); err != nil {
		return preset, err
	}
	file, err := configs.Presets.Open(path.Join(folder, *name+".yaml"))
	if err != nil {
		return preset, err
	}
	defer file.Close()
	decoder := yaml.NewDecoder(file)
	decoder.KnownFields(true)
	err = decoder.Decode(&preset)
	return preset, err
}

// fillFromBoard takes from the board whatever is not set and suits the driver, which the user may have changed.
func (c *Config) fillFromBoard() error {
	if c.Board == "" {
		return nil
	}
	board, err := loadPreset[Config]("boards", "board", &c.Board)
	if err != nil {
		return err
	}
	fill(&c.Driver, board.Driver)
	// The user's choice between SPI and two pins replaces the board's.
	if c.SPI != "" {
		board.DataPin, board.ClockPin = "", ""
	}
	if c.DataPin.Used() || c.ClockPin.Used() {
		board.SPI = ""
	}
	for _, key := range c.driverKeys() {
		// Another driver keeps only the shape of the board's LEDs, and none of their wiring.
		if c.Driver.spec().takes(key.name) && (c.Driver == board.Driver || key.name == "count" || key.name == "rotation") {
			key.inherit(&board)
		}
	}
	fill(&c.Brightness, board.Brightness)
	fill(&c.I2S, board.I2S)
	fill(&c.Button.Pin, board.Button.Pin)
	fill(&c.Button.ActiveLow, board.Button.ActiveLow)
	fill(&c.Theme.Name, board.Theme.Name)
	c.Theme = c.Theme.over(board.Theme)
	return nil
}

func fill[T comparable](setting *T, preset T) { *setting = cmp.Or(*setting, preset) }
