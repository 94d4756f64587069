package rtm

import (
	"encoding/base64"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"agentd/protocol"
)

var bodyKey = spelling{"message", "Message"}

func isEnvelope(line protocol.Object) bool {
	return bodyKey.isIn(line) && (channelKey.isIn(line) || publisherKey.isIn(line))
}

// envelope opens the message event of any of Agora's SDKs.
func (d *Decoder) envelope(now time.Duration, line protocol.Object) (protocol.Message, error) {
	publisher := line.ID(publisherKey.in(line))
	if d.filtersOut(publisher) {
		return protocol.Message{}, nil
	}
	key := bodyKey.in(line)
	text := body(line, key)
	if err := line.Err(); err != nil {
		return protocol.Message{}, err
	}
	return d.inner(now, publisher, key, text)
}

// inner decodes the JSON text that was found at path.
func (d *Decoder) inner(now time.Duration, publisher, path, text string) (protocol.Message, error) {
	event, err := protocol.Parse(text)
	if err != nil {
		return protocol.Message{}, fmt.Errorf("%s: %w", path, err)
	}
	message, err := d.event(now, publisher, event)
	if err != nil && !errors.Is(err, protocol.ErrUnknown) {
		err = fmt.Errorf("%s: %w", path, err)
	}
	return message, err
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
