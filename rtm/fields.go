package rtm

import (
	"strconv"

	"agentd/source"
)

// The longest outside strings that are kept or republished, in bytes.
const (
	maxName  = 128
	maxError = 512
)

// spelling is one field's name in each of Agora's SDKs.
type spelling []string

// in returns the name that the object uses, or the first if it has none of them.
func (s spelling) in(o source.Object) string {
	for _, key := range s {
		if o.Has(key) {
			return key
		}
	}
	return s[0]
}

func (s spelling) isIn(o source.Object) bool { return o.Has(s.in(o)) }

var (
	typeKey      = spelling{"event_type", "object"}
	channelKey   = spelling{"channelName", "channel_name", "ChannelName"}
	publisherKey = spelling{"publisher", "publisherId", "Publisher"}
)

// optionalInt reads a number for which zero and absent differ. Presence writes numbers as strings.
func optionalInt(o source.Object, key string) *int64 {
	if !o.Has(key) {
		return nil
	}
	if n, err := strconv.ParseInt(o.Value(key).Str, 10, 64); err == nil {
		return &n
	}
	return new(o.Int(key))
}

func optionalBool(o source.Object, key string) *bool {
	if !o.Has(key) {
		return nil
	}
	return new(o.Bool(key))
}
