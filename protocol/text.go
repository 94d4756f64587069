package protocol

import (
	"regexp"
	"strings"
	"unicode"
)

// The longest outside texts that are republished, in bytes.
const (
	maxWords = 4 << 10
	maxError = 512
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

// Words reads what somebody said, and gives it only if transcripts are on.
func (o Object) Words(key string, transcripts bool) string {
	if text := o.String(key); transcripts {
		return Clip(text, maxWords)
	}
	return ""
}

// ErrorText makes a vendor's error message fit to publish. Services quote the key or the signed URL that they
// refused, so it takes out each URL's query and each long run of letters and digits.
func ErrorText(text string) string {
	// Cutting last keeps half a key from passing as a short word.
	return Clip(secrets.ReplaceAllStringFunc(text[:min(len(text), 2*maxError)], func(found string) string {
		if strings.ContainsAny(found, "?0123456789") {
			return "[redacted]"
		}
		return found
	}), maxError)
}

var secrets = regexp.MustCompile(`\?[\w.%-]+=[^\s"']*|[\w+=-]{20,}`)

// PlainID is the id if it is only a name, and "" if it could be a sound's text or its signed URL.
func PlainID(id string) string {
	if len(id) > 64 || strings.ContainsFunc(id, func(r rune) bool { return r <= ' ' || r > '~' || r == '/' || r == '?' }) {
		return ""
	}
	return id
}
