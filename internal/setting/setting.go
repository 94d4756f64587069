// Package setting lets each part refuse its own config keys, in a form that the loader can trace to a line.
package setting

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

// Error is a bad value. Its message says what is wrong and how to fix it.
type Error struct {
	// Key is the dotted path, from the section being checked.
	Key     string
	Message string
}

func (e *Error) Error() string { return e.Key + ": " + e.Message }

// Errorf refuses the value of key. It leaves out a text argument that is a URL or a login, since errors reach the log.
func Errorf(key, format string, args ...any) error {
	for i, arg := range args {
		if text, ok := arg.(string); ok && (strings.Contains(text, "://") || strings.Contains(text, "@")) {
			args[i] = "…"
		}
	}
	return &Error{Key: key, Message: fmt.Sprintf(format, args...)}
}

// Under puts section before the key of err. It returns nil for nil.
func Under(section string, err error) error {
	if err == nil {
		return nil
	}
	if bad, ok := errors.AsType[*Error](err); ok {
		return &Error{Key: section + "." + bad.Key, Message: bad.Message}
	}
	return &Error{Key: section, Message: err.Error()}
}

// OneOf puts *value in lower case, and refuses it if it is not among the choices.
func OneOf[T ~string](key string, value *T, choices ...T) error {
	*value = T(strings.ToLower(strings.TrimSpace(string(*value))))
	if slices.Contains(choices, *value) {
		return nil
	}
	names := make([]string, len(choices))
	for i, choice := range choices {
		names[i] = string(choice)
	}
	fix := "use one of " + strings.Join(names, ", ")
	if name := Closest(string(*value), names); name != "" {
		fix += fmt.Sprintf("; did you mean %q?", name)
	}
	return Errorf(key, "%.40q is not known; %s", string(*value), fix)
}
