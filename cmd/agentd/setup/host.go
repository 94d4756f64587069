package setup

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"agentd/daemon/socket"
	"agentd/mqtt"
)

// commandTimeout bounds one service command. Stopping a service may take systemd's 90 s.
const commandTimeout = 2 * time.Minute

// Host is the device that is set up. Every path in this package is one of the device's, until path maps it.
type Host struct {
	root string
	// image is true for a tree that is not running, so that nothing can be probed or started.
	image       bool
	socket      string
	localBroker string
	// invoker is the user who ran sudo.
	invoker string
	command func(ctx context.Context, as user, argv ...string) *exec.Cmd
}

// Device is the machine that setup runs on. With no socketPath, its daemon is at the usual one.
func Device(socketPath string) (Host, error) {
	if os.Geteuid() != 0 {
		return Host{}, errors.New("setup changes the system, so run it as root: sudo agentd setup")
	}
	return Host{
		root: "/", socket: cmp.Or(socketPath, socket.SystemPath), localBroker: mqtt.DefaultConfig().Broker,
		invoker: os.Getenv("SUDO_USER"), command: commandAs,
	}, nil
}

// Image is the tree of a system that is not running.
func Image(root string) (Host, error) {
	// An unset variable in a build script must not mean the folder that the script runs in.
	if root == "" {
		return Host{}, errors.New("--root needs a folder")
	}
	root, err := filepath.Abs(root)
	h := Host{root: root, image: true, command: commandAs}
	if err == nil && !h.exists(configFolder) {
		err = fmt.Errorf("%s has no %s; install agentd in the image first", root, configFolder)
	}
	return h, err
}

// commandAs prepares a program with the groups and the environment that the user's own login would have.
func commandAs(ctx context.Context, as user, argv ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, argv[0], argv[1:]...)
	cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "LC_ALL=C", "HOME=" + as.home, "USER=" + as.name, "XDG_RUNTIME_DIR=" + as.runtimeDir()}
	cmd.Dir = "/"
	if int(as.uid) != os.Geteuid() && as.name != "" {
		cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: as.uid, Gid: as.gid, Groups: as.groups}}
	}
	return cmd
}

// run runs a program to its end. The zero user is whoever runs setup.
func (h Host) run(ctx context.Context, as user, argv ...string) error {
	ctx, cancel := context.WithTimeout(ctx, commandTimeout)
	defer cancel()
	if output, err := h.command(ctx, as, argv...).CombinedOutput(); err != nil {
		return fmt.Errorf("%s: %w: %s", strings.Join(argv, " "), err, strings.Join(strings.Fields(string(output)), " "))
	}
	return nil
}

// path maps one of the device's paths to this machine. It follows links as the device would,
// so that an absolute link in an image never leads to the build machine's own files.
func (h Host) path(name string) string {
	const maxLinks = 40
	resolved, rest := "/", strings.Split(name, "/")
	for links := 0; len(rest) > 0; {
		next := filepath.Join(resolved, rest[0])
		rest = rest[1:]
		target, err := os.Readlink(filepath.Join(h.root, next))
		switch {
		case err != nil:
			resolved = next
		case links == maxLinks:
			return ""
		default:
			if links++; filepath.IsAbs(target) {
				resolved = "/"
			}
			rest = append(strings.Split(target, "/"), rest...)
		}
	}
	return filepath.Join(h.root, resolved)
}

// text is empty for a file that is missing or unreadable, which for detection means the same.
func (h Host) text(name string) string {
	content, _ := os.ReadFile(h.path(name))
	return string(content)
}

func (h Host) exists(name string) bool {
	_, err := os.Stat(h.path(name))
	return err == nil
}

// glob lists the paths under a folder that match a pattern.
func (h Host) glob(folder, pattern string) []string {
	names, _ := fs.Glob(os.DirFS(h.path(folder)), pattern) // the patterns are constants
	for i, name := range names {
		names[i] = filepath.Join(folder, name)
	}
	return names
}

// read returns nil for a file that does not exist, and never for one that is empty.
func (h Host) read(name string) ([]byte, error) {
	content, err := os.ReadFile(h.path(name))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return content, err
}

// write replaces a file in one step, or removes it if content is nil. A file that exists keeps its owner and mode,
// unless it is a secret.
func (h Host) write(name string, content []byte) error {
	path := h.path(name)
	if content == nil {
		err := os.Remove(path)
		if strings.HasSuffix(filepath.Dir(name), ".service.d") {
			_ = os.Remove(filepath.Dir(path)) // it stays if it holds other files
		}
		return err
	}
	defer syscall.Umask(syscall.Umask(0o022))
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	file, err := os.CreateTemp(filepath.Dir(path), ".agentd-*")
	if err != nil {
		return err
	}
	defer func() { _ = os.Remove(file.Name()) }()
	_, err = file.Write(content)
	if name != passwordPath && name != recordPath {
		err = errors.Join(err, copyAccess(path, file))
	}
	if err := errors.Join(err, file.Sync(), file.Close()); err != nil {
		return err
	}
	return os.Rename(file.Name(), path)
}

func copyAccess(from string, to *os.File) error {
	var old syscall.Stat_t
	if syscall.Stat(from, &old) != nil {
		return to.Chmod(0o644)
	}
	return errors.Join(to.Chown(int(old.Uid), int(old.Gid)), to.Chmod(fs.FileMode(old.Mode).Perm()))
}
