package config

import (
	"errors"
	"fmt"
	"hash/crc32"
	"io/fs"
	"path/filepath"

	"agentd/internal/yamlfile"
)

// Error is a config that cannot be used.
type Error = yamlfile.Error

// content is one file of a config.
type content struct {
	name string
	text []byte
}

// Load reads and validates the file at path, with its drop-ins over it. With no path it reads the default file,
// and gives the defaults if there is nothing to read. Any error is an *Error.
func Load(path string) (Config, error) {
	name := Path(path)
	text, mainErr := yamlfile.Read(name)
	if mainErr == nil {
		return LoadText(name, text)
	}
	if !errors.Is(mainErr, fs.ErrNotExist) {
		return Config{}, mainErr
	}
	dropIns, err := readDropIns(name)
	switch {
	case err != nil:
		return Config{}, err
	case len(dropIns) > 0:
		return build(name, dropIns)
	case path == "":
		return Default(), nil
	}
	return Config{}, mainErr
}

// LoadText is Load as it would be if the file at path held text.
func LoadText(path string, text []byte) (Config, error) {
	dropIns, err := readDropIns(path)
	if err != nil {
		return Config{}, err
	}
	return build(path, append([]content{{path, text}}, dropIns...))
}

func build(main string, contents []content) (Config, error) {
	cfg := Default()
	dir, err := filepath.Abs(filepath.Dir(main))
	if err != nil {
		return Config{}, yamlfile.FileError(main, err)
	}
	cfg.File, cfg.Dir, cfg.Device.ID = main, dir, ""
	var files layers
	nodes := 0
	for _, c := range contents {
		file, err := yamlfile.Parse[Config](c.name, c.text, hints)
		if err != nil {
			return Config{}, err
		}
		if nodes += file.Nodes; nodes > yamlfile.MaxNodes {
			return Config{}, &Error{File: c.name, Message: fmt.Sprintf("too many keys and values: the limit is %d in all files together", yamlfile.MaxNodes)}
		}
		if err := files.settleNulls(file); err != nil {
			return Config{}, yamlfile.Locate(err, file)
		}
		files.displace(file)
		files = append(files, file)
		cfg.addFile(c.name, c.text)
	}
	if err := yamlfile.Decode(&cfg, files...); err != nil {
		return Config{}, yamlfile.Locate(err, files...)
	}
	board, err := cfg.readPresets()
	if err == nil {
		err = cfg.validate()
	}
	if err != nil {
		return Config{}, locate(err, files, board)
	}
	cfg.Warnings = cfg.warnings(files)
	return cfg, nil
}

func (c *Config) addFile(name string, text []byte) {
	c.Files, c.Digest = append(c.Files, name), crc32.Update(c.Digest, crc32.IEEETable, text)
}
