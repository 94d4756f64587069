package yamlfile

import (
	"errors"
	"fmt"
	"regexp"
	"sort"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"
)

// maxSearches bounds the steps back from where the library gave up to the quote or bracket that was left open.
const maxSearches = 6

// indentStep is the usual number of spaces for each level. It only decides which of two lines is blamed.
const indentStep = 2

func isSyntax(err error) bool {
	_, ours := errors.AsType[*Error](err)
	return err != nil && !ours
}

// findSlip places a syntax error. The library names the line on which the enclosing section starts, and may quote the file.
// The slip is on the line after the longest beginning of the file that is valid.
func (c *checker) findSlip(err error) error {
	line := len(c.lines)
	// Each search parses the file a dozen times, so a large file gets fewer.
	size := len(strings.Join(c.lines, "\n"))
	for range min(maxSearches, 1+MaxSize/(2*size)) {
		line = 1 + sort.Search(line-1, func(i int) bool {
			_, same := parseYAML(c.lines[:i+1])
			return isSyntax(same) && same.Error() == err.Error()
		})
		var root *yaml.Node
		previous := c.previousContent(line)
		if root, err = parseYAML(c.lines[:previous]); err == nil {
			// An earlier slip may have passed for valid YAML until now, as a key with no colon does.
			err = c.checkDocument(root)
		}
		if err == nil {
			break
		} else if !isSyntax(err) {
			return err
		}
		line = previous
	}
	fix := c.fixOf(line, "")
	if fix == "" {
		line, fix = c.misaligned(line)
	}
	return &Error{Line: line, Message: "not valid YAML; " + fix}
}

// slips are tried in order on a line that is known to be bad. They are compiled only then.
var slips = []struct{ pattern, fix string }{
	{`^ *\t`, "indent with spaces, not tabs"},
	{`^[^#]*[\x{a0}\x{2000}-\x{200b}\x{3000}\x{feff}\x{ff1a}]`, "a space or a colon here is not a plain one, as happens in text from a web page; type the line again"},
	{`[\x00-\x08\x0b-\x1f\x7f]`, "this line holds a control character; type it again"},
	{"^\\s*```", "remove the lines of ```, which came with the text from a web page"},
	{`^\s*(//|;)`, "start a comment with #"},
	{`^\s*\[\w+\]`, "write a section as `name:`, with its keys indented below"},
	{`^\s*\w+\s*=`, "write `key: value`, with a colon in place of ="},
	{`^\s*\w+:[^\s]`, "put a space after the colon"},
	{`^\s*\w+(\s+[^\s:]|\s*$|;)`, "put a colon after the key, as in `key: value`"},
	{`^[^#]*[\[{](.*[\s\[])?#[[:xdigit:]]{3}`, `YAML takes # as the start of a comment; write each colour in quotes, as "#00c0ff"`},
	{`^[^#"']*("[^"]*"[^"#]*)*"[^"]*$|^[^#"']*[\s\[]'[^']*$|^[^#"']*"[^"]*\s#\s`, "close the quote"},
	{`^[^#]*(\[[^\]]*$|\{[^}]*$)`, "close the bracket, and put a comma between its items"},
	{`^[^#]*\{.*: [^\s"',]+,[^\s:,}]+\s*[,}]`, "between braces a comma ends the value; put the value in quotes"},
	{`^[^#]*"[^"]*\\`, "a backslash is special between double quotes; use single quotes"},
	{"^[^#:]*:\\s+([-?]\\s|[*&!%@`|>,\\]}]|[^\\s#\\[{\"'][^#]*:(\\s|$)|(\"[^\"]*\"|'[^']*')\\s*[^\\s#])", "put the whole value in quotes, and each key on a line of its own"},
	{`^\s*- `, "remove the dash, or line it up with the other items of its list"},
}

// fixOf says what to change in a bad line, if its text shows that.
func (c *checker) fixOf(line int, otherwise string) string {
	if !utf8.ValidString(c.line(line)) {
		return "save the file as UTF-8"
	}
	for _, slip := range slips {
		if regexp.MustCompile(slip.pattern).MatchString(c.line(line)) {
			return slip.fix
		}
	}
	return otherwise
}

// misaligned chooses between a line and the first key of its section, which the library believes whatever its indentation.
func (c *checker) misaligned(line int) (int, string) {
	// The file's own keys are in a section that is one step left of the margin.
	parent, parentIndent := c.previousContent(line), -indentStep
	for parent > 0 && (c.indent(parent) >= c.indent(line) || !opensSection(c.line(parent))) {
		parent = c.previousContent(parent)
	}
	if parent > 0 {
		parentIndent = c.indent(parent)
	}
	first, aligned := c.nextContent(parent), 0
	for i := first; i < line; i = c.nextContent(i) {
		if c.indent(i) == c.indent(first) {
			aligned++
		}
	}
	switch {
	case c.indent(first) == c.indent(line):
		return line, "check this line's indentation, quotes, brackets and commas"
	case aligned == 1 && c.indent(line) == parentIndent+indentStep:
		line, first = first, line
	}
	return line, fmt.Sprintf("this line is indented by %d; line it up with the keys of its section, such as line %d, which is indented by %d",
		c.indent(line), first, c.indent(first))
}

func opensSection(line string) bool {
	code, _, _ := strings.Cut(line, " #")
	return strings.HasSuffix(strings.TrimSpace(code), ":")
}

func (c *checker) indent(line int) int {
	return len(c.line(line)) - len(strings.TrimLeft(c.line(line), " "))
}

func (c *checker) isContent(line int) bool {
	text := strings.TrimSpace(c.line(line))
	return text != "" && text[0] != '#' && text != "---"
}

// previousContent is the last line before this one that is no comment, or 0.
func (c *checker) previousContent(line int) int {
	for line--; line > 0 && !c.isContent(line); {
		line--
	}
	return line
}

func (c *checker) nextContent(line int) int {
	for line++; line <= len(c.lines) && !c.isContent(line); {
		line++
	}
	return line
}
