package login

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"time"

	"agentd/internal/lines"
	"agentd/protocol"
	"agentd/protocol/problem"
	"agentd/rtm/bridge"
	"agentd/source"
)

const (
	// loadLimit is how long the bridge may take to load the library from a slow card.
	loadLimit = 15 * time.Second
	// exitLimit is how long it may take to log out, before it is killed.
	exitLimit = 500 * time.Millisecond
)

// process is a running agentd-rtm.
type process struct {
	cmd     *exec.Cmd
	cancel  context.CancelFunc // closes stdin, so that the bridge logs out, and kills it after exitLimit
	stdin   io.WriteCloser
	lines   chan string // closed when its output ends
	exited  chan struct{}
	version string // of the library
}

func findBridge() (string, error) {
	if self, err := os.Executable(); err == nil {
		if path, err := exec.LookPath(filepath.Join(filepath.Dir(self), bridge.Program)); err == nil {
			return path, nil
		}
	}
	return exec.LookPath(bridge.Program)
}

// startBridge returns a bridge that has loaded the library, and has not logged in.
func startBridge(ctx context.Context, library string) (*process, error) {
	path, err := findBridge()
	if err != nil {
		return nil, problem.BridgeMissing
	}
	ctx, cancel := context.WithCancel(ctx)
	p := &process{cmd: exec.CommandContext(ctx, path, library), cancel: cancel, lines: make(chan string), exited: make(chan struct{})}
	if err := p.start(filepath.Dir(library)); err != nil {
		cancel()
		return nil, problem.BridgeFailed.With(err.Error())
	}
	if err := p.awaitLoaded(ctx, library); err != nil {
		p.stop()
		return nil, err
	}
	return p, nil
}

// libraryVersion loads the library in a bridge that never logs in.
func libraryVersion(ctx context.Context, library string) (string, error) {
	p, err := startBridge(ctx, library)
	if err != nil {
		return "", err
	}
	p.stop()
	return p.version, nil
}

func (p *process) start(libraryDir string) (err error) {
	// StdoutPipe would be closed at the exit, perhaps before the bridge's last report is read.
	stdout, childOut, err := os.Pipe()
	if err != nil {
		return err
	}
	defer childOut.Close()
	go p.read(stdout)
	if p.stdin, err = p.cmd.StdinPipe(); err != nil {
		return err
	}
	p.cmd.Stdout = childOut
	// A terminal's Ctrl-C must not reach the bridge, and the kernel must kill it with the daemon even if it is frozen.
	p.cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGKILL}
	p.cmd.Cancel, p.cmd.WaitDelay = p.stdin.Close, exitLimit
	if filepath.IsAbs(libraryDir) {
		// The library may need others from the same package, which the loader would not look for beside it.
		p.cmd.Env = append(os.Environ(), "LD_LIBRARY_PATH="+strings.TrimSuffix(libraryDir+":"+os.Getenv("LD_LIBRARY_PATH"), ":"))
	}
	started := make(chan error)
	go func() {
		// The kernel kills the child when the thread that started it ends, so that thread stays here.
		runtime.LockOSThread()
		defer runtime.UnlockOSThread()
		defer close(p.exited)
		err := p.cmd.Start()
		started <- err
		if err == nil {
			_ = p.cmd.Wait() // how it ended is in ProcessState
		}
	}()
	return <-started
}

func (p *process) read(stdout *os.File) {
	defer close(p.lines)
	defer stdout.Close()
	for reader := lines.NewReader(stdout, protocol.MaxLine); ; {
		line, err := reader.Read()
		if err != nil {
			return
		}
		p.lines <- line
	}
}

func (p *process) awaitLoaded(ctx context.Context, library string) error {
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(loadLimit):
		return problem.BridgeFrozen
	case line, open := <-p.lines:
		if !open {
			return p.crash()
		}
		var report bridge.Report
		if json.Unmarshal([]byte(line), &report) != nil || report.Type != bridge.Loaded {
			return loadProblem(library, report.Payload)
		}
		p.version = protocol.Clip(report.Payload.Text, source.MaxName)
		return nil
	}
}

// send stops a bridge that does not read.
func (p *process) send(request bridge.Request) {
	defer time.AfterFunc(exitLimit, p.cancel).Stop()
	_ = json.NewEncoder(p.stdin).Encode(request) // its exit shows as the end of its lines
}

// stop has the bridge log out, and returns once it is gone. It may be called again.
func (p *process) stop() {
	p.cancel()
	for range p.lines {
		continue // draining lets the reader end
	}
	<-p.exited
}

// crash describes a bridge whose output ended with no reason given.
func (p *process) crash() error {
	p.stop()
	return problem.BridgeCrashed.With(p.cmd.ProcessState.String())
}

// loadProblem explains why the bridge could not use the library.
func loadProblem(library string, why bridge.Payload) error {
	text := protocol.Clip(why.Text, maxError)
	_, err := os.Stat(library)
	switch {
	case why.Step == bridge.Symbol:
		return problem.LibraryTooOld.With(library, text)
	case why.Step != bridge.Load:
		return problem.BridgeFailed.With("it gave an answer that agentd does not know")
	case errors.Is(err, os.ErrNotExist) && strings.HasPrefix(text, library):
		return problem.LibraryMissing.With(library)
	}
	return problem.LibraryUnusable.With(library, text)
}
