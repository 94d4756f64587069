package yamlfile

import (
	"cmp"
	"encoding"
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"
)

func errorAt(node *yaml.Node, format string, args ...any) error {
	return &Error{Line: node.Line, Message: fmt.Sprintf(format, args...)}
}

// checker refuses what in a file does not fit a type.
// The YAML library refuses some of the same things, but in the terms of Go's types, with no fix, and at any cost in memory.
type checker struct {
	Hints
	top   reflect.Type
	lines []string
	file  File
}

func (c *checker) checkText() error {
	if err := checkMarks(c.lines); err != nil {
		return err
	}
	root, err := parseYAML(c.lines)
	if isSyntax(err) {
		return c.findSlip(err)
	} else if err != nil {
		return err
	}
	return c.checkDocument(root)
}

func (c *checker) checkDocument(root *yaml.Node) (err error) {
	if root.Kind != yaml.MappingNode {
		return errorAt(root, "want keys and values, as in `key: value`")
	}
	if root, err = c.expand(root, 0); err != nil {
		return err
	}
	c.file.root = root
	return c.check(root, c.top, "")
}

// check also rewrites keys and values in the one form that the library reads as they were meant.
func (c *checker) check(node *yaml.Node, t reflect.Type, path string) error {
	if err := checkTag(node, path); err != nil {
		return err
	}
	optional := t.Kind() == reflect.Pointer
	t = indirect(t)
	switch {
	case optional && t.Kind() == reflect.Struct && !parsesItself(t) && isOff(node):
		node.Tag = offTag
		return nil
	case node.Kind == yaml.ScalarNode && t.Kind() == reflect.Struct && !isNull(node):
		return c.checkWord(node, t, path)
	case node.Kind == yaml.ScalarNode:
		return c.checkScalar(node, t, path)
	case node.Kind == yaml.MappingNode && t.Kind() == reflect.Struct:
		return c.checkSection(node, t, path)
	case node.Kind == yaml.MappingNode && t.Kind() == reflect.Map:
		return c.checkMap(node, t, path)
	case node.Kind == yaml.SequenceNode && t.Kind() == reflect.Slice:
		return c.checkList(node, t, path)
	}
	return c.wrongType(node, t, path)
}

func (c *checker) checkSection(node *yaml.Node, t reflect.Type, path string) error {
	names, types := Keys(t)
	for i := 0; i < len(node.Content); i += 2 {
		key, value := node.Content[i], node.Content[i+1]
		key.Value = c.keyName(key.Value, names)
		known := slices.Index(names, key.Value)
		if known < 0 {
			return cmp.Or(checkBesideSection(node.Content[:i], key, t, path), c.unknownKey(key, path, names))
		}
		keyPath := join(path, key.Value)
		if err := cmp.Or(checkTag(key, keyPath), checkUnique(node, key, keyPath), c.checkNextLine(value, names)); err != nil {
			return err
		}
		if isSingle(types[known]) && value.Kind == yaml.MappingNode && value.Line > key.Line && startsWithOneOf(c.line(value.Line), names) {
			return errorAt(value, "this line is indented under %s, which takes a single value; line the two up", keyPath)
		}
		if err := c.check(value, types[known], keyPath); err != nil {
			return err
		}
	}
	return nil
}

// checkWord turns the one word that stands for a section, as in "theme: calm", into the section's first key, so that it can be merged.
func (c *checker) checkWord(node *yaml.Node, t reflect.Type, path string) error {
	names, _ := Keys(t)
	if c.startsWithKey(node, names) || !parsesItself(t) && (!isOff(node) || !slices.Contains(c.OffKeys, names[0])) {
		return c.wrongType(node, t, path)
	}
	key, word := yaml.Node{Kind: yaml.ScalarNode, Value: names[0], Line: node.Line}, *node
	*node = yaml.Node{Kind: yaml.MappingNode, Line: node.Line, Content: []*yaml.Node{&key, &word}}
	return c.checkSection(node, t, path)
}

// checkMap checks a section whose keys are the user's own names, and so keep their case.
func (c *checker) checkMap(node *yaml.Node, t reflect.Type, path string) error {
	for pair := range slices.Chunk(node.Content, 2) {
		key, value := pair[0], pair[1]
		if key.Kind != yaml.ScalarNode || isNull(key) {
			return errorAt(key, "%s: want a name before the colon; put it in quotes", path)
		}
		keyPath := join(path, key.Value)
		if err := cmp.Or(checkTag(key, path), checkUnique(node, key, keyPath), c.check(value, t.Elem(), keyPath)); err != nil {
			return err
		}
	}
	return nil
}

func (c *checker) checkList(node *yaml.Node, t reflect.Type, path string) error {
	for _, item := range node.Content {
		if err := c.check(item, t.Elem(), path); err != nil {
			return err
		}
		if isNull(item) {
			return errorAt(item, "%s: this item is empty; give it a value, or remove it", path)
		}
	}
	return nil
}

// shortNumber matches the only values that an error quotes. Any other may be a password in the wrong place.
var shortNumber = regexp.MustCompile(`^-?\d{1,3}([.,]\d{1,2})?%?$`)

func (c *checker) wrongType(node *yaml.Node, t reflect.Type, path string) error {
	message := path + ": want " + describeType(t)
	switch {
	case node.Kind == yaml.MappingNode:
		message += ", got a section"
	case node.Kind == yaml.SequenceNode:
		message += ", got a list"
	case shortNumber.MatchString(node.Value):
		message += fmt.Sprintf(", got %q", node.Value)
	}
	hint, _ := c.hint([]string{lastName(path)}, func(hint KeyHint) bool { return hint.Advice != "" })
	if c.startsItsLine(node) && (node.Kind == yaml.ScalarNode || node.Kind == yaml.SequenceNode && hint.Advice == "") {
		hint.Advice = c.fixOf(node.Line, hint.Advice)
	}
	return errorAt(node, "%s", strings.TrimSuffix(message+"; "+hint.Advice, "; "))
}

func checkUnique(section, key *yaml.Node, path string) error {
	if first, _ := child(section, key.Value); first != key {
		return errorAt(key, "%s is already set on line %d; keep one of them", path, first.Line)
	}
	return nil
}

// child finds a key of a mapping, and its value. An item of a list is named by its number from 1, and is its own key.
func child(node *yaml.Node, name string) (key, value *yaml.Node) {
	if node.Kind == yaml.SequenceNode {
		if n, _ := strconv.Atoi(name); n >= 1 && n <= len(node.Content) {
			return node.Content[n-1], node.Content[n-1]
		}
	}
	for i := 0; node.Kind == yaml.MappingNode && i < len(node.Content); i += 2 {
		if node.Content[i].Value == name {
			return node.Content[i], node.Content[i+1]
		}
	}
	return nil, nil
}

func parsesItself(t reflect.Type) bool {
	return reflect.PointerTo(t).Implements(reflect.TypeFor[encoding.TextUnmarshaler]())
}

// isSingle reports whether a type takes one value, and no section or list.
func isSingle(t reflect.Type) bool {
	kind := indirect(t).Kind()
	return kind != reflect.Struct && kind != reflect.Map && kind != reflect.Slice
}

func describeType(t reflect.Type) string {
	var keys []string
	if t.Kind() == reflect.Struct {
		keys, _ = Keys(t)
	}
	switch {
	case t == reflect.TypeFor[time.Duration]():
		return "a time with its unit, such as 500ms or 30s"
	case len(keys) > 0:
		return "a section with the keys " + strings.Join(keys, ", ")
	case t.Kind() == reflect.String:
		return "a single value"
	case t.Kind() == reflect.Bool:
		return "true or false"
	case t.Kind() == reflect.Map:
		return "a section"
	case t.Kind() == reflect.Slice:
		return "a list, as in [a, b]"
	case reflect.Zero(t).CanFloat():
		return "a number, such as 0.5 or 50%"
	}
	return "a whole number"
}
