package rtm

import (
	"strconv"

	"agentd/protocol"
)

// The longest outside strings that are kept or republished, in bytes.
const (
	maxName  = 128
	maxError = 512
)

// spelling is one field's name in each of Agora's SDKs.
type spelling []string

// in returns the name that the object uses, or the first if it has none of them.
func (s spelling) in(o protocol.Object) string {
	for _, key := range s {
		if o.Has(key) {
			return key
		}
	}
	return s[0]
}

func (s spelling) isIn(o protocol.Object) bool { return o.Has(s.in(o)) }

var (
	typeKey      = spelling{"event_type", "object"}
	channelKey   = spelling{"channelName", "channel_name", "ChannelName"}
	publisherKey = spelling{"publisher", "publisherId", "Publisher"}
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
