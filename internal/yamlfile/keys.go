package yamlfile

import (
	"cmp"
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"agentd/internal/setting"
)

// Keys lists the keys of a section, and the type of each one's value.
func Keys(section reflect.Type) (names []string, types []reflect.Type) {
	for _, field := range reflect.VisibleFields(section) {
		if name, _, _ := strings.Cut(field.Tag.Get("yaml"), ","); name != "" && name != "-" {
			names = append(names, name)
			types = append(types, field.Type)
		}
	}
	return names, types
}

// Hints say what people write in place of a file's own keys and values.
type Hints struct {
	Keys []KeyHint
	// OffKeys are the keys that switch their section off, so that "mqtt: off" can stand for "mqtt: {broker: off}".
	OffKeys []string
	// HashKeys are the keys whose value may well begin with #. After any other key, # starts a comment.
	HashKeys []string
	// Text returns what a text value of the dotted key stands for, or refuses it. Comment is what follows it on its line.
	Text func(path, value, comment string) (string, error)
}

// KeyHint applies in every section that has Key.
type KeyHint struct {
	Key string
	// Alias is read as Key. Mistaken keys are refused in favour of it.
	Alias    string
	Mistaken []string
	// Advice, if any, is given for a mistaken key, and for a value of the wrong type.
	Advice string
}

// hint finds the first hint that matches, among those for a section's keys.
func (h Hints) hint(keys []string, matches func(KeyHint) bool) (KeyHint, bool) {
	for _, hint := range h.Keys {
		if slices.Contains(keys, hint.Key) && matches(hint) {
			return hint, true
		}
	}
	return KeyHint{}, false
}

// keyName is the key that a typed one stands for: "Topic-Prefix" is topic_prefix.
func (h Hints) keyName(typed string, keys []string) string {
	name := strings.NewReplacer("-", "_", " ", "_").Replace(strings.ToLower(typed))
	if hint, ok := h.hint(keys, func(hint KeyHint) bool { return hint.Alias != "" && hint.Alias == name }); ok {
		return hint.Key
	}
	if slices.Contains(keys, name) {
		return name
	}
	return strings.ToLower(typed)
}

// plainKey matches a key that is safe to quote. Any other may have run together with its value, as in "password:hunter2".
var plainKey = regexp.MustCompile(`^([a-z][a-z_-]{0,23}|i2[cs]|color2)$`)

// unknownKey says what to write instead of a key that the section at path does not have.
func (c *checker) unknownKey(key *yaml.Node, path string, keys []string) error {
	typed := key.Value
	switch {
	case typed == "<<":
		return errorAt(key, "<< is not supported; write the keys out, or give the whole section as an alias")
	case strings.Contains(typed, ".") && plainKey.MatchString(strings.ReplaceAll(typed, ".", "")):
		return errorAt(key, "a key cannot have dots; put each of its names on a line of its own, indented under the one before")
	case !plainKey.MatchString(typed):
		return errorAt(key, "this is not a key; %s", c.fixOf(key.Line, "use one of "+strings.Join(keys, ", ")))
	}
	fix := "use one of " + strings.Join(keys, ", ")
	if hint, ok := c.hint(keys, func(hint KeyHint) bool { return slices.Contains(hint.Mistaken, typed) }); ok {
		fix = cmp.Or(hint.Advice, fmt.Sprintf("did you mean %q?", hint.Key))
	} else if homes := nearest(sectionsWith(typed, c.top, ""), path); slices.Contains(homes, "") {
		fix = "it belongs at the start of its line, with no indentation"
	} else if len(homes) > 0 {
		fix = "it belongs under " + strings.Join(homes[:min(len(homes), 3)], " or ") + ": check its indentation, and that its section's line has no #"
	} else if name := setting.Closest(typed, keys); name != "" {
		fix = fmt.Sprintf("did you mean %q?", name)
	}
	return errorAt(key, "unknown key %q; %s", join(path, typed), fix)
}

// checkBesideSection refuses a key that lines up with the empty section above it, to which it belongs.
// Either line may have moved. It is the section's if that is further in than its depth calls for.
func checkBesideSection(above []*yaml.Node, key *yaml.Node, t reflect.Type, path string) error {
	if len(above) == 0 || !isBlank(above[len(above)-1]) {
		return nil
	}
	section := above[len(above)-2]
	sectionPath := join(path, section.Value)
	switch {
	case !slices.Contains(sectionsWith(key.Value, t, path), sectionPath):
		return nil
	case section.Column-1 > indentStep*strings.Count(sectionPath, "."):
		return errorAt(section, "%s lines up with its own key on line %d; indent this line less, or its keys more", sectionPath, key.Line)
	}
	return errorAt(key, "unknown key %q; it belongs under %s: indent it further than line %d", join(path, key.Value), sectionPath, section.Line)
}

// sectionsWith lists the dotted paths of the sections that have a key.
func sectionsWith(key string, t reflect.Type, path string) (found []string) {
	if t = indirect(t); t.Kind() != reflect.Struct {
		return nil
	}
	names, types := Keys(t)
	for i, name := range names {
		if name == key {
			found = append(found, path)
		}
		found = append(found, sectionsWith(key, types[i], join(path, name))...)
	}
	return found
}

// nearest keeps the sections that lie inside the one at path, or else those around it, if there are any.
func nearest(sections []string, path string) []string {
	inside := slices.DeleteFunc(slices.Clone(sections), func(section string) bool { return !strings.HasPrefix(section, path) })
	around := slices.DeleteFunc(slices.Clone(sections), func(section string) bool { return !strings.HasPrefix(path, section) })
	switch {
	case len(inside) > 0:
		return inside
	case len(around) > 0:
		return around
	}
	return sections
}

func join(path, key string) string { return strings.TrimPrefix(path+"."+key, ".") }

func lastName(path string) string { return path[strings.LastIndex(path, ".")+1:] }

func indirect(t reflect.Type) reflect.Type {
	if t.Kind() == reflect.Pointer {
		return t.Elem()
	}
	return t
}
