package yamlfile

import (
	"cmp"
	"encoding"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"
)

func errorAt(node *yaml.Node, format string, args ...any) error {
	return &Error{Line: node.Line, Message: fmt.Sprintf(format, args...)}
}

// check refuses what in node does not fit the type, and puts its keys in lower case.
// The YAML library refuses the same things, but in the terms of Go's types, and with no fix.
func check(node *yaml.Node, t reflect.Type, path string) error {
	if node.Kind == yaml.AliasNode {
		node = node.Alias
	}
	optional := t.Kind() == reflect.Pointer
	for t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	switch {
	case optional && t.Kind() == reflect.Struct && !parsesItself(t) && isOff(node):
		node.Tag = offTag
		return nil
	case node.Kind == yaml.MappingNode && t.Kind() == reflect.Struct:
		return checkSection(node, t, path)
	case node.Kind == yaml.MappingNode && t.Kind() == reflect.Map:
		return checkMap(node, t, path)
	case node.Kind == yaml.SequenceNode && t.Kind() == reflect.Slice:
		for _, item := range node.Content {
			if err := check(item, t.Elem(), path); err != nil {
				return err
			}
		}
		return nil
	}
	if node.Kind == yaml.ScalarNode && t.Kind() <= reflect.Float64 && node.Value != "" {
		// Quotes around a number or a boolean cannot make it mean anything else.
		node.Style, node.Tag = 0, ""
	}
	err := node.Decode(reflect.New(t).Interface())
	switch {
	case err != nil && node.Kind == yaml.ScalarNode && parsesItself(t):
		return errorAt(node, "%s: %v", path, err)
	case err != nil, node.ShortTag() == "!!float" && reflect.Zero(t).CanInt():
		return errorAt(node, "%s: want %s, got %s", path, describeType(t), describeNode(node))
	}
	return nil
}

func checkSection(node *yaml.Node, t reflect.Type, path string) error {
	names, types := Keys(t)
	for i := 0; i < len(node.Content); i += 2 {
		key, value := node.Content[i], node.Content[i+1]
		key.Value = strings.ToLower(key.Value)
		keyPath := strings.TrimPrefix(path+"."+key.Value, ".")
		if err := checkUnique(node, key, keyPath); err != nil {
			return err
		}
		known := slices.Index(names, key.Value)
		if known < 0 {
			return errorAt(key, "unknown key %q; %s", keyPath, suggest(key.Value, names))
		}
		if err := check(value, types[known], keyPath); err != nil {
			return err
		}
		node.Content[i+1] = spelledOut(value, types[known])
	}
	return nil
}

// spelledOut turns the one word that stands for a section, as in "theme: calm", into the section's first key, so that it can be merged.
func spelledOut(node *yaml.Node, t reflect.Type) *yaml.Node {
	if value := cmp.Or(node.Alias, node); value.Kind != yaml.ScalarNode || isNull(value) || t.Kind() != reflect.Struct {
		return node
	}
	names, _ := Keys(t)
	if len(names) == 0 {
		return node
	}
	key := &yaml.Node{Kind: yaml.ScalarNode, Value: names[0], Line: node.Line}
	return &yaml.Node{Kind: yaml.MappingNode, Line: node.Line, Content: []*yaml.Node{key, node}}
}

// checkMap checks a section whose keys are the user's own names, and so keep their case.
func checkMap(node *yaml.Node, t reflect.Type, path string) error {
	for i := 0; i < len(node.Content); i += 2 {
		key, value := node.Content[i], node.Content[i+1]
		keyPath := path + "." + key.Value
		if err := cmp.Or(check(key, t.Key(), path), checkUnique(node, key, keyPath), check(value, t.Elem(), keyPath)); err != nil {
			return err
		}
	}
	return nil
}

func checkUnique(section, key *yaml.Node, path string) error {
	if first, _ := child(section, key.Value); first != key {
		return errorAt(key, "%s is already set on line %d; keep one of them", path, first.Line)
	}
	return nil
}

// child finds a key of a mapping, and its value.
func child(node *yaml.Node, name string) (key, value *yaml.Node) {
	for i := 0; node.Kind == yaml.MappingNode && i < len(node.Content); i += 2 {
		if node.Content[i].Value == name {
			return node.Content[i], cmp.Or(node.Content[i+1].Alias, node.Content[i+1])
		}
	}
	return nil, nil
}

func parsesItself(t reflect.Type) bool {
	pointer := reflect.PointerTo(t)
	return pointer.Implements(reflect.TypeFor[encoding.TextUnmarshaler]()) || pointer.Implements(reflect.TypeFor[yaml.Unmarshaler]())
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
	case parsesItself(t), t.Kind() == reflect.String:
		return "a single value"
	case t.Kind() == reflect.Bool:
		return "true or false"
	case t.Kind() == reflect.Map:
		return "a section"
	case t.Kind() == reflect.Slice:
		return "a list, as in [a, b]"
	case reflect.Zero(t).CanFloat():
		return "a number"
	}
	return "a whole number"
}

func describeNode(node *yaml.Node) string {
	switch node.Kind {
	case yaml.MappingNode:
		return "a section"
	case yaml.SequenceNode:
		return "a list"
	}
	// A URL in the wrong place may hold a password.
	if strings.Contains(node.Value, "://") {
		return "a URL"
	}
	return fmt.Sprintf("%.40q", node.Value)
}
