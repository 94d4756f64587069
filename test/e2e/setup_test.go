package e2e

import (
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"agentd/test/testbed"
)

// newImage is the tree of an image with the package in it. It returns its root and its config.
func newImage(t *testing.T) (root, config string) {
	root = t.TempDir()
	shipped, err := os.ReadFile(filepath.Join(testbed.Root(), "configs/agentd.yaml"))
	require.NoError(t, err)
	for name, text := range map[string][]byte{"etc/agentd/agentd.yaml": shipped, "boot/config.txt": []byte("dtparam=audio=on\n")} {
		require.NoError(t, os.MkdirAll(filepath.Dir(filepath.Join(root, name)), 0o755))
		require.NoError(t, os.WriteFile(filepath.Join(root, name), text, 0o644))
	}
	return root, filepath.Join(root, "etc/agentd/agentd.yaml")
}

func TestSetupBuildsAnImageFromFlags(t *testing.T) {
	root, config := newImage(t)
	shipped, err := os.ReadFile(config)
	require.NoError(t, err)
	flags := []string{
		"setup", "--root", root, "--board", "respeaker-2mic", "--spi=false", "--source", "lva", "--route", "default",
		"--broker", "mqtt://broker.invalid", "--username", "kitchen", "--password-file", testbed.WriteFile(t, "password", "hunter2\n"),
	}
	first := testbed.Agentd(t, flags...)
	require.Zero(t, first.Exit, first.Stderr)
	assert.NotContains(t, first.Stdout, "hunter2")
	assert.NotContains(t, first.Stdout, "dtparam=spi")
	assert.FileExists(t, filepath.Join(root, "etc/alsa/conf.d/99-agentd-default.conf"))
	written, err := os.ReadFile(config)
	require.NoError(t, err)
	assert.Contains(t, string(written), "\n  board: respeaker-2mic ")
	assert.Zero(t, testbed.Agentd(t, "check", "--config", config).Exit)
	assert.Contains(t, testbed.Agentd(t, flags...).Stdout, "Nothing to change.")

	require.Zero(t, testbed.Agentd(t, "setup", "--root", root, "--undo").Exit)
	restored, err := os.ReadFile(config)
	require.NoError(t, err)
	assert.Equal(t, string(shipped), string(restored))
	assert.NoFileExists(t, filepath.Join(root, "etc/agentd/mqtt-password"))
}

func TestSetupRefusesATreeWithoutThePackage(t *testing.T) {
	result := testbed.Agentd(t, "setup", "--yes", "--root", t.TempDir())
	assert.Equal(t, 1, result.Exit)
	assert.Contains(t, result.Stderr, "install agentd in the image first")
}

func TestSetupStopsAtAQuestionOnCtrlC(t *testing.T) {
	root, _ := newImage(t)
	term, cmd := testbed.NewTerminal(t), testbed.Command(t, "setup", "--root", root)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = term.TTY, term.TTY, term.TTY
	require.NoError(t, cmd.Start())
	term.Answer("Which board has the LEDs?", "respeaker-2mic")
	term.Await("Turn SPI on in /boot/config.txt? [Y/n]")
	require.NoError(t, cmd.Process.Signal(syscall.SIGINT))
	assert.Error(t, cmd.Wait())
	term.Await("nothing was changed")
	assert.NoFileExists(t, filepath.Join(root, "etc/agentd/setup.json"))
}
