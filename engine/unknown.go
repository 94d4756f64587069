package engine

import (
	"cmp"

	"agentd/protocol"
	"agentd/rtm"
)

// maxTypeName is the most of an unknown type's name that is repeated to its sender, in bytes.
const maxTypeName = 64

// UnknownType names the type of a line that gave protocol.ErrUnknown, or gives "" if the line has none.
// It is not a mistake if the line has the form of a vendor's event, since apps forward those without sorting them.
func UnknownType(line protocol.Object) (name string, mistake bool) {
	name = cmp.Or(line.Value("event_type").Str, line.Value("object").Str, line.Value("type").Str)
	alibaba := line.Value("type").Num != 0
	return protocol.Clip(name, maxTypeName), stacks[name] == nil && !alibaba && !rtm.IsWrapped(line)
}
