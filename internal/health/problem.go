package health

import (
	"errors"
	"strconv"
	"strings"
)

// Problem is an error with a stable code and, where one is known, the way to fix it.
// Each is declared once, in the catalogue. Its texts may hold {1}, {2} and so on, which With fills in.
type Problem struct {
	// Part is filled in by the Board.
	Part    string `json:"part"`
	Code    string `json:"code"`
	Message string `json:"message"`
	Fix     string `json:"fix,omitempty"`
	// Public, if set, takes the place of a Message that is only for this device.
	Public string `json:"-"`

	declared *Problem
}

// With returns a copy with its details filled in. errors.Is finds the declared problem in it.
func (p *Problem) With(details ...string) *Problem {
	var pairs []string
	for i, detail := range details {
		pairs = append(pairs, "{"+strconv.Itoa(i+1)+"}", detail)
	}
	fill := strings.NewReplacer(pairs...).Replace
	return &Problem{Code: p.Code, Message: fill(p.Message), Fix: fill(p.Fix), Public: fill(p.Public), declared: p}
}

// Is reports whether p was made from target.
func (p *Problem) Is(target error) bool { return p.declared != nil && error(p.declared) == target }

func (p *Problem) Error() string {
	if p.Fix == "" {
		return p.Message
	}
	return p.Message + "; to fix: " + p.Fix
}

// AsProblem returns the Problem inside err, or else one with the code "failed".
func AsProblem(err error) Problem {
	if problem, ok := errors.AsType[*Problem](err); ok {
		return *problem
	}
	return Problem{Code: "failed", Message: err.Error()}
}
