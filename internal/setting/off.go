package setting

import (
	"slices"
	"strings"
)

// IsOff reports whether a value is one of the words with which people switch something off.
func IsOff(value string) bool {
	return slices.Contains([]string{"off", "false", "no", "none", "disabled", "disable"}, strings.ToLower(value))
}
