package config

import (
	"slices"
	"strings"

	"agentd/internal/yamlfile"
)

// layers are the files of a config, each of which is laid over those before it.
type layers []yamlfile.File

// sets reports whether any of the files gives a key a value.
func (l layers) sets(key string) bool {
	return slices.ContainsFunc(l, func(file yamlfile.File) bool { return file.Line(key) != 0 })
}

func (l layers) remove(section string, keys ...string) {
	for _, file := range l {
		for _, key := range keys {
			file.Remove(section, key)
		}
	}
}

// word is the value that is in force for a key.
func (l layers) word(key string) string {
	for _, file := range slices.Backward(l) {
		if file.Line(key) != 0 {
			return word(file, key)
		}
	}
	return ""
}

// word is a file's value for a key in lower case, or "" if it gives none.
func word(file yamlfile.File, key string) string {
	if value := file.Value(key); value != nil && value.ShortTag() != "!!null" {
		return strings.ToLower(strings.TrimSpace(value.Value))
	}
	return ""
}
