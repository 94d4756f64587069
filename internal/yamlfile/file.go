// Package yamlfile reads YAML strictly: a fault is refused with its file, its line and a fix.
//
//	text, err := yamlfile.Read(path)
//	file, err := yamlfile.Parse[Board](path, text)
//	err = yamlfile.Decode(&board, file)
//	err = yamlfile.Locate(board.Validate(), file)
package yamlfile

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"reflect"
	"strings"

	"go.yaml.in/yaml/v3"
)

const maxSize = 256 << 10

// Error is a file that cannot be used.
type Error struct {
	File string
	// Line is zero where the fault is not in one place.
	Line    int
	Message string

	cause error
}

func (e *Error) Error() string {
	if e.Line == 0 {
		return e.File + ": " + e.Message
	}
	return fmt.Sprintf("%s:%d: %s", e.File, e.Line, e.Message)
}

func (e *Error) Unwrap() error { return e.cause }

// FileError is the *Error of a file or folder that cannot be read.
func FileError(name string, err error) error {
	return &Error{File: name, Message: cmp.Or(errors.Unwrap(err), err).Error(), cause: err}
}

// Read returns a file's text. Any error is an *Error, in which errors.Is finds the cause.
func Read(name string) ([]byte, error) {
	file, err := os.Open(name)
	if err != nil {
		return nil, FileError(name, err)
	}
	defer file.Close()
	text, err := io.ReadAll(io.LimitReader(file, maxSize+1))
	if len(text) > maxSize {
		err = fmt.Errorf("too large for a config: the limit is %d KiB", maxSize>>10)
	}
	if err != nil {
		return nil, FileError(name, err)
	}
	return text, nil
}

// File is a document whose keys and values fit a type.
type File struct {
	Name string
	root *yaml.Node
}

// Parse refuses what in text does not fit the struct T. Any error is an *Error.
func Parse[T any](name string, text []byte) (File, error) {
	root, err := parseYAML(text)
	if err == nil {
		err = check(root, reflect.TypeFor[T](), "")
	}
	if bad, ok := errors.AsType[*Error](err); ok {
		bad.File = name
	}
	return File{name, root}, err
}

// Value is the value of a dotted key, or nil if the file does not have it.
func (f File) Value(path string) *yaml.Node {
	node := f.root
	for name := range strings.SplitSeq(path, ".") {
		if _, node = child(node, name); node == nil {
			break
		}
	}
	return node
}

// Remove takes a key out of the section at a dotted path, if it is there.
func (f File) Remove(section, key string) {
	if node := f.Value(section); node != nil {
		remove(node, key)
	}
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
			return nil, errorAt(document.Content[0], "want keys and values, as in `key: value`")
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
