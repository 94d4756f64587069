package e2e

import (
	"fmt"
	"net"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"agentd/state"
	"agentd/test/testbed"
)

func TestSystemdExposure(t *testing.T) {
	t.Parallel()
	// The threshold is in tenths.
	packageRun(t, "systemd-analyze", "security", "--offline=true", "--threshold=25", "systemd/agentd.service")
}

func TestSystemdAcceptsTheUnits(t *testing.T) {
	t.Parallel()
	for _, manager := range []string{"system", "user"} {
		source := filepath.Join(testbed.Root(), "systemd")
		if manager == "user" {
			source = filepath.Join(source, manager)
		}
		// systemd wants the program to exist.
		output := packageRun(t, "sh", "-ec", `cd "$1"; cp "$2"/*.socket "$2"/*.service .; sed -i "s|/usr/bin/agentd|$3|" ./*.service
			XDG_RUNTIME_DIR=$1 systemd-analyze --$4 verify --man=no ./*.service ./*.socket`,
			"sh", t.TempDir(), source, testbed.Binary(t), manager)
		assert.NotContains(t, output, "agentd", manager)
	}
}

// TestSystemdProtocol plays the service manager. The emulated Pi tests the real one.
func TestSystemdProtocol(t *testing.T) {
	t.Parallel()
	d := testbed.NewDaemon(t, "")
	notifications, err := net.ListenPacket("unixgram", filepath.Join(d.Dir, "notify"))
	require.NoError(t, err)
	defer notifications.Close()
	await := func(want string) {
		t.Helper()
		require.NoError(t, notifications.SetReadDeadline(time.Now().Add(testbed.Patience)))
		for message := make([]byte, 100); string(message[:len(want)]) != want; {
			_, _, err := notifications.ReadFrom(message)
			require.NoError(t, err, "waiting for %s", want)
		}
	}
	listener, err := net.ListenUnix("unix", &net.UnixAddr{Name: d.Socket})
	require.NoError(t, err)
	defer listener.Close()
	socket, err := listener.File()
	require.NoError(t, err)
	defer socket.Close()

	for _, flag := range []state.State{state.Listening, state.Thinking} {
		// The app sends, and leaves, while no daemon runs.
		app, err := net.Dial("unix", d.Socket)
		require.NoError(t, err)
		fmt.Fprintf(app, `{"event_type":"state.%s","payload":{"value":true}}`+"\n", flag)
		app.Close()

		cmd := d.Command("run")
		cmd.Path, cmd.Args = "/bin/sh", append([]string{"sh", "-c", `LISTEN_PID=$$ exec "$@"`, "sh"}, cmd.Args...)
		cmd.Env = append(cmd.Env, "LISTEN_FDS=1", "WATCHDOG_USEC=300000", "NOTIFY_SOCKET="+notifications.LocalAddr().String())
		cmd.ExtraFiles, cmd.Stderr = []*os.File{socket}, d.Log
		require.NoError(t, cmd.Start())
		t.Cleanup(func() { _ = cmd.Process.Kill() })

		await("READY=1")
		d.AwaitState(flag)
		await("WATCHDOG=1")
		require.NoError(t, cmd.Process.Signal(syscall.SIGHUP))
		await("RELOADING=1")
		await("READY=1")
		require.NoError(t, cmd.Process.Signal(syscall.SIGTERM))
		await("STOPPING=1")
		require.NoError(t, cmd.Wait())
	}
}

// TestSystemdUserUnitKeepsItsStateFolder runs the unit's own command where systemd 254 and later put %S.
func TestSystemdUserUnitKeepsItsStateFolder(t *testing.T) {
	t.Parallel()
	home := filepath.Join(t.TempDir(), "my home")
	config, saved := home+"/.config", home+"/.local/state"
	unit := strings.NewReplacer("%E", config, "%S", saved).Replace(packageRead(t, testbed.Root(), "systemd/user/agentd.service"))
	command := regexp.MustCompile(`(?m)^ExecStartPre=-(.*)`).FindStringSubmatch(unit)
	require.NotNil(t, command)
	require.NoError(t, os.MkdirAll(config+"/agentd", 0o700))
	require.NoError(t, os.WriteFile(config+"/agentd/light.json", []byte("saved under 252"), 0o600))
	for range 2 {
		assert.Empty(t, packageRun(t, "sh", "-c", command[1]+" || true"))
		assert.Equal(t, "saved under 252", packageRead(t, saved, "agentd/light.json"))
	}
}
