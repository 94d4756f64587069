// Package yamledit sets and removes keys in the text of a YAML file, and leaves every other line as it was.
// A YAML library cannot: it drops blank lines and moves comments.
//
// A key is a dotted path in lower case, such as "sources.lva.url". It matches the file's keys in any letter case.
package yamledit

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// Values lists every key that has a value.
func Values(text []byte) (map[string]string, error) {
	doc, err := parse(text)
	if err != nil {
		return nil, err
	}
	values := map[string]string{}
	collect(doc.root, "", values)
	return values, nil
}

func collect(node *yaml.Node, path string, values map[string]string) {
	switch {
	case node.Kind == yaml.AliasNode:
		collect(node.Alias, path, values)
	case node.Kind == yaml.MappingNode:
		for pair := range slices.Chunk(node.Content, 2) {
			collect(pair[1], strings.TrimPrefix(path+"."+strings.ToLower(pair[0].Value), "."), values)
		}
	case node.Tag != "!!null":
		values[path] = node.Value
	}
}

// Set gives a key a value. Where the file has the key as a comment, that line is the one that it uses.
func Set(text []byte, key, value string) ([]byte, error) {
	node := &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: value}
	edited, err := edit(text, key, node, true)
	if err != nil {
		// A commented section may stand where, once it is real, it would take in another section's keys.
		edited, err = edit(text, key, node, false)
	}
	return edited, err
}

// Unset turns a key into a comment, and with it any inner section that it leaves empty.
func Unset(text []byte, key string) ([]byte, error) { return edit(text, key, nil, false) }

// edit makes one change, and proves by reading the result that it made no other. A nil value removes the key.
func edit(text []byte, key string, value *yaml.Node, uncomment bool) ([]byte, error) {
	want, err := Values(text)
	if err != nil {
		return nil, err
	}
	old, had := want[key]
	if value == nil && !had || value != nil && had && old == value.Value {
		return text, nil
	}
	if delete(want, key); value != nil {
		want[key] = value.Value
	}
	edited := text
	path := strings.Split(key, ".")
	for range len(path) + 1 {
		doc, err := parse(edited)
		if err != nil {
			break
		}
		done := doc.step(path, value, uncomment)
		if edited = doc.bytes(); done {
			break
		}
	}
	if got, err := Values(edited); err != nil || !maps.Equal(got, want) {
		return nil, fmt.Errorf("%s cannot be changed without changing other keys; write its section with one key a line, and no anchors", key)
	}
	return edited, nil
}

// step makes the change, or else adds the first section that is missing on the way to it.
func (d *document) step(path []string, value *yaml.Node, uncomment bool) (done bool) {
	if d.root.Style == yaml.FlowStyle {
		d.unfold()
		return false
	}
	var trail []entry
	parent := entry{value: d.root}
	for depth, name := range path {
		last := depth == len(path)-1
		found, ok := parent.child(name)
		switch {
		case !ok:
			line := d.add(parent, name, uncomment)
			if last {
				d.setValue(line, render(value))
			} else {
				d.setValue(line, "")
			}
			return last
		case last && value == nil:
			// The top-level sections stay, as the shipped file has them empty too.
			for len(trail) > 1 && len(trail[len(trail)-1].value.Content) == 2 {
				found, trail = trail[len(trail)-1], trail[:len(trail)-1]
			}
			d.commentOut(found)
			return true
		case last:
			d.replace(found, value)
			return true
		case !found.isBlock():
			flow := changed(found.value, path[depth+1:], value)
			if len(flow.Content) == 0 && depth > 0 {
				d.commentOut(found)
			} else {
				d.replace(found, flow)
			}
			return true
		}
		parent, trail = found, append(trail, found)
	}
	return true
}

// changed is a copy of a section in flow style, with the change made.
func changed(section *yaml.Node, path []string, value *yaml.Node) *yaml.Node {
	if len(path) == 0 {
		return value
	}
	flow := plainCopy(section)
	if flow.Kind != yaml.MappingNode {
		flow = &yaml.Node{Kind: yaml.MappingNode, Style: yaml.FlowStyle}
	}
	found, ok := entry{value: flow}.child(path[0])
	if !ok {
		found = entry{&yaml.Node{Kind: yaml.ScalarNode, Value: path[0]}, &yaml.Node{}}
		flow.Content = append(flow.Content, found.key, found.value)
	}
	at := slices.Index(flow.Content, found.key)
	inner := changed(found.value, path[1:], value)
	if flow.Content[at+1] = inner; inner == nil || inner.Kind == yaml.MappingNode && len(inner.Content) == 0 {
		flow.Content = slices.Delete(flow.Content, at, at+2)
	}
	return flow
}

// plainCopy leaves out comments and aliases, so that the copy fits on one line.
func plainCopy(node *yaml.Node) *yaml.Node {
	if node.Kind == yaml.AliasNode {
		node = node.Alias
	}
	plain := &yaml.Node{Kind: node.Kind, Style: node.Style, Tag: node.Tag, Value: node.Value}
	if node.Kind == yaml.MappingNode {
		plain.Style = yaml.FlowStyle
	} else if node.Tag == "!!null" {
		plain.Value = "null"
	}
	for _, child := range node.Content {
		plain.Content = append(plain.Content, plainCopy(child))
	}
	return plain
}

// render writes a value on one line.
func render(node *yaml.Node) string {
	if strings.ContainsAny(node.Value, lineBreaks) {
		node.Style = yaml.DoubleQuotedStyle
	}
	text, _ := yaml.Marshal(node) // a failure shows when the edit is read back
	return strings.TrimSuffix(string(text), "\n")
}
