package alibaba_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"agentd/protocol"
	"agentd/source/alibaba"
)

func TestALongNumberIsNoPlainCode(t *testing.T) {
	const text = `{"type":1000,"data":{"code":4111411141114}}`
	line, err := protocol.Parse(text)
	require.NoError(t, err)
	message, err := new(alibaba.Decoder).Decode(0, line)
	require.NoError(t, err)
	assert.JSONEq(t, `{"type":1000,"data":{}}`, string(message.Echo()))
	require.NotNil(t, message.FullEcho)
	assert.JSONEq(t, text, string(message.FullEcho()))
}
