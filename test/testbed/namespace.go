package testbed

import (
	"os"
	"os/exec"
	"testing"

	"github.com/stretchr/testify/require"
)

// Unshared runs the test again under unshare with these options, and reports whether this is that second run.
func Unshared(t *testing.T, options ...string) bool {
	const marker = "AGENTD_TEST_UNSHARED"
	if os.Getenv(marker) != "" {
		return true
	}
	test := exec.Command("unshare", append(options, os.Args[0], "-test.run", "^"+t.Name()+"$")...)
	test.Env = append(os.Environ(), marker+"=1", "PATH="+os.Getenv("PATH")+":/usr/sbin")
	output, err := test.CombinedOutput()
	require.NoError(t, err, "%s", output)
	return false
}
