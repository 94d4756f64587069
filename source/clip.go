package source

import (
	"strings"
	"unicode"
)

// Clip copies at most limit bytes of outside text, as valid UTF-8 with spaces for control characters.
// Being a copy, it lets the line that it came from be freed.
func Clip(text string, limit int) string {
	text = strings.ToValidUTF8(text[:min(len(text), limit)], "")
	return strings.Clone(strings.Map(func(r rune) rune {
		if unicode.IsControl(r) {
			return ' '
		}
		return r
	}, text))
}
