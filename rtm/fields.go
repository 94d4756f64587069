package rtm

import (
	"strconv"

	"agentd/protocol"
)

// aliases are one field's names in each of Agora's SDKs.
type aliases []string

// in returns the name that the object uses, or the first if it has none of them.
func (s aliases) in(o protocol.Object) string {
	for _, key := range s {
		if o.Has(key) {
			return key
		}
	}
	return s[0]
}

func (s aliases) isIn(o protocol.Object) bool { return o.Has(s.in(o)) }

var (
	typeKey      = aliases{"event_type", "object"}
	channelKey   = aliases{"channelName", "channel_name", "ChannelName"}
	publisherKey = aliases{"publisher", "publisherId", "Publisher"}
)

// optionalInt reads a number for which zero and absent differ. Presence writes numbers as strings.
func optionalInt(o protocol.Object, key string) *int64 {
	if !o.Has(key) {
		return nil
	}
	if n, err := strconv.ParseInt(o.Value(key).Str, 10, 64); err == nil {
		return &n
	}
	return new(o.Int(key))
}

func optionalBool(o protocol.Object, key string) *bool {
	if !o.Has(key) {
		return nil
	}
	return new(o.Bool(key))
}
