package alibaba

import (
	"fmt"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"agentd/protocol"
)

// enum lists the values of one of the SDK's enums.
type enum []enumValue

// enumValue has the number that iOS and the web use, and every platform's name, the usual one first.
type enumValue struct {
	number int
	names  []string
}

// read takes a number, or a name in any letter case, with or without its type's name in front.
func (e enum) read(fields protocol.Object, key string) int {
	got := fields.Require(key).Value(key)
	name := got.Str[strings.LastIndexByte(got.Str, '.')+1:] // AIChatMessageState.Failed
	if _, rest, found := strings.Cut(name, "State"); found {
		name = rest // ARTCAIChatMessageStateFailed
	}
	isName := func(known string) bool { return strings.EqualFold(name, known) }
	for _, value := range e {
		isNumber := got.Type == gjson.Number && got.Num == float64(value.number)
		if isNumber || slices.ContainsFunc(value.names, isName) {
			return value.number
		}
	}
	choices := make([]string, len(e))
	for i, value := range e {
		choices[i] = fmt.Sprintf("%d (%s)", value.number, value.names[0])
	}
	fields.Fail(key, "want one of "+strings.Join(choices, ", "))
	return -1
}
