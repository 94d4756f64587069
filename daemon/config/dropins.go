package config

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"agentd/internal/yamlfile"
)

const maxDropIns = 64

// DropIns lists the files that are laid over the config at path, in order. Any error is an *Error.
func DropIns(path string) (names []string, err error) {
	dir := path + ".d"
	entries, err := os.ReadDir(dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, yamlfile.FileError(dir, err)
	}
	for _, entry := range entries {
		// Editors and package managers give their leftovers another ending, or hide them.
		if ext := strings.ToLower(filepath.Ext(entry.Name())); ext != ".yaml" && ext != ".yml" || entry.Name()[0] == '.' {
			continue
		}
		// An image may link to a file that a unit gets only later.
		name := filepath.Join(dir, entry.Name())
		if info, err := os.Stat(name); errors.Is(err, fs.ErrNotExist) || err == nil && !info.Mode().IsRegular() {
			continue
		}
		names = append(names, name)
	}
	if len(names) > maxDropIns {
		return nil, &Error{File: dir, Message: fmt.Sprintf("too many drop-ins: the limit is %d", maxDropIns)}
	}
	return names, nil
}

func readDropIns(path string) ([]content, error) {
	names, err := DropIns(path)
	if err != nil {
		return nil, err
	}
	contents, size := make([]content, len(names)), 0
	for i, name := range names {
		text, err := yamlfile.Read(name)
		if err != nil {
			return nil, err
		}
		if size += len(text); size > yamlfile.MaxSize {
			return nil, &Error{File: name, Message: fmt.Sprintf("the drop-ins are too large: the limit is %d KiB for all together", yamlfile.MaxSize>>10)}
		}
		contents[i] = content{name, text}
	}
	return contents, nil
}

// Override is the "file:line" at which the last drop-in of the config at path sets a dotted key, or "" if none does.
// Whatever the main file says of that key then has no effect.
func Override(path, key string) (string, error) {
	dropIns, err := readDropIns(path)
	for _, c := range slices.Backward(dropIns) {
		file, err := yamlfile.Parse[Config](c.name, c.text, hints)
		if err != nil {
			return "", err
		}
		if line := file.Line(key); line != 0 {
			return fmt.Sprintf("%s:%d", c.name, line), nil
		}
	}
	return "", err
}
