// Package color reads a colour as people write it.
package color

import (
	"cmp"
	"encoding/hex"
	"strings"
)

// Names lists the names that Parse knows, for error messages.
const Names = "red, orange, yellow, green, cyan, blue, purple, magenta, white, black"

var named = map[string]string{
	"red": "ff0000", "orange": "ff9800", "yellow": "ffff00", "green": "00ff00", "cyan": "00ffff",
	"blue": "0000ff", "purple": "a000ff", "magenta": "ff00ff", "white": "ffffff", "black": "000000",
}

// Parse reads one of the Names, or six hex digits with or without "#", in any letter case.
func Parse(text string) (rgb [3]uint8, ok bool) {
	text = strings.ToLower(strings.TrimSpace(text))
	channels, err := hex.DecodeString(cmp.Or(named[text], strings.TrimPrefix(text, "#")))
	if err != nil || len(channels) != len(rgb) {
		return rgb, false
	}
	return [3]uint8(channels), true
}

// Hex writes a colour as "#rrggbb".
func Hex(rgb [3]uint8) string { return "#" + hex.EncodeToString(rgb[:]) }
