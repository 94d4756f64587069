package yamlfile

import (
	"errors"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"agentd/internal/setting"
)

// offTag marks an optional section that a file switches off.
const offTag = "!off"

// Decode lays each file over those before it, key by key, and the result over what is in value.
// A list is replaced whole, a key with nothing after it changes nothing, and null takes back what earlier files set.
func Decode[T any](value *T, files ...File) error {
	merged := &yaml.Node{Kind: yaml.MappingNode}
	for _, file := range files {
		merged = merge(merged, file.root)
	}
	return merged.Decode(value)
}

// merge changes neither node, since errors are still traced to their files. Earlier is nil if no file has set it.
func merge(earlier, later *yaml.Node) *yaml.Node {
	if later.Kind != yaml.MappingNode {
		return later
	}
	merged := &yaml.Node{Kind: yaml.MappingNode}
	if earlier != nil {
		merged.Content = slices.Clone(earlier.Content)
	}
	for pair := range slices.Chunk(later.Content, 2) {
		key, value := pair[0], pair[1]
		_, old := child(merged, key.Value)
		if old != nil && isBlank(value) {
			continue
		}
		remove(merged, key.Value)
		if value.Tag != offTag && (old == nil || !isNull(value)) {
			merged.Content = append(merged.Content, key, merge(old, value))
		}
	}
	return merged
}

func remove(section *yaml.Node, name string) {
	if key, _ := child(section, name); key != nil {
		i := slices.Index(section.Content, key)
		section.Content = slices.Delete(section.Content, i, i+2)
	}
}

func isNull(node *yaml.Node) bool { return node.ShortTag() == "!!null" }

func isBlank(node *yaml.Node) bool { return isNull(node) && node.Value == "" }

func isOff(node *yaml.Node) bool { return node.Kind == yaml.ScalarNode && setting.IsOff(node.Value) }

// Line is where a file sets a dotted key, or replaces a section around it. It is zero if the file leaves the key alone.
func (f File) Line(path string) int {
	if line, missing := f.nearest(path); missing == 0 {
		return line
	}
	return 0
}

// nearest is the line of a dotted key, or else of the nearest section around it, and how many of the key's names are missing there.
func (f File) nearest(path string) (line, missing int) {
	line, node := f.root.Line, f.root
	names := strings.Split(path, ".")
	for i, name := range names {
		key, value := child(node, name)
		switch {
		case key == nil:
			return line, len(names) - i
		case isBlank(value):
			return key.Line, len(names) - i
		case value.Kind == yaml.ScalarNode:
			return key.Line, 0
		}
		line, node = key.Line, value
	}
	return line, 0
}

// Locate turns an error into an *Error. That of a setting gets the last of the files that come nearest to its key, and its line there.
func Locate(err error, files ...File) error {
	if err == nil {
		return nil
	}
	bad, ok := errors.AsType[*setting.Error](err)
	if !ok {
		return &Error{File: files[0].Name, Message: err.Error()}
	}
	found, fewest := &Error{Message: bad.Error()}, len(bad.Key)+1
	for _, file := range files {
		if line, missing := file.nearest(bad.Key); missing <= fewest {
			found.File, found.Line, fewest = file.Name, line, missing
		}
	}
	return found
}
