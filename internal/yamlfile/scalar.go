package yamlfile

import (
	"reflect"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// yamlTags are those of YAML itself. The library would pass over any other.
var yamlTags = []string{"!!str", "!!int", "!!float", "!!bool", "!!null", "!!map", "!!seq", "!!binary", "!!timestamp"}

// checkTag quotes no tag that it does not know, since that may be a password which starts with "!".
func checkTag(node *yaml.Node, path string) error {
	fix := "YAML takes what starts with ! as a tag, and agentd has none; write the value itself, in quotes if it starts with !"
	switch {
	case node.Style&yaml.TaggedStyle == 0, slices.Contains(yamlTags, node.Tag):
		return nil
	case node.Tag == "!secret":
		fix = "!secret is Home Assistant's, and agentd reads no secrets.yaml; write the value itself, or give a password's file as password_file"
	case strings.HasPrefix(node.Tag, "!include"):
		fix = "!include is not supported; write the keys here, or in a file in agentd.yaml.d/"
	}
	return errorAt(node, "%s", strings.TrimPrefix(path+": "+fix, ": "))
}

var (
	hexColor = regexp.MustCompile(`^#[[:xdigit:]]{6}\b`)
	// valueAsComment matches a comment that is a number or one word, with no space after its #.
	valueAsComment = regexp.MustCompile(`^#(\d|[^\s#]+\s*(\s#|$))`)
)

func (c *checker) checkScalar(node *yaml.Node, t reflect.Type, path string) error {
	switch {
	case isBlank(node):
		return c.checkBlank(node, isSingle(t), path)
	case isNull(node):
		return nil
	case !isSingle(t):
		return c.wrongType(node, t, path)
	case t.Kind() != reflect.String:
		// Quotes around a number or a boolean cannot make it mean anything else.
		plain := yaml.Node{Kind: yaml.ScalarNode, Line: node.Line, Value: plainForm(node.Value, t, path)}
		if isNull(&plain) || plain.Decode(reflect.New(t).Interface()) != nil || plain.ShortTag() == "!!float" && reflect.Zero(t).CanInt() {
			return c.wrongType(node, t, path)
		}
		*node = plain
		return nil
	}
	var text string
	if node.Decode(&text) != nil {
		return c.wrongType(node, t, path)
	}
	comment := ""
	if node.Style == 0 {
		comment = strings.TrimPrefix(c.from(node), text)
	}
	text, err := c.Text(path, text, comment)
	if err != nil {
		return errorAt(node, "%s: %v", path, err)
	}
	node.SetString(text)
	return nil
}

// checkBlank refuses a value that was typed, and that YAML takes as nothing.
func (c *checker) checkBlank(node *yaml.Node, single bool, path string) error {
	switch rest := strings.TrimSpace(c.from(node)); {
	case hexColor.MatchString(rest):
		return errorAt(node, "%s: YAML takes # as the start of a comment; write the colour in quotes, as %q", path, hexColor.FindString(rest))
	case !single:
		return nil
	case valueAsComment.MatchString(rest) && slices.Contains(c.HashKeys, lastName(path)):
		return errorAt(node, "%s: YAML takes # as the start of a comment; put the value in quotes, or a space after # if it is a comment", path)
	case node.Anchor != "":
		return errorAt(node, "%s: YAML takes what starts with & as an anchor; put the value in quotes", path)
	}
	return nil
}

// split cuts a node's line where the node starts. The library counts columns in characters.
func (c *checker) split(node *yaml.Node) (before, from string) {
	line, column := c.line(node.Line), 1
	for i := range line {
		if column >= node.Column {
			return line[:i], line[i:]
		}
		column++
	}
	return line, ""
}

func (c *checker) from(node *yaml.Node) string {
	_, from := c.split(node)
	return from
}

func (c *checker) startsItsLine(node *yaml.Node) bool {
	before, _ := c.split(node)
	return strings.TrimSpace(before) == ""
}

// line is "" past the end, which the library can reach since it also ends lines at Unicode's separators.
func (c *checker) line(number int) string {
	if number < 1 || number > len(c.lines) {
		return ""
	}
	return c.lines[number-1]
}

var firstWord = regexp.MustCompile(`^\s*(\w+)([\s:=]|$)`)

func startsWithOneOf(line string, keys []string) bool {
	match := firstWord.FindStringSubmatch(line)
	return match != nil && slices.Contains(keys, strings.ToLower(match[1]))
}

// startsWithKey reports whether a value is really a key and a value, with a slip at their colon.
func (c *checker) startsWithKey(node *yaml.Node, keys []string) bool {
	return c.startsItsLine(node) && startsWithOneOf(node.Value, keys)
}

// checkNextLine refuses a value that has run on into the line of another key, which YAML allows.
func (c *checker) checkNextLine(value *yaml.Node, keys []string) error {
	rest, _, _ := strings.Cut(c.from(value), " #")
	more, runsOn := strings.CutPrefix(value.Value, strings.TrimLeft(strings.TrimSpace(rest), `"'`))
	switch {
	case value.Kind != yaml.ScalarNode || !runsOn || c.startsItsLine(value) || strings.Contains(c.from(value), value.Value):
	case value.Style == 0 && startsWithOneOf(more, keys):
		next := c.nextContent(value.Line)
		return &Error{Line: next, Message: "this line runs on from the one above; line the two up, and write it as `key: value`"}
	case value.Style&(yaml.DoubleQuotedStyle|yaml.SingleQuotedStyle) != 0 && strings.Contains(more, ":"):
		return errorAt(value, "this value runs on into the lines below; close its quote")
	}
	return nil
}
