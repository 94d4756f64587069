package protocol

import (
	"iter"
	"strings"

	"github.com/tidwall/gjson"
)

// split gives each member of an object, or each item of a list with no key. The JSON must be valid.
// gjson would step through a long string byte by byte, and again at each depth. This finds its end with IndexByte.
func split(container string) iter.Seq2[string, gjson.Result] {
	return func(yield func(string, gjson.Result) bool) {
		for rest := skipSeparators(container[1:]); rest[0] != '}' && rest[0] != ']'; {
			var key, value gjson.Result
			if container[0] == '{' {
				key, rest = nextValue(rest)
			}
			if value, rest = nextValue(rest); !yield(key.Str, value) {
				return
			}
		}
	}
}

func nextValue(text string) (value gjson.Result, rest string) {
	raw := text[:valueLength(text)]
	if raw[0] == '"' && strings.IndexByte(raw, '\\') < 0 {
		value = gjson.Result{Type: gjson.String, Raw: raw, Str: raw[1 : len(raw)-1]}
	} else {
		value = gjson.Parse(raw)
	}
	return value, skipSeparators(text[len(raw):])
}

func skipSeparators(text string) string {
	for text[0] <= ' ' || text[0] == ',' || text[0] == ':' {
		text = text[1:]
	}
	return text
}

func valueLength(text string) int {
	if text[0] != '"' && text[0] != '{' && text[0] != '[' {
		return strings.IndexAny(text, ",}] \t\r\n")
	}
	for i, depth := 0, 0; ; i++ {
		switch text[i] {
		case '"':
			i = closingQuote(text, i)
		case '{', '[':
			depth++
		case '}', ']':
			depth--
		}
		if depth == 0 {
			return i + 1
		}
	}
}

func closingQuote(text string, at int) int {
	for {
		at += 1 + strings.IndexByte(text[at+1:], '"')
		before := at
		for text[before-1] == '\\' {
			before--
		}
		if (at-before)%2 == 0 {
			return at
		}
	}
}
