package protocol

import (
	"strings"
	"unicode"
)

// MaxText is the most of a transcript or of an error's text that is kept, in bytes.
const MaxText = 4 << 10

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

// Text reads free text, such as an error's.
func (o Object) Text(key string) string { return Clip(o.String(key), MaxText) }

// Words reads what somebody said, and gives it only if transcripts are on.
func (o Object) Words(key string, transcripts bool) string {
	if text := o.String(key); transcripts {
		return Clip(text, MaxText)
	}
	return ""
}

// Code reads an error's code as it is. PlainFault decides whether it may leave the device.
func (o Object) Code(key string) string { return Clip(o.ID(key), maxName) }
