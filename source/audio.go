package source

import (
	"math"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"agentd/protocol"
	"agentd/state"
)

// AudioBytes reads audio in either base64 alphabet, or the number of its bytes.
func AudioBytes(o protocol.Object, key string) int64 {
	switch value := o.Require(key).Value(key); value.Type {
	case gjson.Number:
		return int64(o.Number(key, 0, math.MaxInt32))
	case gjson.String:
		if digits := strings.TrimRight(value.Str, "="); len(digits)%4 != 1 && isBase64(digits) {
			return int64(len(digits)) * 3 / 4
		}
	}
	o.Fail(key, "want base64 or a number of bytes")
	return 0
}

var notBase64 = func() (table [256]byte) {
	for c := range table {
		if !strings.ContainsRune("ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/-_", rune(c)) {
			table[c] = 1
		}
	}
	return table
}()

func isBase64(text string) bool {
	var bad byte
	for i := range len(text) {
		bad |= notBase64[text[i]]
	}
	return bad == 0
}

// PlayTime is how long that many bytes of audio last.
func PlayTime(bytes, bytesPerSecond int64) time.Duration {
	return min(time.Duration(bytes)*time.Second/time.Duration(bytesPerSecond), state.AudibleLimit)
}
