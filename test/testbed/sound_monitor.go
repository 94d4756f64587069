package testbed

import (
	"os/exec"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// Monitor is a running `agentd monitor`.
type Monitor struct {
	Log *Output
	t   testing.TB
	cmd *exec.Cmd
}

// StartMonitor runs `agentd monitor` between a sound server and a daemon's socket until the test ends.
// Neither has to be there yet.
func StartMonitor(t testing.TB, server *SoundServer, socket string) *Monitor {
	t.Helper()
	m := &Monitor{Log: new(Output), t: t, cmd: Command(t, "monitor", "--socket", socket)}
	m.cmd.Env = append(m.cmd.Env, "PULSE_SERVER="+server.Address)
	m.cmd.Stderr = m.Log
	require.NoError(t, m.cmd.Start())
	t.Cleanup(func() {
		if m.Kill(); t.Failed() {
			t.Log("the monitor's log:\n" + m.Log.String())
		}
	})
	return m
}

// PID is the monitor's process id.
func (m *Monitor) PID() int { return m.cmd.Process.Pid }

// Stop sends SIGTERM, and requires a clean exit.
func (m *Monitor) Stop() {
	m.t.Helper()
	require.NoError(m.t, m.cmd.Process.Signal(syscall.SIGTERM))
	defer time.AfterFunc(Patience, func() { _ = m.cmd.Process.Kill() }).Stop()
	require.NoError(m.t, m.cmd.Wait())
}

// Kill sends SIGKILL.
func (m *Monitor) Kill() {
	_ = m.cmd.Process.Kill()
	_ = m.cmd.Wait() // it reports the kill
}
