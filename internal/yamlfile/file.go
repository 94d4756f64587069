// Package yamlfile reads YAML strictly: a fault is refused with its file, its line and a fix.
//
//	text, err := yamlfile.Read(path)
//	file, err := yamlfile.Parse[Board](path, text, hints)
//	err = yamlfile.Decode(&board, file)
//	err = yamlfile.Locate(board.Validate(), file)
package yamlfile

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"iter"
	"os"
	"reflect"
	"strings"

	"go.yaml.in/yaml/v3"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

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
	text, err := io.ReadAll(io.LimitReader(file, MaxSize+1))
	if len(text) > MaxSize {
		err = fmt.Errorf("too large for a config: the limit is %d KiB", MaxSize>>10)
	}
	if err != nil {
		return nil, FileError(name, err)
	}
	return text, nil
}

// File is a document whose keys and values fit a type.
type File struct {
	Name string
	// Nodes counts its keys and values, with each alias written out.
	Nodes int
	root  *yaml.Node
}

// Parse refuses what in text does not fit the struct T, and rewrites each value in the form that Decode reads. Any error is an *Error.
func Parse[T any](name string, text []byte, hints Hints) (File, error) {
	text, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), text)
	if err != nil {
		return File{}, FileError(name, err)
	}
	lines := strings.Split(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(text)), "\n")
	c := checker{Hints: hints, top: reflect.TypeFor[T](), lines: lines}
	err = c.checkText()
	if bad, ok := errors.AsType[*Error](err); ok {
		bad.File = name
	}
	c.file.Name = name
	return c.file, err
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

// All yields each dotted key and its value, a section before its keys. It does not look inside lists.
func (f File) All() iter.Seq2[string, *yaml.Node] {
	return func(yield func(string, *yaml.Node) bool) { walk(f.root, "", yield) }
}

func walk(node *yaml.Node, path string, yield func(string, *yaml.Node) bool) bool {
	for i := 0; node.Kind == yaml.MappingNode && i < len(node.Content); i += 2 {
		key, value := join(path, node.Content[i].Value), node.Content[i+1]
		if !yield(key, value) || !walk(value, key, yield) {
			return false
		}
	}
	return true
}

// Remove takes a key out of the section at a dotted path, if it is there.
func (f File) Remove(section, key string) {
	if node := f.Value(section); node != nil {
		remove(node, key)
	}
}

// parseYAML returns the one document in lines. An empty file is an empty mapping. An error that is no *Error is one of syntax.
func parseYAML(lines []string) (*yaml.Node, error) {
	var root *yaml.Node
	for decoder := yaml.NewDecoder(strings.NewReader(strings.Join(lines, "\n"))); ; {
		var document yaml.Node
		err := decoder.Decode(&document)
		switch {
		case errors.Is(err, io.EOF):
			return cmp.Or(root, &yaml.Node{Kind: yaml.MappingNode}), nil
		case err != nil:
			return nil, err
		case document.Content[0].Tag == "!!null":
		case root != nil:
			return nil, errorAt(&document, "a second YAML document starts here; remove the --- line")
		default:
			root = document.Content[0]
		}
	}
}
