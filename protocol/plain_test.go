package protocol_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"agentd/protocol"
)

func TestPlainNameKeepsVendorsCodesAndLittleElse(t *testing.T) {
	for _, name := range []string{
		"llm", "v2v", "401", "-1", "E42", "http_500", "stt-no-text-recognized", "conversation_already_has_active_response",
		"RESOURCE_EXHAUSTED", "TimeoutError", "unrecoverable", "e2e_latency", "zh-Hans-CN", "es-419",
	} {
		assert.Equal(t, name, protocol.PlainName(name))
	}
	for _, text := range []string{
		"my PIN", "https://example.com", "ann:secret", "example.com", "192.168.1.5", "555-123-4567", "5551234", "hunter2", "timeout\n",
		"qwhfkdmzpxnvbtrl", "sk-4fQ9zX81", "你好", "-", strings.Repeat("word_", 10) + "end",
	} {
		assert.Empty(t, protocol.PlainName(text))
	}
}

func TestPlainIDKeepsMadeUpIDsAndNoText(t *testing.T) {
	for _, id := range []string{"7", "01JF3Q8Z5X", "7989c155-f15e-bdb5-7e23-63c0d55e6d0b", "item_C8xYz", "hey_jarvis_v0.1"} {
		assert.Equal(t, id, protocol.PlainID(id))
	}
	for _, text := range []string{"good morning", "a/b", "ann:secret", "ann@example.com", "dXNlcg==", "你好", strings.Repeat("a", 65)} {
		assert.Empty(t, protocol.PlainID(text))
	}
}
