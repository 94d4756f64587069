// Package encode writes agentd's own payloads.
package encode

import "encoding/json"

// JSON encodes a value made of strings, finite numbers and booleans, which cannot fail.
func JSON[T any](value T) []byte {
	encoded, _ := json.Marshal(value)
	return encoded
}
