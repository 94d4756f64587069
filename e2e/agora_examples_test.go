package e2e

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"agentd/internal/daemon"
	"agentd/internal/testbed"
	"agentd/state"
)

func TestAgoraForwarders(t *testing.T) {
	examples := filepath.Join(testbed.Root(), "examples")
	compiled := filepath.Join(t.TempDir(), "forward")
	output, err := exec.Command("cc", "-Wall", "-Wextra", "-Werror", "-o", compiled, filepath.Join(examples, "c", "forward.c")).CombinedOutput()
	require.NoError(t, err, "%s", output)

	for name, args := range map[string][]string{"C": {compiled}, "Python": {"python3", filepath.Join(examples, "python", "forward.py")}} {
		t.Run(name, func(t *testing.T) {
			d := testbed.NewDaemon(t, "")
			app, complaints := exec.Command(args[0], args[1:]...), new(testbed.Output)
			app.Env, app.Stderr = append(os.Environ(), "AGENTD_SOCKET="+d.Socket), complaints
			sdk, err := app.StdinPipe()
			require.NoError(t, err)
			require.NoError(t, app.Start())
			t.Cleanup(func() { _ = app.Process.Kill() })
			// This is more than a pipe and the app can buffer, so the app has been forwarding by the time it returns.
			chatter := func() {
				fmt.Fprint(sdk, strings.Repeat(`{"object":"chatter","text":"`+strings.Repeat("a", 30_000)+"\"}\n", 12))
			}

			chatter() // with no daemon yet
			d.Start()
			events := d.Watch()
			fmt.Fprintln(sdk, `{"event_type":"state.thinking","payload":{}}`)
			d.AwaitStatus(func(status daemon.Status) bool { return status.Socket.Rejected == 1 })
			fmt.Fprintln(sdk, "{\"object\":\"message.error\",\t"+`"message":"\"你好\" 100% \\"}`)
			assert.Equal(t, `"你好" 100% \`, events.Await(state.Failed).Message)

			d.Kill()
			d.Start()
			fmt.Fprintln(sdk, testbed.Flag(state.Listening, true))
			d.AwaitState(state.Listening)

			d.Signal(syscall.SIGSTOP)
			chatter()
			chatter()
			d.Signal(syscall.SIGCONT)

			require.NoError(t, sdk.Close())
			require.NoError(t, app.Wait())
			d.AwaitState(state.Offline)
			assert.Contains(t, complaints.String(), "payload.value: missing")
		})
	}
}
