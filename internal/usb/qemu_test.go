//go:build !arm

package usb

import (
	"os"
	"os/exec"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// TestOnAPiZero runs the tests of the ioctl and of the arrays' bytes as ARMv6 programs.
func TestOnAPiZero(t *testing.T) {
	run := exec.Command("go", "test", "-count=1", "-v", "-exec", "qemu-arm -cpu arm1176", ".", "agentd/led/respeaker")
	run.Env = append(os.Environ(), "GOARCH=arm", "GOARM=6", "CGO_ENABLED=0", "GOFLAGS=")
	output, err := run.CombinedOutput()
	require.NoError(t, err, "%s", output)
	assert.Contains(t, string(output), "--- PASS: TestTheIoctlIsTheKernels")
}
