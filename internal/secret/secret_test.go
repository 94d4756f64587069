package secret_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"agentd/internal/secret"
)

func TestRead(t *testing.T) {
	dir := t.TempDir()
	t.Setenv("CREDENTIALS_DIRECTORY", dir)
	read := func(content string) (string, error) {
		require.NoError(t, os.WriteFile(filepath.Join(dir, "token"), []byte(content), 0o600))
		return secret.Read("token")
	}

	value, err := read("\ufeffpass word\r\n\r\n")
	require.NoError(t, err)
	assert.Equal(t, "pass word", value)

	_, err = read("\n")
	assert.ErrorContains(t, err, "is empty")
	_, err = read(strings.Repeat("x", 100_000))
	assert.ErrorContains(t, err, "too large")
}
