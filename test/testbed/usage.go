package testbed

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// Usage is what the kernel has counted of a process.
type Usage struct {
	// ResidentMiB includes pages of the binary, which the kernel can drop. OwnMiB does not.
	ResidentMiB, OwnMiB float64
	Descriptors         int
	CPU                 time.Duration
	// Wakeups counts the times that any of its threads was given a processor.
	Wakeups   int64
	DiskBytes int64
}

// UsageOf reads a process's counters.
func UsageOf(t testing.TB, pid int) Usage {
	t.Helper()
	dir := fmt.Sprintf("/proc/%d/", pid)
	descriptors, err := os.ReadDir(dir + "fd")
	require.NoError(t, err)
	usage := Usage{
		ResidentMiB: float64(counter(t, dir+"smaps_rollup", "Rss:")) / 1024,
		OwnMiB:      float64(counter(t, dir+"smaps_rollup", "Anonymous:")) / 1024,
		Descriptors: len(descriptors),
		DiskBytes:   counter(t, dir+"io", "write_bytes:"),
	}
	threads, err := filepath.Glob(dir + "task/*/schedstat")
	require.NoError(t, err)
	for _, thread := range threads {
		text, err := os.ReadFile(thread)
		require.NoError(t, err)
		var ran, waited, slices int64
		_, err = fmt.Sscan(string(text), &ran, &waited, &slices)
		require.NoError(t, err)
		usage.CPU += time.Duration(ran)
		usage.Wakeups += slices
	}
	return usage
}

func counter(t testing.TB, file, name string) int64 {
	t.Helper()
	text, err := os.ReadFile(file)
	require.NoError(t, err)
	_, rest, found := strings.Cut(string(text), "\n"+name)
	require.True(t, found, "%s has no %s", file, name)
	value, err := strconv.ParseInt(strings.Fields(rest)[0], 10, 64)
	require.NoError(t, err)
	return value
}
