package light_test

import (
	"context"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"

	"agentd/internal/health"
	"agentd/internal/retry"
	"agentd/light"
	"agentd/test/testbed"
)

// changeForHours changes the light a few times, and returns what the store opened with, reported and logged.
func changeForHours(t *testing.T, dir string) (opened light.Settings, problems []health.Problem, log string) {
	synctest.Test(t, func(t *testing.T) {
		var text strings.Builder
		board := health.NewBoard(slog.New(slog.NewTextHandler(&text, nil)))
		part := board.Part("light")
		var store *light.Store
		store, opened = light.OpenStore(dir, part)
		ctx, cancel := context.WithCancel(t.Context())
		var running sync.WaitGroup
		running.Go(func() { retry.Supervise(ctx, endsOnce{store, t}, part) })
		for brightness := range uint8(20) {
			store.Save(opened.With(light.Change{Brightness: &brightness}))
			pass(time.Hour)
		}
		problems = board.Problems()
		cancel()
		running.Wait()
		log = text.String()
	})
	assert.Equal(t, 1, strings.Count(log, "\n"), log)
	return opened, problems, log
}

// endsOnce fails the test if the store asks to be run again.
type endsOnce struct {
	*light.Store
	t *testing.T
}

func (e endsOnce) Policy() retry.Policy {
	e.t.Error("the store is retrying")
	return retry.Policy{Min: time.Hour, Max: time.Hour}
}

func TestAReadOnlyFileSystemIsNoProblem(t *testing.T) {
	if !testbed.Unshared(t, "--map-root-user", "--mount") {
		return
	}
	dir := t.TempDir()
	require.NoError(t, unix.Mount("none", dir, "tmpfs", 0, ""))
	defer func() { assert.NoError(t, unix.Unmount(dir, 0)) }()
	require.NoError(t, os.WriteFile(filepath.Join(dir, "light.json"), []byte(nightFile), 0o600))
	require.NoError(t, unix.Mount("", dir, "", unix.MS_REMOUNT|unix.MS_RDONLY, ""))

	for folder, want := range map[string]light.Settings{dir: night, filepath.Join(dir, "lib/agentd"): light.Default()} {
		opened, problems, log := changeForHours(t, folder)
		assert.Equal(t, want, opened)
		assert.Empty(t, problems)
		assert.Contains(t, log, "nothing can be saved in "+folder)
		assert.Contains(t, log, "read-only")
	}
}

func TestAFolderThatTheUserMayNotWrite(t *testing.T) {
	if !testbed.Unshared(t, "--user") { // Even root is held to a folder's mode there.
		return
	}
	dir := t.TempDir()
	require.NoError(t, os.Chmod(dir, 0o500))
	_, problems, _ := changeForHours(t, dir)
	require.Len(t, problems, 1)
	assert.Equal(t, "unwritable", problems[0].Code)

	_, problems, log := changeForHours(t, filepath.Join(dir, "agentd"))
	assert.Empty(t, problems)
	assert.Contains(t, log, "cannot be made")
}
