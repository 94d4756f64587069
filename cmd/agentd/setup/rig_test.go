package setup

import (
	"context"
	"fmt"
	"hash/crc32"
	"io/fs"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"

	"agentd/daemon/config"
	"agentd/test/testbed"
)

const bootConfigPath = "/boot/firmware/config.txt"

// rig is a device in a scratch folder, just after the package was installed. systemctl, loginctl and gpasswd
// are stand-ins that keep their state, and the daemon is one that only knows which config it started on.
type rig struct {
	t    *testing.T
	host Host
	// ran lists the commands that change something.
	ran []string
	// stopped and disabled are units. Failing is a command.
	stopped, disabled map[string]bool
	failing           string
	// after runs when its command has.
	after map[string]func()
	// player prepares aplay, paplay or pw-play.
	player func(ctx context.Context, argv []string) *exec.Cmd
	digest atomic.Uint32
}

func newRig(t *testing.T) *rig {
	r := &rig{t: t, stopped: map[string]bool{}, disabled: map[string]bool{}, after: map[string]func(){}}
	root := testbed.ShortDir(t)
	r.host = Host{
		root: root, socket: filepath.Join(testbed.ShortDir(t), "agentd.sock"), invoker: "pi",
		localBroker: "tcp://" + testbed.ReserveAddress(t), command: r.command,
	}
	shipped, err := os.ReadFile("../../../configs/agentd.yaml")
	require.NoError(t, err)
	r.write(config.DefaultPath, string(shipped))
	r.write("/etc/passwd", "root:x:0:0::/root:/bin/sh\nagentd:x:990:990::/var/lib/agentd:/bin/false\n"+
		"pi:x:1000:1000::/home/pi:/bin/sh\nvoice:x:1001:1001::/home/voice:/bin/sh\n")
	r.write("/etc/group", "audio:x:29:pi\npulse-access:x:120:\nagentd:x:990:\n")
	r.write(bootConfigPath, "dtparam=audio=on\n#dtparam=spi=on\n")
	r.after["systemctl restart agentd.service"] = func() {
		cfg, _ := config.Load(r.host.path(config.DefaultPath))
		r.digest.Store(cfg.Digest)
	}
	r.digest.Store(crc32.ChecksumIEEE(shipped))

	listener, err := net.Listen("unix", r.host.socket)
	require.NoError(t, err)
	t.Cleanup(func() { listener.Close() })
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			_, _ = conn.Read(make([]byte, 64))
			fmt.Fprintf(conn, "{\"config_digest\":%d}\n", r.digest.Load())
			conn.Close()
		}
	}()
	return r
}

func (r *rig) command(ctx context.Context, as user, argv ...string) *exec.Cmd {
	if strings.Contains(argv[0], "play") {
		r.ran = append(r.ran, as.name+": "+argv[0])
		return r.player(ctx, argv)
	}
	argv = slices.DeleteFunc(argv, func(word string) bool { return word == "--" || word == "--user" })
	owner := ""
	if as.name != "" {
		owner = as.name + ": "
	}
	line, verb, last := owner+strings.Join(argv, " "), argv[1], argv[len(argv)-1]
	unit := owner + last
	exit := func(ok bool) *exec.Cmd { return exec.CommandContext(ctx, fmt.Sprint(ok)) }
	switch {
	case line == r.failing || ctx.Err() != nil:
		return exit(false)
	case verb == "daemon-reload" || verb == "cat":
		return exit(true)
	case verb == "is-active":
		return exit(!r.stopped[unit])
	case verb == "is-enabled":
		return exit(!r.disabled[unit])
	}
	r.ran = append(r.ran, line)
	switch verb {
	case "start", "restart", "stop":
		r.stopped[unit] = verb == "stop"
	case "enable", "disable":
		r.disabled[unit] = verb == "disable"
	case "enable-linger":
		r.write(lingerPath(last), "")
	case "disable-linger":
		r.remove(lingerPath(last))
	case "--add", "--delete":
		r.setMember(argv[2], last, verb == "--add")
	}
	if after := r.after[line]; after != nil {
		after()
	}
	return exit(true)
}

func (r *rig) setMember(name, group string, member bool) {
	text := ""
	for _, row := range r.host.table("/etc/group", 4) {
		members := slices.DeleteFunc(strings.Split(row[3], ","), func(m string) bool { return m == "" || m == name && row[0] == group })
		if member && row[0] == group {
			members = append(members, name)
		}
		text += strings.Join(row[:3], ":") + ":" + strings.Join(members, ",") + "\n"
	}
	r.write("/etc/group", text)
}

func (r *rig) write(name, text string) {
	path := filepath.Join(r.host.root, name)
	require.NoError(r.t, os.MkdirAll(filepath.Dir(path), 0o755))
	require.NoError(r.t, os.WriteFile(path, []byte(text), 0o644))
}

func (r *rig) link(name, target string) {
	path := filepath.Join(r.host.root, name)
	require.NoError(r.t, os.MkdirAll(filepath.Dir(path), 0o755))
	require.NoError(r.t, os.Symlink(target, path))
}

func (r *rig) read(name string) string { return r.host.text(name) }

func (r *rig) remove(name string) {
	require.NoError(r.t, os.RemoveAll(filepath.Join(r.host.root, name)))
}

// editConfig changes the config as its user would.
func (r *rig) editConfig(old, with string) {
	text := r.read(config.DefaultPath)
	require.Contains(r.t, text, old)
	r.write(config.DefaultPath, strings.Replace(text, old, with, 1))
}

// files gives the mode and content of every file.
func (r *rig) files() map[string]string {
	files := map[string]string{}
	require.NoError(r.t, filepath.Walk(r.host.root, func(path string, info fs.FileInfo, err error) error {
		if err == nil && info.Mode().IsRegular() {
			name := strings.TrimPrefix(path, r.host.root)
			files[name] = info.Mode().String() + r.read(name)
		}
		return err
	}))
	return files
}

func (r *rig) config() config.Config {
	cfg, err := config.Load(r.host.path(config.DefaultPath))
	require.NoError(r.t, err)
	return cfg
}

// process shows a running program in /proc. Its unit may be "".
func (r *rig) process(pid, uid int, unit string, argv ...string) {
	folder := fmt.Sprintf("/proc/%d/", pid)
	r.write(folder+"cmdline", strings.Join(argv, "\x00")+"\x00")
	r.write(folder+"status", fmt.Sprintf("Name:\t%s\nTgid:\t%d\nUid:\t%[3]d\t%[3]d\t%[3]d\t%[3]d\nGroups:\t4 \n", filepath.Base(argv[0]), pid, uid))
	r.write(folder+"cgroup", "0::/system.slice/"+unit+"\n")
}

// service is a process with a unit of its own.
func (r *rig) service(pid, uid int, unit string, argv ...string) {
	r.process(pid, uid, unit, argv...)
	r.write("/etc/systemd/system/"+unit, "[Service]\nExecStart="+strings.Join(argv, " ")+"\n")
}

// holdCard shows a thread of a process playing on card 1.
func (r *rig) holdCard(pid int) {
	r.write("/proc/asound/card0/pcm0p/sub0/status", "closed\n")
	r.write("/proc/asound/card1/pcm0p/sub0/status", "state: RUNNING\nowner_pid   : 9999\n")
	r.write("/proc/9999/status", fmt.Sprintf("Name:\taudio\nTgid:\t%d\n", pid))
}

func (r *rig) loadPlugin(pid int) {
	r.write(fmt.Sprintf("/proc/%d/maps", pid), "7f00-7f10 r-xp 0 b3:02 9 /usr/lib/agentd/libasound_module_pcm_agentd.so\n")
}

// try runs setup with no terminal. It plays no sentence unless the rig has a player.
func (r *rig) try(options Options) (output string, err error) {
	var out strings.Builder
	r.ran, options.NoTest = nil, options.NoTest || r.player == nil && options.Broker == ""
	err = Run(r.t.Context(), r.host, options, nil, &out)
	return out.String(), err
}

// yes runs setup with --yes, and requires that it succeeds.
func (r *rig) yes(options Options) string {
	r.t.Helper()
	options.Yes, options.NoTest = true, r.player == nil
	output, err := r.try(options)
	require.NoError(r.t, err, output)
	return output
}

// refuses requires that setup fails with this message, and changes nothing.
func (r *rig) refuses(options Options, message string) {
	r.t.Helper()
	before := r.files()
	output, err := r.try(options)
	require.ErrorContains(r.t, err, message, output)
	require.Equal(r.t, before, r.files())
	require.Empty(r.t, r.ran)
}

// converse starts setup on a terminal.
func (r *rig) converse(ctx context.Context, options Options) (*testbed.Terminal, <-chan error) {
	term, done := testbed.NewTerminal(r.t), make(chan error, 1)
	options.NoTest = true
	go func() { done <- Run(ctx, r.host, options, term.TTY, term.TTY) }()
	return term, done
}
