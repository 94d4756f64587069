// Package testbed runs the built daemon, and the real programs around it, for end-to-end tests and benchmarks.
package testbed

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"agentd/protocol"
	"agentd/state"
)

// Daemon is a running `agentd run`.
type Daemon struct {
	t testing.TB
	// Dir holds its config, socket, state and frames.
	Dir    string
	Socket string
	Config string
	// Env is added to the daemon's environment.
	Env []string
	Log *Output
	cmd *exec.Cmd
}

// StartDaemon runs agentd until the test ends, and returns once its socket answers. See NewDaemon for the config.
func StartDaemon(t testing.TB, config string, env ...string) *Daemon {
	t.Helper()
	d := NewDaemon(t, config, env...)
	d.Start()
	return d
}

// NewDaemon prepares a daemon. In the config, $DIR stands for its folder. Each of these sections that the config
// leaves out is added: device "test", a socket and state in $DIR, three LEDs on the file driver,
// the player's reports as the only monitor, and no MQTT.
func NewDaemon(t testing.TB, config string, env ...string) *Daemon {
	t.Helper()
	dir := ShortDir(t)
	d := &Daemon{t: t, Dir: dir, Socket: filepath.Join(dir, "agentd.sock"), Config: filepath.Join(dir, "agentd.yaml"), Env: env, Log: new(Output)}
	d.WriteConfig(config)
	t.Cleanup(func() {
		if d.cmd != nil {
			d.Kill()
		}
		if t.Failed() {
			t.Log("the daemon's log:\n" + d.Log.String())
		}
	})
	return d
}

// WriteConfig replaces the config file, with the additions that NewDaemon describes.
func (d *Daemon) WriteConfig(config string) {
	d.t.Helper()
	for _, section := range []string{
		"device: {id: test}", "socket: $DIR/agentd.sock", "state_dir: $DIR/state",
		"leds: {driver: file, path: $DIR/frames, count: 3}", "playback: {monitor: player}", `mqtt: {broker: ""}`,
	} {
		if key, _, _ := strings.Cut(section, " "); !strings.Contains("\n"+config, "\n"+key) {
			config += "\n" + section
		}
	}
	require.NoError(d.t, os.WriteFile(d.Config, []byte(strings.ReplaceAll(config, "$DIR", d.Dir)+"\n"), 0o644))
}

// Start starts the daemon, also again after Stop or Kill.
func (d *Daemon) Start() {
	d.t.Helper()
	d.start(d.Command("run", "--config", d.Config))
}

// StartActivated starts the daemon as systemd does, with a socket for apps and one for monitors, and returns their paths.
func (d *Daemon) StartActivated() (apps, monitors string) {
	d.t.Helper()
	apps, monitors = filepath.Join(d.Dir, "apps.sock"), filepath.Join(d.Dir, "monitors.sock")
	cmd := d.Command("run", "--config", d.Config)
	cmd.Path, cmd.Args = "/bin/sh", append([]string{"sh", "-c", `LISTEN_PID=$$ exec "$@"`, "sh"}, cmd.Args...)
	cmd.Env = append(cmd.Env, "LISTEN_FDS=2", "LISTEN_FDNAMES=monitor:agentd.socket")
	for _, path := range []string{monitors, apps} {
		listener, err := net.ListenUnix("unix", &net.UnixAddr{Name: path})
		require.NoError(d.t, err)
		d.t.Cleanup(func() { listener.Close() })
		file, err := listener.File()
		require.NoError(d.t, err)
		defer file.Close()
		cmd.ExtraFiles = append(cmd.ExtraFiles, file)
	}
	d.start(cmd)
	return apps, monitors
}

func (d *Daemon) start(cmd *exec.Cmd) {
	d.t.Helper()
	d.cmd = cmd
	d.cmd.Stdout, d.cmd.Stderr, d.cmd.WaitDelay = d.Log, d.Log, time.Second
	require.NoError(d.t, d.cmd.Start())
	Until(d.t, func() bool {
		conn, err := net.Dial("unix", d.Socket)
		if err == nil {
			conn.Close()
		}
		return err == nil
	}, func() string { return "for the daemon's socket" })
	d.Status()
}

// Command prepares an agentd command that finds this daemon and its config.
func (d *Daemon) Command(args ...string) *exec.Cmd {
	d.t.Helper()
	cmd := Command(d.t, args...)
	cmd.Env = slices.Concat(cmd.Env, []string{"AGENTD_SOCKET=" + d.Socket, "AGENTD_CONFIG=" + d.Config}, d.Env)
	return cmd
}

// Run runs such a command to its end.
func (d *Daemon) Run(args ...string) Result {
	d.t.Helper()
	return Finish(d.t, d.Command(args...), nil)
}

// PID is the daemon's process id.
func (d *Daemon) PID() int { return d.cmd.Process.Pid }

// Signal sends a signal, such as SIGHUP, SIGSTOP or SIGCONT.
func (d *Daemon) Signal(signal syscall.Signal) {
	d.t.Helper()
	require.NoError(d.t, d.cmd.Process.Signal(signal))
}

// Stop sends SIGTERM, and requires a clean exit.
func (d *Daemon) Stop() {
	d.t.Helper()
	d.Signal(syscall.SIGTERM)
	cmd := d.cmd
	d.cmd = nil
	defer time.AfterFunc(Patience, func() { _ = cmd.Process.Kill() }).Stop()
	require.NoError(d.t, cmd.Wait())
}

// Kill sends SIGKILL.
func (d *Daemon) Kill() {
	_ = d.cmd.Process.Kill()
	_ = d.cmd.Wait() // it reports the kill
	d.cmd = nil
}

// Send sends lines on a connection of their own, and requires that the daemon has accepted them all.
func (d *Daemon) Send(lines ...string) {
	d.t.Helper()
	conn := d.Dial()
	defer conn.Close()
	conn.Send(lines...)
}

// Status asks for the status.
func (d *Daemon) Status() protocol.Status {
	d.t.Helper()
	conn := d.Dial()
	defer conn.Close()
	return conn.Status()
}

// AwaitStatus waits for a status that meets the condition.
func (d *Daemon) AwaitStatus(condition func(protocol.Status) bool) protocol.Status {
	d.t.Helper()
	var status protocol.Status
	Until(d.t, func() bool {
		status = d.Status()
		return condition(status)
	}, func() string { return fmt.Sprintf("for a status; the last was %+v", status) })
	return status
}

// AwaitState waits until the daemon is in the state.
func (d *Daemon) AwaitState(want state.State) {
	d.t.Helper()
	d.AwaitStatus(func(status protocol.Status) bool { return status.State.State == want })
}

// AwaitProblem waits for a problem with the given code, and returns its message and fix.
func (d *Daemon) AwaitProblem(code string) (text string) {
	d.t.Helper()
	d.AwaitStatus(func(status protocol.Status) bool {
		for _, problem := range status.Problems {
			if problem.Code == code {
				text = problem.Error()
			}
		}
		return text != ""
	})
	return text
}

// Frame is one line of the file driver.
type Frame struct {
	At     time.Time
	Pixels []string
}

// Lit reports whether any pixel gives light.
func (f Frame) Lit() bool {
	return slices.ContainsFunc(f.Pixels, func(pixel string) bool { return pixel != "000000" })
}

// Frames reads every frame written so far to $DIR/frames.
func (d *Daemon) Frames() []Frame { return ReadFrames(d.t, filepath.Join(d.Dir, "frames")) }

// ReadFrames reads a file of frames.
func ReadFrames(t testing.TB, path string) []Frame {
	t.Helper()
	text, _ := os.ReadFile(path) // no file is no frames yet
	var frames []Frame
	for line := range strings.Lines(string(text)) {
		if fields := strings.Fields(line); strings.HasSuffix(line, "\n") {
			ns, err := strconv.ParseInt(fields[0], 10, 64)
			require.NoError(t, err)
			frames = append(frames, Frame{time.Unix(0, ns), fields[1:]})
		}
	}
	return frames
}

// AwaitLit waits until the latest frame is lit, or is dark.
func (d *Daemon) AwaitLit(lit bool) {
	d.t.Helper()
	Until(d.t, func() bool {
		frames := d.Frames()
		return len(frames) > 0 && frames[len(frames)-1].Lit() == lit
	}, func() string { return fmt.Sprintf("for the LEDs to be lit=%t", lit) })
}
