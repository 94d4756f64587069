package testbed

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// Patience is how long a test waits for a condition. It is generous, since only a failing test waits it out.
const Patience = 30 * time.Second

// Root is the top of the repository.
func Root() string {
	_, file, _, _ := runtime.Caller(0)
	return filepath.Join(filepath.Dir(file), "..", "..")
}

var build = sync.OnceValues(func() (string, error) {
	// One folder for each checkout lets `go build` skip binaries that are up to date.
	dir := filepath.Join(os.TempDir(), fmt.Sprintf("agentd-test-%d-%.4x", os.Getuid(), sha256.Sum256([]byte(Root()))))
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return "", err
	}
	cmd := exec.Command("go", "build", "-o", dir, "./cmd/...")
	cmd.Dir, cmd.Env = Root(), append(os.Environ(), "CGO_ENABLED=0")
	if out, err := cmd.CombinedOutput(); err != nil {
		return "", fmt.Errorf("%w\n%s", err, out)
	}
	return dir, nil
})

// Binary builds the programs under cmd, once, and returns the path of agentd. The others are beside it.
func Binary(t testing.TB) string {
	t.Helper()
	dir, err := build()
	require.NoError(t, err)
	return filepath.Join(dir, "agentd")
}

// Command prepares agentd with an environment that leads to nothing else on this machine.
func Command(t testing.TB, args ...string) *exec.Cmd {
	t.Helper()
	nowhere := ShortDir(t)
	cmd := exec.Command(Binary(t), args...)
	cmd.Env = []string{
		"PATH=" + os.Getenv("PATH"),
		"HOME=" + nowhere,
		"XDG_RUNTIME_DIR=" + nowhere,
		"PULSE_SERVER=unix:" + filepath.Join(nowhere, "pulse"),
		"AGENTD_CONFIG=" + filepath.Join(nowhere, "agentd.yaml"),
		"AGENTD_SOCKET=" + filepath.Join(nowhere, "agentd.sock"),
	}
	cmd.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	return cmd
}

// Result is what a finished command did.
type Result struct {
	Stdout, Stderr string
	Exit           int
}

// Agentd runs one command to its end.
func Agentd(t testing.TB, args ...string) Result {
	t.Helper()
	return Finish(t, Command(t, args...), nil)
}

// Finish runs a prepared command to its end.
func Finish(t testing.TB, cmd *exec.Cmd, stdin io.Reader) Result {
	t.Helper()
	var stdout, stderr strings.Builder
	cmd.Stdin, cmd.Stdout, cmd.Stderr = stdin, &stdout, &stderr
	if err := cmd.Run(); !errors.As(err, new(*exec.ExitError)) {
		require.NoError(t, err)
	}
	return Result{stdout.String(), stderr.String(), cmd.ProcessState.ExitCode()}
}

// ShortDir is a temporary folder whose path leaves room for a Unix socket's name.
func ShortDir(t testing.TB) string {
	t.Helper()
	dir, err := os.MkdirTemp("", "agentd")
	require.NoError(t, err)
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	return dir
}

// WriteFile writes a file in a new temporary folder, and returns its path.
func WriteFile(t testing.TB, name, content string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	require.NoError(t, os.WriteFile(path, []byte(content), 0o644))
	return path
}

// Until waits for a condition. Describe says, on failure, what was awaited and what there was instead.
func Until(t testing.TB, condition func() bool, describe func() string) {
	t.Helper()
	for deadline := time.Now().Add(Patience); !condition(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			require.FailNow(t, "gave up waiting", describe())
		}
	}
}

// Output collects what a running command prints.
type Output struct {
	mu   sync.Mutex
	text bytes.Buffer
}

func (o *Output) Write(p []byte) (int, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.text.Write(p)
}

func (o *Output) String() string {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.text.String()
}

// Await waits until the output holds the text.
func (o *Output) Await(t testing.TB, text string) {
	t.Helper()
	Until(t, func() bool { return strings.Contains(o.String(), text) }, func() string { return fmt.Sprintf("for %q in:\n%s", text, o) })
}
