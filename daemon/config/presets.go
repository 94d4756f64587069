package config

import (
	"errors"
	"os"
	"path/filepath"
	"reflect"
	"strings"

	"agentd/internal/setting"
	"agentd/internal/yamlfile"
	"agentd/led"
)

// readPresets reads the board and the theme, where they are files. It returns the board's file, if it has one.
func (c *Config) readPresets() (*yamlfile.File, error) {
	if err := c.readTheme(&c.LEDs.Theme, "leds.theme.name", c.Dir); err != nil || !led.IsFile(c.LEDs.Board) {
		return nil, err
	}
	board, file, err := readPreset[led.Board](c, "leds.board", c.LEDs.Board, c.Dir)
	if err != nil {
		return nil, err
	}
	if reflect.ValueOf(*board).IsZero() {
		return nil, &Error{File: file.Name, Message: "this board sets nothing; give its driver and that driver's keys, as in `driver: ws2812` and `count: 12`"}
	}
	if err = c.readTheme(&board.Theme, "theme.name", filepath.Dir(file.Name)); err == nil {
		err = board.Validate()
	}
	c.LEDs.Preset = board
	return &file, locate(err, layers{file}, nil)
}

func (c *Config) readTheme(theme *led.Theme, key, dir string) error {
	if !led.IsFile(theme.Name) {
		return nil
	}
	own, file, err := readPreset[led.Theme](c, key, theme.Name, dir)
	if err != nil {
		return err
	}
	theme.File = own
	return yamlfile.Locate(own.Validate(), file)
}

// readPreset blames key if the file cannot be read, and the file itself for what is in it.
func readPreset[T any](c *Config, key, path, dir string) (*T, yamlfile.File, error) {
	if path = strings.TrimSpace(path); !filepath.IsAbs(path) {
		path = filepath.Join(dir, path)
	}
	// Opening a pipe or a serial port could wait for ever, and stop the daemon in a reload.
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return nil, yamlfile.File{}, setting.Errorf(key, "%s is not a plain file; give a built-in name, or the path of a YAML file", path)
	}
	text, err := yamlfile.Read(path)
	if err != nil {
		return nil, yamlfile.File{}, setting.Errorf(key, "cannot read %v", err)
	}
	c.addFile(path, text)
	var preset T
	file, err := yamlfile.Parse[T](path, text, hints)
	if err == nil {
		err = yamlfile.Locate(yamlfile.Decode(&preset, file), file)
	}
	return &preset, file, err
}

// locate gives an error its file and line: the board's, if the value came from there, and otherwise the config's.
func locate(err error, files layers, board *yamlfile.File) error {
	if _, located := errors.AsType[*Error](err); located {
		return err
	}
	bad, ok := errors.AsType[*setting.Error](err)
	if !ok || board == nil {
		return yamlfile.Locate(err, files...)
	}
	key, ofLEDs := strings.CutPrefix(bad.Key, "leds.")
	// A key that no file sets is missing from the one that chose the driver.
	missing := ofLEDs && !strings.Contains(key, ".") && !files.sets("leds.driver")
	if !files.sets(bad.Key) && (board.Line(key) != 0 || missing) {
		return yamlfile.Locate(&setting.Error{Key: key, Message: bad.Message}, *board)
	}
	return yamlfile.Locate(err, files...)
}
