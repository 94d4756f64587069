package protocol

import (
	"regexp"
	"strings"
	"sync"

	"agentd/state"
)

// This file decides which outside strings may go to MQTT, the log and recordings.
// It lists the shapes that may pass, since nothing can list the shapes of a secret.

// The longest plain name and plain id, in bytes.
const (
	maxPlainName = 48
	maxPlainID   = 64
)

// nameShape is compiled at its first use, which keeps it out of the daemon's start.
var nameShape = sync.OnceValue(func() *regexp.Regexp {
	const (
		number = `[-A-Z]?\d{1,6}`                                            // 401, -1, E42
		word   = `([a-z]{1,15}|[A-Z]{1,15}|([A-Z][a-z]{2,})+|[a-z]\d[a-z]?)` // timeout, UNAVAILABLE, AccessDenied, v2v
	)
	return regexp.MustCompile(`^(` + number + `|` + word + `([_-]` + word + `)*([_-]\d{1,3})?)$`)
})

// PlainName is the name if it is a short number or a few joined words, such as rate_limit_exceeded, and otherwise "".
func PlainName(name string) string {
	if name == "" || len(name) > maxPlainName || !nameShape().MatchString(name) {
		return ""
	}
	return name
}

// PlainFault is a fault without its text, and without a module or code that is not a plain name.
func PlainFault(fault state.Fault) state.Fault {
	return state.Fault{Module: PlainName(fault.Module), Code: PlainName(fault.Code)}
}

// PlainID is the id if it is short and has only letters, digits and -_. in it. A sentence, a URL, a login or an e-mail address gives "".
func PlainID(id string) string {
	if len(id) > maxPlainID || strings.ContainsFunc(id, notInID) {
		return ""
	}
	return id
}

func notInID(r rune) bool {
	return (r < 'a' || r > 'z') && (r < 'A' || r > 'Z') && (r < '0' || r > '9') && r != '-' && r != '_' && r != '.'
}

// EchoID is an id that a decoder needs whole, in a struct that is also its echo. The tag omitzero leaves out one that is not plain.
type EchoID string

// IsZero reports whether the id is to be left out.
func (id EchoID) IsZero() bool { return PlainID(string(id)) == "" }
