package protocol

import "fmt"

// MaxAnswer is the longest line that the daemon writes: a status with every timer in it.
const MaxAnswer = 1 << 20

// Loss stands in the place of lines that a client did not read in time.
type Loss struct {
	Error   string `json:"error"`
	Dropped uint64 `json:"dropped"`
}

// NewLoss describes the loss of that many lines.
func NewLoss(lines uint64) Loss {
	return Loss{fmt.Sprintf("dropped %d line(s) that this client did not read in time", lines), lines}
}

// UnknownType answers a line of an unknown type, for a client that has made the request report_unknown.
type UnknownType struct {
	// Name is empty if the line names no type.
	Name *string `json:"unknown"`
	Line uint64  `json:"line"`
}
