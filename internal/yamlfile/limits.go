package yamlfile

import (
	"fmt"
	"strings"

	"go.yaml.in/yaml/v3"
)

const (
	// MaxSize is the most that a file may hold, in bytes.
	MaxSize = 256 << 10
	// MaxNodes is the most keys and values that a file may hold. Each takes about 200 bytes of memory.
	MaxNodes = 20_000
	// maxKeys bounds one section, whose keys are each compared with all the others.
	maxKeys  = 256
	maxDepth = 16
)

// checkMarks refuses a file before the library builds all of its nodes, which takes up to 300 times the file's size.
// Each key or value needs one of these marks. Those in comments count too, and no real file comes near the limit.
func checkMarks(lines []string) error {
	marks := 0
	for i, line := range lines {
		for _, mark := range []string{",", ":", "[", "{", "?", "- ", "-\t"} {
			marks += strings.Count(line+" ", mark)
		}
		if marks > MaxNodes {
			return tooManyNodes(i + 1)
		}
	}
	return nil
}

func tooManyNodes(line int) error {
	return &Error{Line: line, Message: fmt.Sprintf("too many keys and values: the limit is %d, with each alias written out", MaxNodes)}
}

// expand replaces each alias by a copy of what it stands for, within the limits. Nothing after it has to know of aliases.
func (c *checker) expand(node *yaml.Node, depth int) (_ *yaml.Node, err error) {
	own := *node
	if node.Alias != nil {
		own = *node.Alias
	}
	switch c.file.Nodes++; {
	case c.file.Nodes > MaxNodes:
		return nil, tooManyNodes(node.Line)
	case depth > maxDepth:
		return nil, errorAt(node, "nested too deeply, or an alias holds itself: the limit is %d levels", maxDepth)
	case own.Kind == yaml.MappingNode && len(own.Content) > 2*maxKeys:
		return nil, errorAt(own.Content[2*maxKeys], "too many keys in one section: the limit is %d", maxKeys)
	}
	children := own.Content
	own.Content = make([]*yaml.Node, len(children))
	for i, child := range children {
		if own.Content[i], err = c.expand(child, depth+1); err != nil {
			return nil, err
		}
	}
	return &own, nil
}
