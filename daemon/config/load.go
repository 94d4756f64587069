package config

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"io/fs"
	"os"
	"reflect"
	"strings"

	"go.yaml.in/yaml/v3"

	"agentd/internal/setting"
)

const maxSize = 256 << 10

// Error is a config that cannot be used.
type Error struct {
	File string
	// Line is zero where the fault is not in one place.
	Line    int
	Message string
}

func (e *Error) Error() string {
	if e.Line == 0 {
		return e.File + ": " + e.Message
	}
	return fmt.Sprintf("%s:%d: %s", e.File, e.Line, e.Message)
}

// Load reads and validates the file at path. With no path it reads the default file,
// and gives the defaults if that does not exist. Any error is an *Error.
func Load(path string) (Config, error) {
	name := Path(path)
	text, err := readFile(name)
	if path == "" && errors.Is(err, fs.ErrNotExist) {
		return Default(), nil
	}
	if err != nil {
		return Config{}, &Error{File: name, Message: cmp.Or(errors.Unwrap(err), err).Error()}
	}
	cfg, err := parse(text)
	if bad, ok := errors.AsType[*Error](err); ok {
		bad.File = name
		return Config{}, bad
	} else if err != nil {
		return Config{}, &Error{File: name, Message: err.Error()}
	}
	cfg.File, cfg.Digest = name, crc32.ChecksumIEEE(text)
	return cfg, nil
}

func readFile(name string) ([]byte, error) {
	file, err := os.Open(name)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	text, err := io.ReadAll(io.LimitReader(file, maxSize+1))
	if len(text) > maxSize {
		return nil, fmt.Errorf("too large for a config: the limit is %d KiB", maxSize>>10)
	}
	return text, err
}

func parse(text []byte) (Config, error) {
	root, err := parseYAML(text)
	if err != nil {
		return Config{}, err
	}
	if err := check(root, reflect.TypeFor[Config](), ""); err != nil {
		return Config{}, err
	}
	fillEmptySources(root)
	cfg := Default()
	if err := root.Decode(&cfg); err != nil {
		return Config{}, err
	}
	err = cfg.validate()
	if bad, ok := errors.AsType[*setting.Error](err); ok {
		return Config{}, &Error{Line: lineOf(root, bad.Key), Message: bad.Error()}
	}
	return cfg, err
}

// parseYAML returns the file's one document. An empty file is an empty mapping.
func parseYAML(text []byte) (*yaml.Node, error) {
	var root *yaml.Node
	for decoder := yaml.NewDecoder(bytes.NewReader(text)); ; {
		var document yaml.Node
		err := decoder.Decode(&document)
		switch {
		case errors.Is(err, io.EOF):
			return cmp.Or(root, &yaml.Node{Kind: yaml.MappingNode}), nil
		case err != nil:
			return nil, syntaxError(err)
		case document.Content[0].Tag == "!!null":
		case root != nil:
			return nil, errorAt(&document, "a second YAML document starts here; remove the --- line")
		case document.Content[0].Kind != yaml.MappingNode:
			return nil, errorAt(document.Content[0], "want keys and values, as in `socket: /run/agentd/agentd.sock`")
		default:
			root = document.Content[0]
		}
	}
}

func syntaxError(err error) error {
	// The library leaves the number out on the first line.
	line, message := 1, strings.TrimPrefix(err.Error(), "yaml: ")
	if _, err := fmt.Sscanf(message, "line %d:", &line); err == nil {
		_, message, _ = strings.Cut(message, ": ")
	}
	const fix = "indent with spaces, not tabs, put a space after each colon, and close each quote and bracket"
	return &Error{Line: line, Message: "not valid YAML, here or just below: " + message + "; " + fix}
}

// fillEmptySources makes a source that is named with nothing under it count as on, instead of silently off.
func fillEmptySources(root *yaml.Node) {
	if _, sources := child(root, "sources"); sources != nil {
		for i := 1; i < len(sources.Content); i += 2 {
			if node := sources.Content[i]; node.Tag == "!!null" {
				*node = yaml.Node{Kind: yaml.MappingNode, Line: node.Line}
			}
		}
	}
}
