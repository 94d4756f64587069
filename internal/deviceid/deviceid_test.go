package deviceid

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func fromFileWith(t *testing.T, name, text string) (string, error) {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	require.NoError(t, os.WriteFile(path, []byte(text), 0o644))
	return FromFile(path)
}

func TestAHostNameIsCutUnlessItIsAnAddress(t *testing.T) {
	for host, want := range map[string]string{
		"Kitchen": "Kitchen", "kitchen.example.org": "kitchen", "7.floor.example": "7", "": "agentd",
		"192.168.1.23": "192-168-1-23", "fe80::1": "fe80--1",
	} {
		assert.Equal(t, want, fromHostname(host))
	}
}

func TestFilesThatHoldAnID(t *testing.T) {
	for text, want := range map[string]string{
		"10000000abcdef01\x00": "10000000abcdef01", "DC:A6:32:01:02:0f\n": "dca63201020f",
		"\ufeff Unit-7 \r\n\r\n": "Unit-7", "\xff\xfeA\x007\x00": "A7", "SN 12/34.5+": "SN-12-34-5-",
	} {
		got, err := fromFileWith(t, "id", text)
		require.NoError(t, err)
		assert.Equal(t, want, got)
	}
}

func TestFilesThatHoldNoID(t *testing.T) {
	for text, want := range map[string]string{
		"\n": "is empty", "0000000000000000\x00": "only zeros", "00:00:00:00:00:00\n": "only zeros",
		"a\nb": "not one line", "厨房": "not one line", strings.Repeat("x", 9000): "more than 64",
	} {
		_, err := fromFileWith(t, "id", text)
		assert.ErrorContains(t, err, want)
	}
	_, err := FromFile(t.TempDir())
	assert.ErrorContains(t, err, "is not a plain file")
}

func TestTheMachineIDIsHashedWithAgentdsOwnID(t *testing.T) {
	got, err := fromFileWith(t, "machine-id", "0123456789abcdef0123456789abcdef\n")
	require.NoError(t, err)
	assert.Equal(t, "60baae5c1258", got)
	for _, text := range []string{"", "uninitialized\n", strings.Repeat("0", 32), "0123"} {
		_, err := fromFileWith(t, "machine-id", text)
		assert.ErrorContains(t, err, "holds no machine id yet")
	}
}
