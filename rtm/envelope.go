package rtm

import (
	"encoding/base64"
	"strings"

	"github.com/tidwall/gjson"

	"agentd/protocol"
)

var bodyKey = aliases{"message", "Message"}

func isEnvelope(line protocol.Object) bool {
	return bodyKey.isIn(line) && (channelKey.isIn(line) || publisherKey.isIn(line))
}

// body returns the text of a message, however its SDK writes that as JSON.
func body(line protocol.Object, key string) string {
	value := line.Value(key)
	if value.IsObject() {
		switch data := value.Get("data"); {
		case data.Type == gjson.String: // Android
			return data.Str
		case data.IsArray(): // Node's Buffer
			return byteList(data)
		case value.Get("0").Exists(): // a browser's Uint8Array
			return byteList(value)
		}
		return value.Raw // parsed by the app already
	}
	text := line.String(key)
	if key == "Message" { // Go writes []byte as base64
		if decoded, err := base64.StdEncoding.DecodeString(text); err == nil {
			return string(decoded)
		}
	}
	return text
}

func byteList(list gjson.Result) string {
	var text strings.Builder
	list.ForEach(func(_, b gjson.Result) bool {
		text.WriteByte(byte(b.Int()))
		return true
	})
	return text.String()
}

// IsWrapped reports whether the line is an event of one of Agora's SDKs, whatever message is in it.
func IsWrapped(line protocol.Object) bool {
	return line.Value("event_type").Str == streamMessageType || isPresence(line) || isEnvelope(line)
}
