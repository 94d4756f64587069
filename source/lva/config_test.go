package lva_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"agentd/source/lva"
)

func TestLVAConfig(t *testing.T) {
	cfg := lva.Config{URL: " WS://127.0.0.1:6055"}
	require.NoError(t, cfg.Validate())
	assert.Equal(t, "ws://127.0.0.1:6055", cfg.URL)

	for _, bad := range []string{"", "127.0.0.1:6055", "http://localhost", "ws://", "ws://localhost:99999", "ws://me:SECRET@localhost", "ws://localhost?t=SECRET"} {
		err := (&lva.Config{URL: bad}).Validate()
		require.ErrorContains(t, err, "write it as", bad)
		assert.NotContains(t, err.Error(), "SECRET")
	}
}
