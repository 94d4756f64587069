package yamledit

import (
	"bytes"
	"cmp"
	"math"
	"slices"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const (
	byteOrderMark = "\ufeff"
	// lineBreaks are what the YAML library counts lines by.
	lineBreaks = "\r\n\u0085\u2028\u2029"
)

// document is a file's lines, each with its own ending, and what the YAML library found in them.
type document struct {
	mark    string
	newline string
	lines   []string
	root    *yaml.Node
}

// entry is a key and its value. The root has no key.
type entry struct{ key, value *yaml.Node }

func parse(text []byte) (*document, error) {
	decoded, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), text)
	if err != nil {
		return nil, err
	}
	var file yaml.Node
	if err := yaml.Unmarshal(decoded, &file); err != nil {
		return nil, err
	}
	d := &document{newline: "\n", lines: splitLines(string(decoded)), root: &yaml.Node{Kind: yaml.MappingNode}}
	if len(file.Content) > 0 && file.Content[0].Kind == yaml.MappingNode {
		d.root = file.Content[0]
	}
	if bytes.HasPrefix(text, []byte(byteOrderMark)) {
		d.mark = byteOrderMark
	}
	if len(d.lines) > 0 {
		d.newline = cmp.Or(ending(d.lines[0]), "\n")
	}
	return d, nil
}

func splitLines(text string) (lines []string) {
	for text != "" {
		end := len(text)
		if at := strings.IndexAny(text, lineBreaks); at >= 0 {
			_, size := utf8.DecodeRuneInString(text[at:])
			if end = at + size; strings.HasPrefix(text[at:], "\r\n") {
				end++
			}
		}
		lines, text = append(lines, text[:end]), text[end:]
	}
	return lines
}

func ending(line string) string { return line[len(strings.TrimRight(line, lineBreaks)):] }

func (d *document) bytes() []byte { return []byte(d.mark + strings.Join(d.lines, "")) }

func (e entry) child(name string) (entry, bool) {
	for pair := range slices.Chunk(e.value.Content, 2) {
		if strings.EqualFold(pair[0].Value, name) {
			return entry{pair[0], pair[1]}, true
		}
	}
	return entry{}, false
}

// isBlock reports whether keys can be added on lines of their own.
func (e entry) isBlock() bool {
	return e.value.Kind == yaml.MappingNode && e.value.Style != yaml.FlowStyle || e.value.Tag == "!!null" && e.value.Value == ""
}

// span gives an entry's lines: its text is in [first, end), and the comments that follow it in [end, next).
func (d *document) span(e entry) (first, end, next int) {
	next = len(d.lines)
	if e.key != nil {
		first = e.key.Line - 1
		next = min(next, nextKey(d.root, e.key))
	}
	for end = next; end > first && !isContent(d.lines[end-1]); {
		end--
	}
	return first, end, next
}

// nextKey is the index of the first line after the key that starts another entry, not counting those inside it.
func nextKey(section, key *yaml.Node) int {
	next := math.MaxInt
	for pair := range slices.Chunk(section.Content, 2) {
		if pair[0].Line > key.Line {
			return min(next, pair[0].Line-1)
		}
		if pair[0] != key {
			next = min(next, nextKey(pair[1], key))
		}
	}
	return next
}

func isContent(line string) bool {
	text := strings.TrimSpace(line)
	return text != "" && text[0] != '#' && !strings.HasPrefix(line, "---") && !strings.HasPrefix(line, "...")
}

// add gives a section a line for a new key, and returns its index.
func (d *document) add(section entry, name string, uncomment bool) int {
	indent := 0
	if len(section.value.Content) > 0 {
		indent = section.value.Content[0].Column - 1
	} else if section.key != nil {
		indent = section.key.Column + 1
	}
	start := strings.Repeat(" ", indent) + name + ":"
	first, end, next := d.span(section)
	for i := first; uncomment && i < next; i++ {
		if line := strings.Replace(d.lines[i], "# ", "", 1); !isContent(d.lines[i]) && strings.HasPrefix(line, start) {
			if _, isSetting := commentOf(line); isSetting {
				d.lines[i] = alignComment(line, d.lines[i])
				return i
			}
		}
	}
	if section.key == nil && end == 0 {
		end = next
	}
	d.insert(end, start)
	return end
}

func (d *document) insert(at int, line string) {
	if at > 0 && ending(d.lines[at-1]) == "" {
		d.lines[at-1] += d.newline
	}
	d.lines = slices.Insert(d.lines, at, line+d.newline)
}

// replace changes an entry's value. One that took several lines stays as a comment, since those may hold comments too.
func (d *document) replace(e entry, value *yaml.Node) {
	first, end, _ := d.span(e)
	if end > first+1 {
		d.commentOut(e)
		d.insert(first, strings.Repeat(" ", e.key.Column-1)+e.key.Value+":")
	}
	d.setValue(first, render(value))
}

func (d *document) commentOut(e entry) {
	first, end, _ := d.span(e)
	for i, line := range d.lines[first:end] {
		if isContent(line) {
			at := min(e.key.Column-1, len(line)-len(strings.TrimLeft(line, " ")))
			d.lines[first+i] = alignComment(line[:at]+"# "+line[at:], line)
		}
	}
}

// unfold rewrites a file that is one flow mapping, as JSON is, with a line for each top-level key.
func (d *document) unfold() {
	first, end, _ := d.span(entry{d.root, d.root})
	d.commentOut(entry{d.root, d.root})
	for pair := range slices.Chunk(d.root.Content, 2) {
		d.insert(max(first, end), pair[0].Value+": "+render(plainCopy(pair[1])))
		end++
	}
}

// setValue changes the value on a line, and keeps its key and its comment.
func (d *document) setValue(index int, value string) {
	line := d.lines[index]
	key, _, _ := strings.Cut(line, ":")
	comment, _ := commentOf(line)
	d.lines[index] = join(strings.TrimRight(key+": "+value, " "), comment, line)
}

// commentOf finds the comment at the end of a line of `key: value`. The library tells it from a # inside quotes.
func commentOf(line string) (comment string, isSetting bool) {
	var file yaml.Node
	if yaml.Unmarshal([]byte(line), &file) != nil || len(file.Content) == 0 || file.Content[0].Kind != yaml.MappingNode {
		return "", false
	}
	pair := file.Content[0].Content
	return cmp.Or(pair[1].LineComment, pair[0].LineComment), true
}

// alignComment puts the comment at the end of a line back in the column that it had in the old line.
func alignComment(line, old string) string {
	comment, _ := commentOf(line)
	if comment == "" {
		comment, _ = commentOf(old)
	}
	at := strings.LastIndex(line, comment)
	if comment == "" || at < 0 {
		return line
	}
	return join(strings.TrimRight(line[:at], " \t"), comment, old)
}

// join makes a line with the comment in the same column as in the old line, and the same ending.
func join(text, comment, old string) string {
	if comment != "" {
		text += strings.Repeat(" ", max(1, strings.LastIndex(old, comment)-len(text))) + comment
	}
	return text + ending(old)
}
